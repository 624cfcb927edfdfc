/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A one-line text input. */
#pragma once

#include "ui/canvas.h"

struct prompt {
	char text[512];
};

enum prompt_result {
	PROMPT_IGNORED, /* the key does not edit text: an arrow, say */
	PROMPT_EDITED,
	PROMPT_ACCEPTED,
	PROMPT_CANCELLED, /* the text has been cleared */
};

enum prompt_result prompt_press(struct prompt *prompt, int key);

/* Draws "question: text", and `advice` at the right end if there is room. */
void prompt_draw(const struct prompt *prompt, struct line line, const char *question, const char *advice);
