/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Split DWARF, where a compilation unit's functions are described in a .dwo file that the program names. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/image.h"

/*
 * Replaces a skeleton unit's DIE by that of its split unit, if the .dwo file can be read.
 * False if libdw hangs while opening it: the image's DWARF must then never be used again.
 */
bool split_dwarf_open(struct image *image, Dwarf_Die *unit);
