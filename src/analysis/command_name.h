/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Command lines, cut down to what tells one step of a build or a script from another. */
#pragma once

#include "base/alloc.h"

/*
 * The program and what it works on: "make check", "sh configure", "cc1 query.c", "ld wprof".
 * `cmdline` is words joined by spaces.  The caller frees the result, which is safe to print.
 */
char *command_name_shorten(const char *cmdline) NEVER_NULL;
