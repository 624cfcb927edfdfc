/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/macros.h"
#include "runtimes/python/python_cpu.h"

const unsigned python_cpu_musl_tid_offset = 0x20;
const unsigned python_cpu_saved_bytes = 1 << 20; /* anywhere in the frame */

/* Compilers for aarch64 split no function unless they are told to. */
struct image_range python_cpu_cold_part(UNUSED struct image *image, UNUSED struct image_range function)
{
	return (struct image_range){ 0 };
}
