/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Twins are different functions with one address, which a linker or a compiler has merged because their code
 * is the same (identical code folding).  Aliases, which are several names for one function, are no twins.
 */
#pragma once

#include "symbols/image.h"

/* A quick test that is true for all twins, and for some aliases. */
bool twins_possible(struct image *image, uint64_t address);

/* "a [or b]" or "a [or 3 others]" for twins, and else NULL.  The caller frees it. */
char *twins_name(struct image *image, uint64_t address);

/* The twin that a call names, in the caller's PLT or DWARF; or NULL.  The caller frees it. */
char *twins_called_name(struct image *image, uint64_t address, struct image *caller, uint64_t return_address);
