/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The files that hold what was stripped from an image.  They are sought by build id
 * and by debug link, in the target's root, in wprof's and in the user's directories,
 * and last from debuginfod.  One that does not match the image is rejected.
 */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/image.h"

struct debug_files {
	struct elf_file *separate; /* or NULL, as are the rest */
	struct elf_file *mini;	   /* MiniDebugInfo: the symbols that .dynsym lacks */
	struct elf_file *shared;   /* DWARF that dwz moved out of several files */
	char *rejected;		   /* the path of a debug file of some other build */

	char *dwarf_path;     /* of the file that has the DWARF */
	bool dwarf_is_theirs; /* the target chose that file, and so the paths in it */
	bool shared_sought;
};

/* Searches at the first call.  The image must have a file. */
struct debug_files *debug_files_of(struct image *image);
void debug_files_destroy(struct debug_files *files);

/* The image's DWARF, wherever it lies, or NULL. */
Dwarf *debug_files_dwarf(struct image *image);
