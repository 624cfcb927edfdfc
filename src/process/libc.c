/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/libc.h"

#include <string.h>

#include "base/glob.h"

static const char *const libraries[] = {
	"libc.so*", "libc-2.*", "libpthread*", "libc.musl*", "ld-musl*", NULL
};
static const char *const loaders[] = { "ld-linux*", "ld-2.*", NULL };

bool libc_is_library(const char *path)
{
	return glob_any(libraries, basename(path));
}

bool libc_is_library_or_loader(const char *path)
{
	return libc_is_library(path) || glob_any(loaders, basename(path));
}
