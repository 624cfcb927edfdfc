/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Everything that wprof says on standard error.  Each message is one line that
 * starts with "wprof: ", made safe for a terminal.  Any thread may call these.
 */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

enum message_level {
	MESSAGE_ERROR,	 /* always shown */
	MESSAGE_NORMAL,	 /* warnings and the closing summary: not with -q */
	MESSAGE_VERBOSE, /* only with -v */
};

/* Before any thread starts. */
void message_set_level(enum message_level max_level);

void message(enum message_level level, const char *format, ...) PRINTF_LIKE(2);

/* Replaces the progress line, which shows only on a terminal.  NULL removes it. */
void message_progress(const char *text);

/* While the live view has the terminal, messages are kept, and they are printed when it closes. */
void message_hold(bool hold);
