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
	va_list args;

	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);

	size_t used = strlen(error->message);

	snprintf(error->message + used, sizeof(error->message) - used, ": %s",
		 strerror_r(cause, text, sizeof(text)));
	return false;
}
