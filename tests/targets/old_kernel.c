/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Preloaded into wprof, this hides the /proc files that $LACKING names, which some kernels do not have. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_lacking(const char *name)
{
	const char *lacking = getenv("LACKING");

	return lacking && strcmp(name, lacking) == 0;
}

int open(const char *file, int oflag, ...)
{
	va_list args;

	va_start(args, oflag);
	int mode = va_arg(args, int);
	va_end(args);
	if (strncmp(file, "/proc/", strlen("/proc/")) == 0 && is_lacking(strrchr(file, '/') + 1)) {
		errno = ENOENT;
		return -1;
	}
	return (int)syscall(SYS_openat, AT_FDCWD, file, oflag, mode);
}
