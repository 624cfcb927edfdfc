/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The attributes and names of a DIE (debugging information entry).  An attribute that the DIE lacks is taken
 * from the declaration or abstract origin that it refers to.
 */
#pragma once

#include <elfutils/libdw.h>

/* The value of the attribute DW_AT_..., or NULL or 0 if it is missing. */
const char *die_string(Dwarf_Die *die, unsigned name);
Dwarf_Word die_number(Dwarf_Die *die, unsigned name);

/* The function's mangled name if it has one, else its plain name, or NULL. */
const char *die_function_name(Dwarf_Die *die);

/*
 * A name such as "main::{lambda}::operator()" for a C++ function without a mangled name, such as GCC's
 * file-local ones.  The caller frees it.  NULL if it is not C++, or is in the global scope.
 */
char *die_qualified_name(Dwarf_Die *function);
