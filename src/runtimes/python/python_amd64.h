/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the reading of CPython needs to know of x86-64. */
#pragma once

#include "symbols/image.h"

/* Where each C library keeps a thread's id in its struct pthread. */
enum { PYTHON_GLIBC_TID_OFFSET = 0x2d0, PYTHON_MUSL_TID_OFFSET = 0x30 };

/* At the top of a frame: the return address, and the registers that a function saves for its caller. */
enum { PYTHON_SAVED_BYTES = 7 * 8 };

/* The rarely run part that the compiler split off a large function, or zeros.  It needs no symbol. */
struct image_range python_amd64_cold_part(struct image *image, struct image_range function);
