/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Asks on the bottom line for the name of a file to save to, and before replacing one. */
#pragma once

#include "ui/prompt.h"

struct save_dialog {
	bool active;
	bool confirming; /* it is asking whether to replace the file */
	struct prompt name;
	char default_name[64];
};

void save_dialog_open(struct save_dialog *dialog);

/* Returns the path, which the caller frees, once the user has settled on one.  Otherwise NULL. */
char *save_dialog_press(struct save_dialog *dialog, int key);

void save_dialog_draw(const struct save_dialog *dialog, struct line line);
