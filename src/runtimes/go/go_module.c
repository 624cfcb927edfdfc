/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_module.h"

#include <ctype.h>
#include <elf.h>
#include <string.h>

#include "base/macros.h"
#include "runtimes/go/go_cpu.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Each candidate header costs a pass over the image's data, and only a hostile file has many. */
enum { MAX_HEADERS = 8 };

/* The words that follow the first 8 bytes of the table's header. */
enum { HEADER_FUNCTION_COUNT = 0, HEADER_FIRST_PART = 3, HEADER_PARTS = 5 };

/* The words of moduledata. */
enum {
	DATA_HEADER = 0,
	DATA_NAMES = 1,
	DATA_UNITS = 4,
	DATA_FILES = 7,
	DATA_MIN_PC = 20,
	DATA_MAX_PC = 21,
	DATA_TEXT = 22,
	DATA_BSS = 28,
	DATA_BSS_END = 29,
	DATA_TYPES_1_18 = 35,
	DATA_TYPES_1_20 = 37,
	DATA_TYPES_TO_TREES = 3,
	DATA_WORDS = DATA_TYPES_1_20 + DATA_TYPES_TO_TREES + GO_TREE_BASES,
};

uint64_t go_number(struct image_span span, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	if (offset < span.size && size <= span.size - offset)
		memcpy(&number, span.bytes + offset, size);
	return number;
}

static bool relative_relocation(const struct go_module *module, size_t index, Elf64_Rela *entry)
{
	memcpy(entry, module->relocations.bytes + index * sizeof(*entry), sizeof(*entry));
	return ELF64_R_TYPE(entry->r_info) == go_cpu.relative_relocation;
}

static size_t relocation_count(const struct go_module *module)
{
	return module->relocations.size / sizeof(Elf64_Rela);
}

bool go_module_words(const struct go_module *module, uint64_t address, uint64_t *words, size_t count)
{
	struct image_span span = image_span_at(module->image, address);
	size_t size = count * module->word_size;
	Elf64_Rela entry;

	if (span.size < size)
		return false;
	for (size_t i = 0; i < count; i++)
		words[i] = go_number(span, i * module->word_size, module->word_size);
	for (size_t i = 0; i < relocation_count(module); i++)
		if (relative_relocation(module, i, &entry) && entry.r_offset - address < size)
			words[(entry.r_offset - address) / module->word_size] = (uint64_t)entry.r_addend;
	return true;
}

static bool read_header(struct go_module *module, struct image_span header)
{
	struct image_span *parts[HEADER_PARTS] = { &module->names, &module->units, &module->files,
						   &module->values, &module->functions };
	unsigned word = module->word_size;
	uint64_t count = go_number(header, 8 + HEADER_FUNCTION_COUNT * word, word);
	uint64_t end = header.size;

	for (unsigned i = HEADER_PARTS; i--;) {
		uint64_t start = go_number(header, 8 + (HEADER_FIRST_PART + i) * word, word);

		if (!start || start > end)
			return false;
		*parts[i] = (struct image_span){ header.address + start, header.bytes + start, end - start };
		end = start;
	}
	module->format = go_number(header, 0, 4) == MAGIC_1_18 ? GO_FORMAT_1_18 : GO_FORMAT_1_20;
	module->function_count = (uint32_t)count;
	return count && count < MIN(module->functions.size / 8, UINT32_MAX);
}

/* Takes what lies at `address` for the moduledata, if it agrees with the table whose header is given. */
static bool read_data(struct go_module *module, uint64_t address, uint64_t header)
{
	unsigned types = module->format == GO_FORMAT_1_18 ? DATA_TYPES_1_18 : DATA_TYPES_1_20;
	uint64_t data[DATA_WORDS];

	if (!go_module_words(module, address, data, DATA_WORDS))
		return false;
	module->slide = data[DATA_HEADER] - header;
	for (size_t i = 0; i < DATA_WORDS; i++)
		data[i] = go_module_pointer(module, data[i]);
	if (data[DATA_NAMES] != module->names.address || data[DATA_UNITS] != module->units.address ||
	    data[DATA_FILES] != module->files.address ||
	    data[DATA_MIN_PC] != data[DATA_TEXT] + go_number(module->functions, 0, 4))
		return false;

	module->text = data[DATA_TEXT];
	module->text_end = data[DATA_MAX_PC];
	module->bss = data[DATA_BSS];
	module->bss_end = data[DATA_BSS_END];
	module->types = data[types];
	memcpy(module->tree_bases, &data[types + DATA_TYPES_TO_TREES], sizeof(module->tree_bases));
	return module->text_end - module->text <= UINT32_MAX;
}

static bool find_data_in_place(struct go_module *module, struct image_span span, uint64_t header)
{
	unsigned word = module->word_size;

	for (size_t at = 0; at < span.size; at += word)
		if (go_number(span, at + word, word) - go_number(span, at, word) ==
			    module->names.address - header &&
		    read_data(module, span.address + at, header))
			return true;
	return false;
}

/* Most linkers write a pointer's value where it belongs.  lld leaves it in the relocation alone. */
static bool find_data(struct go_module *module, uint64_t header, struct image_span relocations)
{
	unsigned tries = 0;
	Elf64_Rela entry;

	module->relocations = (struct image_span){ 0 };
	array_each(segment, &module->image->segments)
		if (segment->writable && find_data_in_place(module, segment->span, header))
			return true;

	module->relocations = relocations;
	for (size_t i = 0; i < relocation_count(module) && tries < MAX_HEADERS; i++) {
		if (!relative_relocation(module, i, &entry) || (uint64_t)entry.r_addend != header)
			continue;
		if (read_data(module, entry.r_offset, header))
			return true;
		tries++;
	}
	return false;
}

static bool begins_header(const unsigned char *bytes, unsigned word_size)
{
	const unsigned char tail[] = { 0, 0, (unsigned char)go_cpu.quantum, (unsigned char)word_size };
	uint32_t magic;

	memcpy(&magic, bytes, sizeof(magic));
	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       !memcmp(bytes + sizeof(magic), tail, sizeof(tail));
}

bool go_module_find(struct go_module *module, const struct image *image, struct image_span relocations)
{
	unsigned word = image->arch->word_size, tries = 0;

	*module = (struct go_module){ .image = image, .word_size = word };
	array_each(segment, &image->segments) {
		struct image_span span = segment->span;

		for (size_t at = -span.address % word; at + 8 <= span.size && tries < MAX_HEADERS;
		     at += word) {
			struct image_span header = { span.address + at, span.bytes + at, span.size - at };

			if (!begins_header(header.bytes, word) || !read_header(module, header))
				continue;
			if (find_data(module, header.address, relocations))
				return true;
			tries++;
		}
	}
	return false;
}

/* Since 1.18 the text follows the 32 bytes of the build information's header, after its length. */
void go_module_version(const struct image *image, char *buffer, size_t size)
{
	enum { FLAGS = 15, FLAG_IN_PLACE = 2, LENGTH = 32, TEXT = 33 };
	struct image_span info = image_section(image, ".go.buildinfo");
	size_t length = go_number(info, FLAGS, 1) & FLAG_IN_PLACE ? go_number(info, LENGTH, 1) : 0;
	size_t used = 0;

	while (used < MIN(length, size - 1) && isgraph((int)go_number(info, TEXT + used, 1))) {
		buffer[used] = (char)go_number(info, TEXT + used, 1);
		used++;
	}
	buffer[used] = '\0';
}
