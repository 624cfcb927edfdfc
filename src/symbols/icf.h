/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Identical code folding: a linker or a compiler merges functions whose code is the same, so that they have
 * one address.  That differs from aliases, which are several names for one function.
 */
#pragma once

#include "symbols/image.h"

/* A quick test that is true for all merged functions, and for some aliases. */
bool icf_possible(struct image *image, uint64_t address);

/* "a [or b]" or "a [or 3 others]" for merged functions, and else NULL.  The caller frees it. */
char *icf_name(struct image *image, uint64_t address);

/* Which of the merged functions a call names, by the caller's PLT or DWARF; or NULL.  To be freed. */
char *icf_called_name(struct image *image, uint64_t address, struct image *caller, uint64_t return_address);
