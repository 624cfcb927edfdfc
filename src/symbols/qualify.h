/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Qualified names for C++ functions that have no mangled name in DWARF, such as GCC's file-local ones. */
#pragma once

#include <elfutils/libdw.h>

/* A name such as "main::{lambda}::operator()", to be freed.  NULL if not C++, or in the global scope. */
char *qualify_function(Dwarf_Die *function);
