/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From a linker's name for a function to the programmer's. */
#pragma once

#include <stdbool.h>

enum { DEMANGLE_MAX_LENGTH = 1024 };

bool demangle_is_mangled(const char *symbol);

/*
 * Without parameters, symbol versions and the suffixes of a compiler's clones.  A
 * longer name is cut, and ends in "...".  The caller frees it.
 */
char *demangle(const char *symbol);
