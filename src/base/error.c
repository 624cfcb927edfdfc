/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return false;
}

bool error_errno(struct error *error, const char *format, ...)
{
	int cause = errno;
	char text[128];
	struct error context;
	va_list args;

	va_start(args, format);
	vsnprintf(context.message, sizeof(context.message), format, args);
	va_end(args);
	return error_set(error, "%s: %s", context.message, strerror_r(cause, text, sizeof(text)));
}
