/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Source lines and inlined functions, from DWARF.  Each compilation unit is indexed at its first use. */
#pragma once

#include "symbols/image.h"

/*
 * The functions at an address, innermost first, or none if the DWARF does not cover
 * it.  The names are still mangled, and any may be NULL.  Files may be relative to `*dir`.
 */
size_t source_describe(struct image *image, uint64_t address, struct source_frame *frames, size_t limit,
		       const char **dir);

/* The mangled name of the function that the call before this address calls, if the DWARF says; or NULL. */
const char *source_find_callee(struct image *image, uint64_t return_address);

/* Whether the compilation unit at an address defines a C function of that name, and not an alias. */
bool source_defines(struct image *image, uint64_t address, const char *name);

/* The mangled names of the functions that start at an address, in one compilation unit.  Returns how many. */
size_t source_functions_at(struct image *image, uint64_t start, const char **names, size_t limit);

/* Accepts NULL. */
void source_destroy(struct source *source);
