/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The dialogue that asks for a file's name, and saves the profile there. */
#pragma once

#include "ui/prompt.h"
#include "ui/ui.h"

struct saver {
	bool active;
	bool confirming; /* that a file is to be replaced */
	struct prompt name;
	char suggestion[64];
};

void saver_begin(struct saver *saver);

/* When the dialogue ends with an attempt, `outcome` says how it went.  Returns false if it failed. */
bool saver_press(struct saver *saver, int key, const struct ui_host *host, struct error *outcome);

void saver_draw(const struct saver *saver, struct pen pen);
