/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>

#include "base/glob.h"
#include "base/text.h"

#define MAX_INFLATED_BYTES (UINT64_C(4) << 30)

void elf_file_format_build_id(const void *id, ssize_t size, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (ssize_t i = 0; size >= 2 && size <= BUILD_ID_MAX_BYTES && i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)id)[i]);
}

static size_t head_size(const struct elf_file *file)
{
	return MIN(file->contents.size, sizeof(file->head));
}

static bool is_elf(const struct mapped_file *contents)
{
	return contents->size >= sizeof(Elf64_Ehdr) && memcmp(contents->bytes, ELFMAG, SELFMAG) == 0 &&
	       contents->bytes[EI_DATA] == ELFDATA2LSB;
}

struct elf_file *elf_file_create(struct mapped_file contents)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));
	const void *id = NULL;

	elf_version(EV_CURRENT);
	file->contents = contents;
	if (is_elf(&contents))
		file->elf = elf_memory((char *)contents.bytes, contents.size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header)) {
		elf_file_destroy(file);
		return NULL;
	}
	memcpy(file->head, contents.bytes, head_size(file));

	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);

	elf_file_format_build_id(id, id_size, file->build_id);
	return file;
}

struct elf_file *elf_file_create_from_memory(struct mapped_file contents)
{
	if (is_elf(&contents) && contents.bytes[EI_CLASS] == ELFCLASS64) {
		Elf64_Ehdr *header = (void *)contents.bytes;

		header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	} else if (is_elf(&contents)) {
		Elf32_Ehdr *header = (void *)contents.bytes;

		header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	}
	return elf_file_create(contents);
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file || file->in_use_elsewhere)
		return;
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	mapped_file_release(&file->contents);
	free(file);
}

bool elf_file_was_overwritten(const struct elf_file *file)
{
	return memcmp(file->head, file->contents.bytes, head_size(file)) != 0;
}

const unsigned char *elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->contents.size && size <= file->contents.size - offset ?
		       file->contents.bytes + offset :
		       NULL;
}

/* The section's name, or "" if the section has no contents. */
static const char *section_name(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS ||
	    elf_getshdrstrndx(file->elf, &names))
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
		if (strcmp(section_name(file, section, header), name) == 0)
			return section;
	}
	return NULL;
}

/* What follows ".debug_" or ".zdebug_", or NULL. */
static const char *debug_suffix(const char *name)
{
	return text_starts_with(name, ".debug_") || text_starts_with(name, ".zdebug_") ?
		       strchr(name, '_') + 1 :
		       NULL;
}

static Elf_Scn *debug_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
		const char *suffix = debug_suffix(section_name(file, section, header));

		if (suffix && strcmp(suffix, name) == 0)
			return section;
	}
	return NULL;
}

bool elf_file_has_debug_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	return debug_section(file, name, &header);
}

Elf_Data *elf_file_debug_data(struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = debug_section(file, name, &header);
	Elf_Data *data = section && !(header.sh_flags & SHF_COMPRESSED) ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

const char *elf_file_compression_left(const struct elf_file *file)
{
	static const char *const needed[] = { "info", "abbrev", "line", "str" };
	enum { ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack */
	GElf_Shdr header;
	GElf_Chdr compression;

	for (size_t i = 0; i < COUNT_OF(needed); i++) {
		Elf_Scn *section = debug_section(file, needed[i], &header);

		if (section && gelf_getchdr(section, &compression))
			return compression.ch_type == ZSTD ? "zstd" : "an unknown or damaged format";
	}
	return NULL;
}

bool elf_file_segment(const struct elf_file *file, unsigned type, GElf_Phdr *header)
{
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, header); i++) {
		if (header->p_type == type)
			return true;
	}
	return false;
}

uint64_t elf_file_dynamic(const struct elf_file *file, int64_t tag)
{
	size_t word_size = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
	GElf_Phdr header;

	if (!elf_file_segment(file, PT_DYNAMIC, &header))
		return 0;

	const unsigned char *entries = elf_file_bytes(file, header.p_offset, header.p_filesz);

	for (size_t at = 0; entries && at + 2 * word_size <= header.p_filesz; at += 2 * word_size) {
		int64_t key = 0;
		uint64_t value = 0;

		memcpy(&key, entries + at, word_size);
		memcpy(&value, entries + at + word_size, word_size);
		if (key == tag || key == DT_NULL)
			return key == tag ? value : 0;
	}
	return 0;
}

static bool is_worth_inflating(Elf_Scn *section, const GElf_Shdr *header, const char *suffix)
{
	static const char *const unused[] = { "loc",	  "loclists", "macro",	 "macinfo",
					      "pubnames", "pubtypes", "aranges", NULL };
	GElf_Chdr compression;

	if (glob_any(unused, suffix))
		return false;
	return !(header->sh_flags & SHF_COMPRESSED) ||
	       (gelf_getchdr(section, &compression) && compression.ch_size <= MAX_INFLATED_BYTES);
}

/* libdw decompresses every debug section when it opens a file, which would be most of the time of --dump. */
static void hide_needless_sections(struct elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *suffix = debug_suffix(section_name(file, section, &header));

		if (suffix && !is_worth_inflating(section, &header, suffix)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
}

Dwarf *elf_file_dwarf(struct elf_file *file)
{
	if (!file->dwarf_tried) {
		file->dwarf_tried = true;
		hide_needless_sections(file);
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	}
	return file->dwarf;
}
