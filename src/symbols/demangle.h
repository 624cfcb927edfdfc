/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns C++ and Rust symbols into the names used in the source. */
#pragma once

#include <stdbool.h>

enum { DEMANGLE_MAX_LENGTH = 1024 };

bool demangle_is_mangled(const char *symbol);

/*
 * The function's name without parameters, symbol version or clone suffix (".cold", ".isra.0").
 * A name longer than DEMANGLE_MAX_LENGTH is cut, and ends in "...".  The caller frees it.
 */
char *demangle(const char *symbol);
