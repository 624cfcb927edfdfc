/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/split_dwarf.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/alloc.h"
#include "symbols/debug_files.h"
#include "symbols/safe_open.h"

struct opening {
	Dwarf_CU *skeleton;
	Dwarf_Die split;
};

/* libdw insists on opening the .dwo file itself, so it runs with the target's root and credentials. */
static void run_opening(void *job, int root_fd)
{
	struct opening *opening = job;

	mapped_file_survive_truncation();
	if (root_fd == AT_FDCWD || (unshare(CLONE_FS) == 0 && fchdir(root_fd) == 0 && chroot(".") == 0))
		dwarf_cu_info(opening->skeleton, NULL, NULL, NULL, &opening->split, NULL, NULL, NULL);
}

/* Checks the unit's .dwo path first, so that libdw does not open a FIFO or a device. */
static bool names_a_regular_file(const struct image *image, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *dir = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) ?: "";
	const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute) ?:
						    dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));

	if (!name || (name[0] != '/' && dir[0] != '/'))
		return false;

	AUTO_FREE char *path = name[0] == '/' ? xstrdup(name) : xasprintf("%s/%s", dir, name);
	struct mapped_file contents = safe_open_path(&image->fs_context, path, NULL);
	bool regular = contents.bytes;

	mapped_file_release(&contents);
	return regular;
}

/* A .dwo file that names a dwz file is refused: libdw would later open that path with wprof's privileges. */
static bool names_a_shared_file(const Dwarf_Die *split)
{
	const char *path;
	const void *build_id;

	return dwelf_dwarf_gnu_debugaltlink(dwarf_cu_getdwarf(split->cu), &path, &build_id) != 0;
}

bool split_dwarf_open(struct image *image, Dwarf_Die *unit)
{
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) || type != DW_UT_skeleton ||
	    !names_a_regular_file(image, unit))
		return true;

	struct opening *opening = xcalloc(1, sizeof(*opening));

	opening->skeleton = unit->cu;
	if (!fs_context_run(&image->fs_context, run_opening, free, opening)) {
		(image->debug->separate ?: image->file)->in_use_elsewhere = true;
		return false;
	}
	if (opening->split.addr && !names_a_shared_file(&opening->split))
		*unit = opening->split;
	free(opening);
	return true;
}
