/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/plt.h"

#include "arch/code.h"
#include "base/alloc.h"
#include "symbols/elf_file.h"
#include "symbols/sorted.h"
#include "symbols/symtab.h"

/* A GOT slot: a word that the loader fills with a function's address. */
struct slot {
	uint64_t address;
	const char *name;
};

static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
static const char *const relocation_sections[] = { ".rela.plt", ".rel.plt", ".rela.dyn", ".rel.dyn" };

struct plt {
	struct image_span stubs[COUNT_OF(stub_sections)];
	uint64_t got;
	ARRAY(struct slot) slots;
};

static bool read_relocation(Elf_Data *data, const GElf_Shdr *header, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (header->sh_type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	if (header->sh_type != SHT_REL || !gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static const char *relocation_name(struct image *image, const GElf_Shdr *header, const GElf_Rela *relocation)
{
	Elf *elf = image->file->elf;
	uint64_t type = GELF_R_TYPE(relocation->r_info);
	GElf_Shdr table;
	GElf_Sym entry;

	/* For an indirect function (IFUNC) the addend is its resolver, which has the function's name. */
	if (type == image->arch->reloc_irelative) {
		const struct symbol *resolver = symtab_find_function(image, (uint64_t)relocation->r_addend);

		return resolver ? resolver->name : NULL;
	}
	if (type != image->arch->reloc_jump_slot && type != image->arch->reloc_glob_dat)
		return NULL;

	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);

	if (!gelf_getshdr(symbols, &table) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &entry))
		return NULL;
	return elf_strptr(elf, table.sh_link, entry.st_name);
}

static void add_slots(struct plt *plt, struct image *image, const char *section)
{
	GElf_Shdr header;
	GElf_Rela relocation;
	Elf_Data *data = elf_getdata(elf_file_section(image->file, section, &header), NULL);

	for (int index = 0; data && read_relocation(data, &header, index, &relocation); index++) {
		const char *name = relocation_name(image, &header, &relocation);

		if (name && *name)
			array_push(&plt->slots, (struct slot){ relocation.r_offset, name });
	}
}

static const struct plt *plt_of(struct image *image)
{
	if (image->plt)
		return image->plt;

	struct plt *plt = image->plt = xcalloc(1, sizeof(*plt));

	plt->got = elf_file_dynamic(image->file, DT_PLTGOT);
	for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
		plt->stubs[i] = image_section(image, stub_sections[i]);
	for (size_t i = 0; i < COUNT_OF(relocation_sections); i++)
		add_slots(plt, image, relocation_sections[i]);
	sorted_sort(&plt->slots);
	return plt;
}

void plt_destroy(struct plt *plt)
{
	if (plt)
		array_deinit(&plt->slots);
	free(plt);
}

static const char *slot_name(const struct plt *plt, uint64_t address)
{
	size_t count = sorted_count_up_to(&plt->slots, address);

	if (!count || plt->slots.items[count - 1].address != address)
		return NULL;
	return plt->slots.items[count - 1].name;
}

uint64_t plt_find_slot(struct image *image, uint64_t address)
{
	if (!image->file)
		return 0;

	const struct plt *plt = plt_of(image);

	for (const struct image_span *stubs = plt->stubs; stubs < plt->stubs + COUNT_OF(plt->stubs);
	     stubs++) {
		struct code code = { stubs->address, stubs->bytes, stubs->size };

		if (address - stubs->address < stubs->size)
			return image->arch->stub_slot(image->arch, code, address, plt->got);
	}
	return 0;
}

const char *plt_find_name(struct image *image, uint64_t address)
{
	uint64_t slot = plt_find_slot(image, address);

	return slot ? slot_name(plt_of(image), slot) : NULL;
}

const char *plt_find_callee(struct image *image, uint64_t return_address)
{
	struct instruction call;

	if (!image->file || !code_decode_before(image->arch, image_code_at(image, return_address - 1),
						return_address, CODE_CALLS, &call))
		return NULL;
	if (call.kind == INSTRUCTION_CALL)
		return plt_find_name(image, call.target);
	return call.target ? slot_name(plt_of(image), call.target) : NULL;
}
