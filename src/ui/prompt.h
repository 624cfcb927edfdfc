/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A line that the user types. */
#pragma once

#include "ui/canvas.h"

struct prompt {
	char text[512];
};

enum prompt_result {
	PROMPT_IGNORED, /* no key of a prompt's, such as an arrow */
	PROMPT_EDITED,
	PROMPT_ACCEPTED,
	PROMPT_CANCELLED, /* and emptied */
};

enum prompt_result prompt_press(struct prompt *prompt, int key);

/* The advice stands at the right while there is room. */
void prompt_draw(const struct prompt *prompt, struct pen pen, const char *question, const char *advice);
