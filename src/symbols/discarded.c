/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/discarded.h"

#include <dwarf.h>
#include <string.h>

#include "base/macros.h"

/* Reads zeros once it is at the end. */
struct byte_reader {
	unsigned char *at, *end;
};

/* Linkers write 0 for a discarded address, or 1 where a 0 would end a list, or a value outside the code. */
bool discarded_at(const struct image *image, uint64_t start)
{
	return start <= 1 || !image_code_at(image, start).size;
}

/* Returns a reader of the bytes that it skips. */
static struct byte_reader take_bytes(struct byte_reader *reader, uint64_t size)
{
	unsigned char *start = reader->at;

	reader->at += MIN(size, (uint64_t)(reader->end - start));
	return (struct byte_reader){ start, reader->at };
}

static uint64_t take_number(struct byte_reader *reader, size_t size)
{
	struct byte_reader bytes = take_bytes(reader, size);
	uint64_t number = 0;

	memcpy(&number, bytes.at, (size_t)(bytes.end - bytes.at));
	return number;
}

static uint64_t take_leb128(struct byte_reader *reader)
{
	uint64_t number = 0, byte = 0x80;

	for (unsigned shift = 0; byte & 0x80; shift += 7) {
		byte = take_number(reader, 1);
		number |= shift < 64 ? (byte & 0x7f) << shift : 0;
	}
	return number;
}

/* Moves the address at the reader to the top of the address space, if it is discarded or `anyway`. */
static bool hide_address(const struct image *image, struct byte_reader reader, bool anyway)
{
	size_t size = image->arch->word_size;
	unsigned char *address = reader.at;

	if ((size_t)(reader.end - address) < size ||
	    !(anyway || discarded_at(image, take_number(&reader, size))))
		return false;
	memset(address, 0, size);
	address[size - 1] = 0xf0;
	return true;
}

/* Leaves the reader with just the table's program.  Returns the operand counts of the standard opcodes. */
static struct byte_reader take_line_header(struct byte_reader *table)
{
	uint64_t length = take_number(table, 4);
	size_t offset_size = length == UINT32_MAX ? 8 : 4;

	*table = take_bytes(table, offset_size == 8 ? take_number(table, 8) : length);

	uint64_t version = take_number(table, 2);

	take_bytes(table, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */

	struct byte_reader header = take_bytes(table, take_number(table, offset_size));

	take_bytes(&header, version >= 4 ? 5 : 4); /* up to opcode_base */
	return take_bytes(&header, take_number(&header, 1) - 1);
}

void discarded_hide_lines(const struct image *image, struct elf_file *file, uint64_t offset)
{
	Elf_Data *data = elf_file_debug_data(file, "line");

	if (!data || offset >= data->d_size)
		return;

	unsigned char *bytes = data->d_buf;
	struct byte_reader program = { bytes + offset, bytes + data->d_size };
	struct byte_reader counts = take_line_header(&program);
	bool hiding = false;

	while (program.at < program.end) {
		uint64_t opcode = take_number(&program, 1);

		if (!opcode) {
			struct byte_reader extended = take_bytes(&program, take_leb128(&program));

			opcode = take_number(&extended, 1);
			if (opcode == DW_LNE_set_address)
				hiding = hide_address(image, extended, hiding);
			hiding &= opcode != DW_LNE_end_sequence;
		} else if (opcode == DW_LNS_fixed_advance_pc) {
			take_bytes(&program, 2);
		} else if (opcode <= (uint64_t)(counts.end - counts.at)) {
			for (unsigned i = 0; i < counts.at[opcode - 1] && program.at < program.end; i++)
				take_leb128(&program);
		}
	}
}

void discarded_hide_frames(const struct image *image, struct elf_file *file)
{
	Elf_Data *data = elf_file_debug_data(file, "frame");
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next;
	     data && dwarf_next_cfi(file->header.e_ident, data, false, offset, &next, &entry) == 0 &&
	     next > offset;
	     offset = next) {
		if (!dwarf_cfi_cie_p(&entry))
			hide_address(image,
				     (struct byte_reader){ (unsigned char *)entry.fde.start,
							   (unsigned char *)entry.fde.end },
				     false);
	}
}
