/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/fde_index.h"

#include <dwarf.h>
#include <string.h>

#include "base/alloc.h"
#include "symbols/elf_file.h"

enum { RELATIVE_32 = DW_EH_PE_pcrel | DW_EH_PE_sdata4 };

/* The layout of .eh_frame_hdr, with the encodings that all linkers use. */
struct eh_frame_hdr {
	uint8_t version, frames_encoding, count_encoding, table_encoding;
	int32_t frames;
	uint32_t count;
	struct fde_index_entry entries[];
};

static bool use_header(struct fde_index *index, const struct image *image)
{
	GElf_Phdr segment;

	if (!elf_file_segment(image->file, PT_GNU_EH_FRAME, &segment))
		return false;

	struct image_span span = image_span_at(image, segment.p_vaddr);

	if (span.size < sizeof(struct eh_frame_hdr) || (uintptr_t)span.bytes % _Alignof(struct eh_frame_hdr))
		return false;

	const struct eh_frame_hdr *header = (const void *)span.bytes;

	if (header->version != 1 || header->frames_encoding != RELATIVE_32 ||
	    header->count_encoding != DW_EH_PE_udata4 ||
	    header->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	index->base = span.address;
	index->entries = header->entries;
	index->count = MIN(header->count, (span.size - sizeof(*header)) / sizeof(*header->entries));
	return true;
}

static int compare_entries(const void *left, const void *right)
{
	const struct fde_index_entry *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* Assumes a 32-bit PC-relative start, as x86 compilers write, and skips the FDE if that is not in code. */
static void add_entry(struct fde_index *index, const struct image *image, const Elf_Data *data,
		      Dwarf_Off offset, const Dwarf_FDE *fde)
{
	int32_t distance;

	if (fde->end - fde->start < (ptrdiff_t)sizeof(distance))
		return;
	memcpy(&distance, fde->start, sizeof(distance));

	int64_t start = fde->start - (const uint8_t *)data->d_buf + distance;

	if (image_code_at(image, index->base + (uint64_t)start).size)
		array_push(&index->built, (struct fde_index_entry){ (int32_t)start, (int32_t)offset });
}

static void build(struct fde_index *index, const struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(image->file, ".eh_frame", &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	Dwarf_CFI_Entry entry;

	if (!data || !data->d_buf)
		return;
	index->base = header.sh_addr;
	for (Dwarf_Off offset = 0, next;
	     dwarf_next_cfi(image->file->header.e_ident, data, true, offset, &next, &entry) == 0 &&
	     next > offset;
	     offset = next) {
		if (!dwarf_cfi_cie_p(&entry))
			add_entry(index, image, data, offset, &entry.fde);
	}
	array_sort(&index->built, compare_entries);
	index->entries = index->built.items;
	index->count = index->built.count;
}

const struct fde_index *fde_index_of(struct image *image)
{
	if (!image->fde_index) {
		image->fde_index = xcalloc(1, sizeof(*image->fde_index));
		if (image->file && !use_header(image->fde_index, image))
			build(image->fde_index, image);
	}
	return image->fde_index;
}

void fde_index_destroy(struct fde_index *index)
{
	if (index)
		array_deinit(&index->built);
	free(index);
}

struct image_range fde_index_find(struct image *image, uint64_t address)
{
	const struct fde_index *index = fde_index_of(image);
	size_t next = BISECT(i, index->count, index->entries[i].start <= (int64_t)(address - index->base));

	if (!next)
		return (struct image_range){ 0 };

	uint64_t end = next < index->count ? index->base + (uint64_t)index->entries[next].start : UINT64_MAX;

	return (struct image_range){ index->base + (uint64_t)index->entries[next - 1].start, end };
}
