/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the reading of CPython needs to know of the CPU.  python_amd64.c or python_arm64.c defines it. */
#pragma once

#include "symbols/image.h"

/* Where musl keeps a thread's id in its struct pthread.  glibc's place is in struct arch. */
extern const unsigned python_cpu_musl_tid_offset;

/* How far from the top of a frame a function saves its return address and its caller's registers. */
extern const unsigned python_cpu_saved_bytes;

/* The rarely run part that the compiler split off a large function, or zeros.  It needs no symbol. */
struct image_range python_cpu_cold_part(struct image *image, struct image_range function);
