/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/debug_files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <lzma.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "symbols/download.h"
#include "symbols/safe_open.h"

#define SYSTEM_DIR "/usr/lib/debug"

enum { MAX_MINI_BYTES = 256 << 20, MAX_CHECKSUM_BYTES = INT32_MAX };

struct search {
	struct image *image;
	const char *build_id;
	uint32_t checksum; /* the debug link's CRC-32; compared only if neither file has a build id */

	struct elf_file *found;
	char *found_path;
	bool found_by_target;
};

/* A tool that rewrites a program, or a build with a fixed build id, keeps the id and moves the code. */
static bool has_same_layout(const struct elf_file *file, const struct elf_file *debug)
{
	GElf_Shdr text, header;
	bool has_code = false;

	if (!elf_file_section(file, ".text", &text))
		return true;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(debug->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (header.sh_addr == text.sh_addr && header.sh_size == text.sh_size)
			return true;
		has_code = true;
	}
	return !has_code;
}

static bool matches(const struct search *search, const struct elf_file *file)
{
	if (!has_same_layout(search->image->file, file))
		return false;
	if (*search->build_id || *file->build_id)
		return strcmp(search->build_id, file->build_id) == 0;
	return file->contents.size <= MAX_CHECKSUM_BYTES &&
	       crc32(0, file->contents.bytes, (uInt)file->contents.size) == search->checksum;
}

/* False for a file with no symbols or DWARF: a debug link may name the stripped file itself. */
static bool is_useful(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_has_debug_section(file, "info") || elf_file_has_debug_section(file, "str") ||
	       elf_file_section(file, ".symtab", &header);
}

/* Keeps the file at `path` if it is the first that matches.  Takes ownership of `path`. */
static void try_path(struct search *search, const struct fs_context *fs_context, char *path)
{
	struct elf_file *file =
		search->found ? NULL : elf_file_create(safe_open_path(fs_context, path, NULL));
	struct debug_files *files = search->image->debug;

	if (file && is_useful(file)) {
		if (matches(search, file)) {
			search->found = file;
			search->found_path = path;
			search->found_by_target = fs_context;
			return;
		}
		if (!files->rejected)
			files->rejected = xstrdup(path);
	}
	elf_file_destroy(file);
	free(path);
}

static void try_build_id_in(struct search *search, const struct fs_context *fs_context, const char *dir)
{
	try_path(search, fs_context,
		 xasprintf("%s/.build-id/%.2s/%s.debug", dir, search->build_id, search->build_id + 2));
}

static void try_build_id(struct search *search)
{
	const struct image *image = search->image;

	if (!*search->build_id)
		return;
	for (size_t i = 0; i < image->options->debug_dir_count; i++)
		try_build_id_in(search, NULL, image->options->debug_dirs[i]);
	try_build_id_in(search, NULL, SYSTEM_DIR);
	if (image->fs_context.root)
		try_build_id_in(search, &image->fs_context, SYSTEM_DIR);
}

static void try_download(struct search *search)
{
	const struct image *image = search->image;

	if (search->found || !*search->build_id || !image->options->debuginfod)
		return;

	char *path = download_debug_file(image->options, search->build_id, image_name(image));

	if (path)
		try_path(search, NULL, path);
}

static char *dir_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return xasprintf("%.*s", slash ? (int)(slash - path) : 0, path);
}

static void try_user_dirs(struct search *search, const char *dir, const char *name)
{
	const struct symbols_options *options = search->image->options;

	for (size_t i = 0; i < options->debug_dir_count; i++) {
		try_path(search, NULL, xasprintf("%s/%s", options->debug_dirs[i], name));
		if (*dir)
			try_path(search, NULL, xasprintf("%s%s/%s", options->debug_dirs[i], dir, name));
	}
}

static void try_names(struct search *search)
{
	const struct image *image = search->image;
	const struct fs_context *fs_context = &image->fs_context;
	AUTO_FREE char *dir = dir_of(fs_context_inner_path(fs_context, image->path));
	AUTO_FREE char *link = xstrdup(dwelf_elf_gnu_debuglink(image->file->elf, &search->checksum) ?: "");

	if (*link && !strchr(link, '/')) {
		try_user_dirs(search, dir, link);
		try_path(search, fs_context, xasprintf("%s/%s", dir, link));
		try_path(search, fs_context, xasprintf("%s/.debug/%s", dir, link));
		try_path(search, fs_context, xasprintf(SYSTEM_DIR "%s/%s", dir, link));
	}
	if (*search->build_id) {
		AUTO_FREE char *usual = xasprintf("%s.debug", image_name(image));

		try_user_dirs(search, dir, usual);
		try_user_dirs(search, dir, image_name(image));
	}
}

static struct elf_file *inflate_mini(const struct elf_file *file)
{
	GElf_Shdr header;

	if (!elf_file_section(file, ".gnu_debugdata", &header))
		return NULL;

	const unsigned char *packed = elf_file_bytes(file, header.sh_offset, header.sh_size);
	struct mapped_file contents = mapped_file_allocate(packed ? MAX_MINI_BYTES : 0);
	uint64_t memory_limit = MAX_MINI_BYTES;
	size_t read = 0, written = 0;

	if (contents.bytes && lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed, &read, header.sh_size,
							contents.bytes, &written, contents.size) != LZMA_OK)
		mapped_file_release(&contents);
	return elf_file_create(contents);
}

struct debug_files *debug_files_of(struct image *image)
{
	if (image->debug)
		return image->debug;

	struct debug_files *files = image->debug = xcalloc(1, sizeof(*files));
	struct search search = { .image = image, .build_id = image->build_id };

	if (!elf_file_has_debug_section(image->file, "info")) {
		try_build_id(&search);
		try_names(&search);
		try_download(&search);
	}
	files->separate = search.found;
	files->dwarf_path =
		search.found_path ?: xstrdup(fs_context_inner_path(&image->fs_context, image->path));
	files->dwarf_from_target = !search.found || search.found_by_target;
	if (!search.found)
		files->mini = inflate_mini(image->file);
	return files;
}

void debug_files_destroy(struct debug_files *files)
{
	if (!files)
		return;
	elf_file_destroy(files->separate);
	elf_file_destroy(files->mini);
	elf_file_destroy(files->shared);
	free(files->rejected);
	free(files->unread);
	free(files->dwarf_path);
	free(files);
}

/* Keeps the first reason, and takes ownership of it. */
static void note_unread(struct debug_files *files, char *reason)
{
	if (files->unread)
		free(reason);
	else
		files->unread = reason;
}

static struct elf_file *find_shared(struct image *image, const char *path, const char *build_id)
{
	const struct debug_files *files = image->debug;
	struct search search = { .image = image, .build_id = build_id };
	AUTO_FREE char *dir = dir_of(files->dwarf_path);

	try_build_id(&search);
	try_path(&search, files->dwarf_from_target ? &image->fs_context : NULL,
		 path[0] == '/' ? xstrdup(path) : xasprintf("%s/%s", dir, path));
	try_user_dirs(&search, "", basename(path));
	try_download(&search);
	free(search.found_path);
	return search.found;
}

/*
 * Gives libdw the dwz file that the DWARF refers to.  False if that file is missing: the DWARF must
 * then not be used, because libdw would open the target's path itself, with wprof's privileges.
 */
static bool attach_shared(struct image *image, Dwarf *dwarf)
{
	struct debug_files *files = image->debug;
	char build_id[BUILD_ID_TEXT_SIZE];
	const char *path;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &id);

	if (id_size <= 0)
		return id_size == 0;
	if (!files->shared_searched) {
		files->shared_searched = true;
		elf_file_format_build_id(id, id_size, build_id);
		files->shared = *build_id ? find_shared(image, path, build_id) : NULL;
		if (!files->shared)
			note_unread(files,
				    xasprintf("its shared DWARF, %.*s, was not found", PATH_MAX, path));
	}

	Dwarf *shared = files->shared ? elf_file_dwarf(files->shared) : NULL;

	if (!shared || dwelf_dwarf_gnu_debugaltlink(shared, &path, &id) != 0)
		return false;
	dwarf_setalt(dwarf, shared);
	return true;
}

struct elf_file *debug_files_dwarf_file(struct image *image)
{
	return debug_files_of(image)->separate ?: image->file;
}

Dwarf *debug_files_dwarf(struct image *image)
{
	struct elf_file *file = debug_files_dwarf_file(image);
	struct debug_files *files = image->debug;

	if (!elf_file_has_debug_section(file, "info")) {
		if (files->rejected && !files->separate)
			note_unread(files, xasprintf("%s is from another build", files->rejected));
		return NULL;
	}

	Dwarf *dwarf = elf_file_dwarf(file);
	const char *compression = elf_file_compression_left(file);

	if (compression)
		note_unread(files, xasprintf("this libdw cannot decompress %s; "
					     "run objcopy --decompress-debug-sections on %s",
					     compression, files->dwarf_path));
	if (dwarf && attach_shared(image, dwarf))
		return dwarf;
	note_unread(files, xstrdup("libdw cannot read its DWARF"));
	return NULL;
}

struct split_job {
	Dwarf_CU *skeleton;
	Dwarf_Die split;
};

/* libdw insists on opening the .dwo file itself, so it runs with the target's root and credentials. */
static void open_split(void *job, int root_fd)
{
	struct split_job *opening = job;

	mapped_file_survive_truncation();
	if (root_fd == AT_FDCWD || (unshare(CLONE_FS) == 0 && fchdir(root_fd) == 0 && chroot(".") == 0))
		dwarf_cu_info(opening->skeleton, NULL, NULL, NULL, &opening->split, NULL, NULL, NULL);
}

static bool is_regular_file(const struct image *image, const char *path)
{
	struct mapped_file contents = safe_open_path(&image->fs_context, path, NULL);
	bool regular = contents.bytes;

	mapped_file_release(&contents);
	return regular;
}

/* The caller frees it. */
static char *dwo_path(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	const char *dir = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) ?: ".";
	Dwarf_Attribute *found = dwarf_attr(unit, DW_AT_dwo_name, &attribute);
	const char *name = dwarf_formstring(found ? found : dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));

	if (!name)
		name = "";
	return name[0] == '/' ? xstrdup(name) : xasprintf("%s/%s", dir, name);
}

static void note_unread_split(struct image *image, const char *path)
{
	if (image->debug->unread)
		return;

	AUTO_FREE char *package = xasprintf("%s.dwp", fs_context_inner_path(&image->fs_context, image->path));

	if (is_regular_file(image, package))
		note_unread(image->debug,
			    xasprintf("split DWARF is read from .dwo files, and not from %s", package));
	else
		note_unread(image->debug,
			    xasprintf("its split DWARF, %.*s, could not be read", PATH_MAX, path));
}

/* A .dwo file that names a dwz file is refused: libdw would later open that path with wprof's privileges. */
static bool names_a_shared_file(const Dwarf_Die *split)
{
	const char *path;
	const void *build_id;

	return dwelf_dwarf_gnu_debugaltlink(dwarf_cu_getdwarf(split->cu), &path, &build_id) != 0;
}

bool debug_files_open_split(struct image *image, Dwarf_Die *unit)
{
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) || type != DW_UT_skeleton)
		return true;

	AUTO_FREE char *path = dwo_path(unit);

	/* The path is checked first, so that libdw does not open a FIFO or a device. */
	if (path[0] != '/' || !is_regular_file(image, path)) {
		note_unread_split(image, path);
		return true;
	}

	struct split_job *opening = xcalloc(1, sizeof(*opening));

	opening->skeleton = unit->cu;
	if (!fs_context_run(&image->fs_context, open_split, free, opening)) {
		debug_files_dwarf_file(image)->in_use_elsewhere = true;
		return false;
	}
	if (opening->split.addr && !names_a_shared_file(&opening->split))
		*unit = opening->split;
	else
		note_unread_split(image, path);
	free(opening);
	return true;
}
