/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A linker that discards a function keeps its DWARF, at address 0, where it overlaps the live code of a PIE
 * or a library.  libdw merges the two.  So before it reads a table, such entries are moved out of the way,
 * in wprof's private copy of the section.
 */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/image.h"

/* Whether a range of DWARF that starts at this address is of discarded code. */
bool discarded_at(const struct image *image, uint64_t start);

/* Hides discarded code in the line table at an offset of .debug_line.  Call elf_file_dwarf first. */
void discarded_hide_lines(const struct image *image, struct elf_file *file, uint64_t offset);

/* Hides the FDEs of discarded code in .debug_frame.  Call elf_file_dwarf first. */
void discarded_hide_frames(const struct image *image, struct elf_file *file);
