/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the files that hold the symbols and DWARF stripped from an image.  They are looked up by
 * build id and by debug link: under the target's root, wprof's root and each --debug-dir,
 * and last from debuginfod.  A file from a different build of the image is rejected.
 */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/image.h"

/* Each of the first four members is NULL if there is no such file. */
struct debug_files {
	struct elf_file *separate; /* the separate debug file */
	struct elf_file *mini;	   /* MiniDebugInfo: the symbols that .dynsym lacks */
	struct elf_file *shared;   /* DWARF that dwz moved out of several files */
	char *rejected;		   /* the path of a debug file of some other build */

	char *dwarf_path;	/* of the file that has the DWARF */
	bool dwarf_from_target; /* the target chose that file, so the paths inside it are untrusted */
	bool shared_searched;
	char *unread; /* why some DWARF that the image has was not read, or NULL */
};

/* The image's debug files, found at the first call.  `image->file` must not be NULL. */
struct debug_files *debug_files_of(struct image *image);
void debug_files_destroy(struct debug_files *files);

/* The file in which the image's DWARF would be. */
struct elf_file *debug_files_dwarf_file(struct image *image);

/* The image's DWARF, from its own file or its separate debug file; or NULL. */
Dwarf *debug_files_dwarf(struct image *image);

/*
 * For split DWARF: replaces a skeleton unit's DIE by that of the unit in its .dwo file, if that can be read.
 * False if libdw hangs while opening it: the image's DWARF must then never be used again.
 */
bool debug_files_open_split(struct image *image, Dwarf_Die *unit);
