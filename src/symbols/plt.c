/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/plt.h"

#include "arch/code.h"
#include "base/macros.h"
#include "symbols/elf_file.h"
#include "symbols/symtab.h"

/* The address of the word through which the stub at an address jumps, or 0. */
static uint64_t find_slot(const struct image *image, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct image_span stubs = image_section(image, names[i]);

		if (address - stubs.address < stubs.size)
			return code_stub_slot(image->arch,
					      (struct code){ stubs.address, stubs.bytes, stubs.size },
					      address, elf_file_dynamic(image->file, DT_PLTGOT));
	}
	return 0;
}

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
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	GElf_Shdr table;
	GElf_Sym entry;

	/* Without a symbol, the addend is the resolver of an indirect function, which bears its name. */
	if (!GELF_R_SYM(relocation->r_info)) {
		const struct symbol *resolver = symtab_find_function(image, (uint64_t)relocation->r_addend);

		return resolver ? resolver->name : NULL;
	}
	if (!gelf_getshdr(symbols, &table) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &entry))
		return NULL;
	return elf_strptr(elf, table.sh_link, entry.st_name);
}

const char *plt_find_name(struct image *image, uint64_t address)
{
	static const char *const names[] = { ".rela.plt", ".rel.plt", ".rela.dyn", ".rel.dyn" };
	uint64_t slot = find_slot(image, address);

	for (size_t i = 0; slot && i < COUNT_OF(names); i++) {
		GElf_Shdr header;
		GElf_Rela relocation;
		Elf_Data *data = elf_getdata(elf_file_section(image->file, names[i], &header), NULL);

		for (int index = 0; data && read_relocation(data, &header, index, &relocation); index++) {
			if (relocation.r_offset == slot)
				return relocation_name(image, &header, &relocation);
		}
	}
	return NULL;
}
