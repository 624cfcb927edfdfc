/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/image.h"

#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "process/libc.h"
#include "symbols/elf_file.h"

enum { MAX_SEGMENTS = 64 };

static void read_segments(struct image *image)
{
	const struct elf_file *file = image->file;
	GElf_Phdr header;

	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD || header.p_offset > file->contents.size ||
		    image->segments.count == MAX_SEGMENTS)
			continue;

		struct image_segment segment = {
			.span = { header.p_vaddr, file->contents.bytes + header.p_offset,
				  MIN(header.p_filesz, file->contents.size - header.p_offset) },
			.offset = header.p_offset,
			.memory_size = header.p_memsz,
			.writable = header.p_flags & PF_W,
			.executable = header.p_flags & PF_X,
		};

		array_push(&image->segments, segment);
	}
}

struct image *image_create(const struct symbols_options *options, const struct fs_context *fs_context,
			   const char *path, struct elf_file *file)
{
	struct image *image = xmalloc(sizeof(*image));

	*image = (struct image){ .path = xstrdup(path), .build_id = "", .options = options };
	image->arch = file ? arch_for_elf(file->header.e_machine, file->header.e_ident[EI_CLASS]) : NULL;
	if (!image->arch) {
		elf_file_destroy(file);
		return image;
	}
	image->file = file;
	image->build_id = file->build_id;
	image->entry = file->header.e_entry;
	image->main_program =
		file->header.e_type == ET_EXEC || (elf_file_dynamic(file, DT_FLAGS_1) & DF_1_PIE);
	image->c_library = libc_is_library_or_loader(path);
	image->linked_by_gold = elf_file_section(file, ".note.gnu.gold-version", &(GElf_Shdr){ 0 });
	read_segments(image);
	image->fs_context = *fs_context;
	if (options->open_name_table)
		image->name_table = options->open_name_table(image);
	return image;
}

const char *image_name(const struct image *image)
{
	return basename(image->path);
}

struct image_span image_span_at(const struct image *image, uint64_t address)
{
	array_each(segment, &image->segments) {
		uint64_t skip = address - segment->span.address;

		if (skip < segment->span.size)
			return (struct image_span){ address, segment->span.bytes + skip,
						    segment->span.size - skip };
	}
	return (struct image_span){ 0 };
}

struct code image_code_at(const struct image *image, uint64_t address)
{
	array_each(segment, &image->segments) {
		if (segment->executable && address - segment->span.address < segment->span.size)
			return (struct code){ segment->span.address, segment->span.bytes,
					      segment->span.size };
	}
	return (struct code){ 0 };
}

const void *image_bytes(const struct image *image, uint64_t address, size_t size)
{
	struct image_span span = image_span_at(image, address);

	return span.size >= size ? span.bytes : NULL;
}

struct image_span image_section(const struct image *image, const char *name)
{
	GElf_Shdr header;
	const unsigned char *bytes = elf_file_section(image->file, name, &header) ?
					     elf_file_bytes(image->file, header.sh_offset, header.sh_size) :
					     NULL;

	return bytes ? (struct image_span){ header.sh_addr, bytes, header.sh_size } :
		       (struct image_span){ 0 };
}
