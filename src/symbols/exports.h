/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Symbols by name, for finding a language runtime.  Only an image's own file is searched, so a search
 * loads no debug file: its exported symbols, or all its symbols if it is linked statically.
 */
#pragma once

#include "symbols/address_space.h"
#include "symbols/symtab.h"

/*
 * A function or variable; its `name` is NULL if there is none.  The first search for a name reads the whole
 * table.  The answer is then kept under the pointer `name`, which must point to a constant.
 */
struct symbol exports_find(struct image *image, const char *name);

/* Calls `found` for each symbol whose name starts so. */
void exports_each(const struct image *image, const char *prefix,
		  void (*found)(void *context, const struct symbol *symbol), void *context);

/*
 * The image of a process that has the symbol `name`, as for exports_find: a library whose base name matches
 * the glob, or else the program.  No other library is loaded.  The image is NULL if there is none.
 */
struct code_location exports_locate(struct address_space *space, const char *library_glob, const char *name);
