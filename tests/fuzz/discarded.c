/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is both .debug_line and .debug_frame of an ELF file, at whose end it lies. */
#include "symbols/discarded.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>

#include "base/alloc.h"

#define NAMES "\0.debug_line\0.debug_frame"

enum { CODE_ADDRESS = 0x1000, CODE_BYTES = 0x1000, SECTIONS = 4 };

struct file_start {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTIONS];
	char names[sizeof(NAMES)];
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct file_start start_of_file(size_t size)
{
	return (struct file_start){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
					 EV_CURRENT },
			    .e_shoff = offsetof(struct file_start, sections),
			    .e_shnum = SECTIONS,
			    .e_shstrndx = 1 },
		.sections = { [1] = { 0, SHT_STRTAB, .sh_offset = offsetof(struct file_start, names),
				      .sh_size = sizeof(NAMES) },
			      { 1, SHT_PROGBITS, .sh_offset = sizeof(struct file_start), .sh_size = size },
			      { 1 + sizeof(".debug_line"), SHT_PROGBITS,
				.sh_offset = sizeof(struct file_start), .sh_size = size } },
		.names = NAMES,
	};
}

static void hide(const struct arch *arch, const uint8_t *data, size_t size)
{
	struct image_segment code = { .span = { CODE_ADDRESS, .size = CODE_BYTES }, .executable = true };
	struct image image = { .arch = arch, .segments = { &code, 1, 1 } };
	struct file_start start = start_of_file(size);
	AUTO_FREE char *bytes = xmalloc(sizeof(start) + size);

	memcpy(mempcpy(bytes, &start, sizeof(start)), data, size);

	struct elf_file file = { .elf = elf_memory(bytes, sizeof(start) + size), .header = start.header };

	assert(elf_file_debug_data(&file, "line") && elf_file_debug_data(&file, "frame"));
	discarded_hide_frames(&image, &file);
	discarded_hide_lines(&image, &file, 0);
	discarded_hide_lines(&image, &file, data[size - 1]);
	assert(memcmp(bytes, &start, offsetof(struct file_start, names) + sizeof(NAMES)) == 0);
	elf_end(file.elf);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	elf_version(EV_CURRENT);
	hide(arch_native(), data, size);
	hide(arch_compat() ?: arch_native(), data, size);
	return 0;
}
