/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The scopes of a C++ function that has no mangled name, as GCC leaves one that is local to its file. */
#pragma once

#include <elfutils/libdw.h>

/* Such as "main::{lambda}::operator()".  NULL if it is not C++ or has no scopes.  The caller frees it. */
char *qualify_function(Dwarf_Die *function);
