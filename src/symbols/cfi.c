/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/cfi.h"

#include <dwarf.h>

#include "arch/code.h"
#include "base/alloc.h"
#include "symbols/debug_files.h"

struct cfi {
	Dwarf_CFI *eh_frame, *debug_frame;
	bool debug_frame_sought;
};

void cfi_destroy(struct cfi *cfi)
{
	if (cfi && cfi->eh_frame)
		dwarf_cfi_end(cfi->eh_frame);
	free(cfi);
}

/*
 * libdw overlooks an .eh_frame_hdr that follows .eh_frame, as gold and BOLT have it, and
 * then reads every FDE into a tree.  With that section nameless it goes by the segments.
 */
static Dwarf_CFI *open_eh_frame(const struct elf_file *file)
{
	GElf_Shdr frames, index;
	Elf_Scn *section = elf_file_section(file, ".eh_frame", &frames);
	Elf_Scn *index_section = elf_file_section(file, ".eh_frame_hdr", &index);

	if (!section || !index_section || elf_ndxscn(index_section) < elf_ndxscn(section) ||
	    index.sh_addr - index.sh_offset != frames.sh_addr - frames.sh_offset)
		return dwarf_getcfi_elf(file->elf);

	GElf_Shdr nameless = frames;

	nameless.sh_name = 0;
	gelf_update_shdr(section, &nameless);

	Dwarf_CFI *table = dwarf_getcfi_elf(file->elf);

	gelf_update_shdr(section, &frames);
	return table ?: dwarf_getcfi_elf(file->elf);
}

static Dwarf_CFI *eh_frame_of(struct image *image)
{
	if (!image->cfi) {
		image->cfi = xcalloc(1, sizeof(*image->cfi));
		image->cfi->eh_frame = open_eh_frame(image->file);
	}
	return image->cfi->eh_frame;
}

static Dwarf_CFI *debug_frame_of(struct image *image)
{
	if (!image->cfi->debug_frame_sought) {
		struct elf_file *file = elf_file_has_debug_section(image->file, "frame") ?
						image->file :
						debug_files_of(image)->separate;

		image->cfi->debug_frame_sought = true;
		if (elf_file_has_debug_section(file, "frame"))
			image->cfi->debug_frame = dwarf_getcfi(elf_file_dwarf(file));
	}
	return image->cfi->debug_frame;
}

/* The caller frees it. */
static Dwarf_Frame *find_frame(Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *frame;

	return table && dwarf_cfi_addrframe(table, address, &frame) == 0 ? frame : NULL;
}

bool cfi_in_eh_frame(struct image *image, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = image->file ? find_frame(eh_frame_of(image), address) : NULL;

	return frame;
}

static struct cfi_rule offset_rule(enum cfi_rule_kind kind, uint64_t base, uint64_t offset)
{
	if (base >= ARCH_MAX_REGISTERS || (int64_t)offset != (int32_t)offset)
		return (struct cfi_rule){ .kind = CFI_UNKNOWN };
	return (struct cfi_rule){ .kind = (uint8_t)kind, .base = (uint8_t)base, .offset = (int32_t)offset };
}

/* libdw keeps the operations for as long as the table. */
static struct cfi_rule expression_rule(const Dwarf_Op *ops, size_t count)
{
	if (!count || count > UINT8_MAX)
		return (struct cfi_rule){ .kind = CFI_UNKNOWN };
	return (struct cfi_rule){ .kind = CFI_EXPRESSION, .op_count = (uint8_t)count, .ops = ops };
}

static struct cfi_rule cfa_rule(Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count))
		return (struct cfi_rule){ .kind = CFI_UNKNOWN };
	if (count == 1 && ops[0].atom == DW_OP_bregx)
		return offset_rule(CFI_SUM, ops[0].number, ops[0].number2);
	return expression_rule(ops, count);
}

/* One of the rules that libdw spells out for its caller: a register, or an offset from the CFA. */
static struct cfi_rule simple_rule(const struct cfi_row *row, const Dwarf_Op *ops, size_t count)
{
	uint64_t offset = count > 1 && ops[1].atom == DW_OP_plus_uconst ? ops[1].number : 0;

	if (ops[0].atom == DW_OP_regx)
		return offset_rule(CFI_SUM, ops[0].number, 0);
	if (ops[count - 1].atom != DW_OP_stack_value)
		return offset_rule(CFI_SAVED, 0, offset);
	if (row->cfa.kind == CFI_SUM)
		return offset_rule(CFI_SUM, row->cfa.base, offset + (uint64_t)row->cfa.offset);
	return (struct cfi_rule){ .kind = CFI_UNKNOWN };
}

/* False if the column has no rule.  "Undefined" counts as none, since that is libdw's default for RBX. */
static bool add_rule(struct cfi_row *row, Dwarf_Frame *frame, int column, unsigned target)
{
	Dwarf_Op scratch[3], *ops;
	size_t count;
	struct cfi_rule rule = { .kind = CFI_UNKNOWN };

	if (dwarf_frame_register(frame, column, scratch, &ops, &count) == 0) {
		if (!count)
			return false;
		rule = ops == scratch ? simple_rule(row, ops, count) : expression_rule(ops, count);
	}
	rule.target = (uint8_t)target;
	if (row->rule_count < CFI_MAX_RULES)
		row->rules[row->rule_count++] = rule;
	return true;
}

bool cfi_find_row(struct image *image, uint64_t address, struct cfi_row *row)
{
	if (!image->file)
		return false;

	Dwarf_Frame *usual = find_frame(eh_frame_of(image), address);
	AUTO_FREE Dwarf_Frame *frame = usual ?: find_frame(debug_frame_of(image), address);

	if (!frame)
		return false;
	*row = (struct cfi_row){ .cfa = cfa_rule(frame), .in_eh_frame = usual };
	row->outermost =
		!add_rule(row, frame, dwarf_frame_info(frame, NULL, NULL, &row->signal), image->arch->pc);
	for (unsigned number = 0; number < image->arch->register_count; number++) {
		if (code_preserved_registers(image->arch) >> number & 1)
			add_rule(row, frame, (int)number, number);
	}

	/* libdw gives SP the CFA's value by default.  Only code that switches stacks says otherwise. */
	if (add_rule(row, frame, (int)image->arch->sp, image->arch->sp)) {
		const struct cfi_rule *rule = &row->rules[row->rule_count - 1];

		if (rule->kind == CFI_UNKNOWN ||
		    (rule->kind == CFI_SUM && rule->base == row->cfa.base && rule->offset == row->cfa.offset))
			row->rule_count--;
	}
	return true;
}
