/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One ELF file in memory, opened with libelf: a program, a library, or the debug file of one. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "symbols/mapped_file.h"

enum { BUILD_ID_MAX_BYTES = 64, BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX_BYTES + 1, ELF_FILE_HEAD_BYTES = 1024 };

struct elf_file {
	struct mapped_file contents;
	Elf *elf;
	GElf_Ehdr header;
	char build_id[BUILD_ID_TEXT_SIZE]; /* in hex, or "" */

	Dwarf *dwarf;
	bool dwarf_tried;
	bool in_use_elsewhere;			 /* a hung thread still uses the file: never free it */
	unsigned char head[ELF_FILE_HEAD_BYTES]; /* a copy, for elf_file_was_overwritten() */
};

/* Takes ownership of `contents`, which may be empty.  NULL if it is not ELF. */
struct elf_file *elf_file_create(struct mapped_file contents);

/* Like elf_file_create(), for a file copied from a process's memory, which has no section headers. */
struct elf_file *elf_file_create_from_memory(struct mapped_file contents);

/* Accepts NULL. */
void elf_file_destroy(struct elf_file *file);

/* Whether another file has been written over this one, as by cp. */
bool elf_file_was_overwritten(const struct elf_file *file);

/* The bytes at an offset, or NULL if the file is too short. */
const unsigned char *elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size);

/* The section of that name, if it has contents.  Accepts a NULL file. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Whether there is a ".debug_NAME", in either compressed form or plain.  Accepts a NULL file. */
bool elf_file_has_debug_section(const struct elf_file *file, const char *name);

/* After elf_file_dwarf: the bytes of ".debug_NAME", which the caller may change; or NULL. */
Elf_Data *elf_file_debug_data(struct elf_file *file, const char *name);

/* After elf_file_dwarf: the format of a debug section that libelf could not decompress, or NULL. */
const char *elf_file_compression_left(const struct elf_file *file);

/* The first program header of a type. */
bool elf_file_segment(const struct elf_file *file, unsigned type, GElf_Phdr *header);

/* The value of an entry of the dynamic section, or 0. */
uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag);

/* The file's DWARF, or NULL if libdw cannot read it.  The first call decompresses its sections. */
Dwarf *elf_file_dwarf(struct elf_file *file);

/* Writes a build id in hex, or "" if it is shorter than 2 bytes or longer than BUILD_ID_MAX_BYTES. */
void elf_file_format_build_id(const void *id, ssize_t size, char text[BUILD_ID_TEXT_SIZE]);
