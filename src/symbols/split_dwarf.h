/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Split DWARF, where a unit's functions lie in a .dwo file that the program names. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/image.h"

/*
 * Replaces a skeleton unit's DIE by that of its split unit, if that can be had.  False
 * if libdw hangs in the attempt: the image's DWARF must then never be touched again.
 */
bool split_dwarf_open(struct image *image, Dwarf_Die *unit);
