/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The one error convention: a function that can fail returns false or NULL and
 * leaves a message in its caller's struct error.  A message is one line that
 * names the cause and, where there is one, the fix.  Only cli/ prints it.
 */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

struct error {
	char message[768];
};

/* Both return false, so that a failure reads `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* As error_set, followed by ": " and the text for errno. */
bool error_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
