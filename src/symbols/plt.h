/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The stubs through which a file calls other files' functions.  They have no symbols of their own. */
#pragma once

#include "symbols/image.h"

/* The linker's name for the function that the stub at an address leads to, or NULL. */
const char *plt_find_name(struct image *image, uint64_t address);

/* The same for the call that returns to an address, by a stub or straight through a stub's word. */
const char *plt_find_callee(struct image *image, uint64_t return_address);

/* Accepts NULL. */
void plt_destroy(struct plt *plt);
