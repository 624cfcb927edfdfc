/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Names for PLT stubs, through which a file calls other files' functions, and which have no symbols. */
#pragma once

#include "symbols/image.h"

/* The GOT slot through which the stub at `address` jumps, or 0. */
uint64_t plt_find_slot(struct image *image, uint64_t address);

/* The symbol of the function that the stub at `address` jumps to, or NULL. */
const char *plt_find_name(struct image *image, uint64_t address);

/* The symbol that the call before `return_address` calls, through a stub or a GOT slot; or NULL. */
const char *plt_find_callee(struct image *image, uint64_t return_address);

/* Accepts NULL. */
void plt_destroy(struct plt *plt);
