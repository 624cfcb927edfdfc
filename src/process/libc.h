/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which files are the C library, glibc's or musl's, judged by name alone. */
#pragma once

#include <stdbool.h>

/* Whether a path or base name is that of the library.  musl's loader is its library too. */
bool libc_is_library(const char *path);

/* Whether it is that of the library or of its dynamic loader. */
bool libc_is_library_or_loader(const char *path);
