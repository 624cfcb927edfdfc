/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/cfi.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "symbols/debug_files.h"
#include "symbols/discarded.h"
#include "symbols/fde_index.h"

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
 * then reads every FDE into a tree.  Hiding .eh_frame's name makes libdw find both through the
 * program headers instead.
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
		if (elf_file_has_debug_section(file, "frame") && elf_file_dwarf(file)) {
			discarded_hide_frames(image, file);
			image->cfi->debug_frame = dwarf_getcfi(elf_file_dwarf(file));
		}
	}
	return image->cfi->debug_frame;
}

/* The caller frees the frame. */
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

/* The rule can point to `ops`, which libdw keeps for as long as the Dwarf_CFI. */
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

/* Converts the operations that libdw synthesises for a plain rule: a register, or an offset from the CFA. */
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

enum column_state { COLUMN_HAS_RULE, COLUMN_UNCHANGED, COLUMN_UNDEFINED };

static enum column_state read_rule(const struct cfi_row *row, Dwarf_Frame *frame, int column,
				   struct cfi_rule *rule)
{
	Dwarf_Op scratch[3], *ops;
	size_t count;

	*rule = (struct cfi_rule){ .kind = CFI_UNKNOWN };
	if (dwarf_frame_register(frame, column, scratch, &ops, &count))
		return COLUMN_HAS_RULE;
	if (!count)
		return ops ? COLUMN_UNDEFINED : COLUMN_UNCHANGED;
	*rule = ops == scratch ? simple_rule(row, ops, count) : expression_rule(ops, count);
	return COLUMN_HAS_RULE;
}

void cfi_add_rule(struct cfi_row *row, unsigned target, struct cfi_rule rule)
{
	rule.target = (uint8_t)target;
	if (row->rule_count < CFI_MAX_RULES)
		row->rules[row->rule_count++] = rule;
	else
		row->cfa.kind = CFI_UNKNOWN;
}

struct cfi_row cfi_entry_row(const struct arch *arch)
{
	struct cfi_row row = { .cfa = offset_rule(CFI_SUM, arch->sp, arch->call_push_bytes) };

	cfi_add_rule(&row, arch->pc,
		     arch_has_link_register(arch) ?
			     offset_rule(CFI_SUM, arch->return_column, 0) :
			     offset_rule(CFI_SAVED, 0, -(uint64_t)arch->call_push_bytes));
	return row;
}

/* An unchanged return address is still in the link register.  On a CPU without one, it means no caller. */
static void add_return_rule(struct cfi_row *row, Dwarf_Frame *frame, const struct arch *arch)
{
	struct cfi_rule rule;
	int column = dwarf_frame_info(frame, NULL, NULL, &row->signal);
	enum column_state state = read_rule(row, frame, column, &rule);

	if (state == COLUMN_HAS_RULE)
		cfi_add_rule(row, arch->pc, rule);
	else if (state == COLUMN_UNCHANGED && arch_has_link_register(arch))
		cfi_add_rule(row, arch->pc, cfi_entry_row(arch).rules[0]);
	else
		row->outermost = true;
}

static void add_register_rules(struct cfi_row *row, Dwarf_Frame *frame, const struct arch *arch)
{
	struct cfi_rule rule;

	/* "Undefined" counts as unchanged here, since that is libdw's default for RBX. */
	for (unsigned number = 0; number < arch->register_count; number++)
		if ((arch->preserved & REGISTER_BIT(number)) &&
		    read_rule(row, frame, (int)number, &rule) == COLUMN_HAS_RULE)
			cfi_add_rule(row, number, rule);

	/* libdw gives SP the CFA's value by default.  Only code that switches stacks needs a rule for it. */
	read_rule(row, frame, (int)arch->sp, &rule);
	if (rule.kind != CFI_UNKNOWN &&
	    (rule.kind != CFI_SUM || rule.base != row->cfa.base || rule.offset != row->cfa.offset))
		cfi_add_rule(row, arch->sp, rule);
}

bool cfi_is_entry_row(const struct cfi_row *row, const struct arch *arch)
{
	return row->cfa.kind == CFI_SUM && row->cfa.base == arch->sp &&
	       row->cfa.offset == (int32_t)arch->call_push_bytes;
}

/* Whether a row of .eh_frame is the only one of its FDE. */
static bool is_only_row(struct image *image, Dwarf_Frame *frame, uint64_t address)
{
	struct image_range function = fde_index_find(image, address);
	Dwarf_Addr start, end;

	dwarf_frame_info(frame, &start, &end, NULL);
	return start <= function.start && (end >= function.end || !cfi_in_eh_frame(image, end));
}

/*
 * On aarch64, the CFA of glibc's _dl_runtime_resolve omits the two words that the PLT pushed.  The sign of
 * that is a return address saved above the CFA, in the caller's frame.  The row of the function's first
 * instruction does not show it yet, so there the next row is checked.
 */
static bool omits_pushed_words(struct image *image, const struct cfi_row *row, uint64_t address)
{
	struct cfi_rule pc = row->rules[0];

	if (!arch_has_link_register(image->arch) || row->signal || row->outermost || row->cfa.kind != CFI_SUM)
		return false;
	if (pc.kind == CFI_SUM && fde_index_find(image, address).start == address) {
		AUTO_FREE Dwarf_Frame *frame = find_frame(eh_frame_of(image), address + ARCH_MAX_CALL_BYTES);

		if (frame)
			read_rule(row, frame, (int)image->arch->return_column, &pc);
	}
	return pc.kind == CFI_SAVED && pc.offset == (int32_t)image->arch->word_size;
}

static void raise_cfa(struct cfi_row *row, uint64_t bytes)
{
	row->cfa.offset = (int32_t)((uint64_t)row->cfa.offset + bytes);
	for (unsigned i = 0; i < row->rule_count; i++)
		if (row->rules[i].kind == CFI_SAVED)
			row->rules[i].offset = (int32_t)((uint64_t)row->rules[i].offset - bytes);
}

bool cfi_find_row(struct image *image, uint64_t address, struct cfi_row *row)
{
	if (!image->file)
		return false;

	Dwarf_Frame *from_eh_frame = find_frame(eh_frame_of(image), address);
	AUTO_FREE Dwarf_Frame *frame = from_eh_frame ?: find_frame(debug_frame_of(image), address);

	if (!frame)
		return false;
	*row = (struct cfi_row){ .cfa = cfa_rule(frame), .in_eh_frame = from_eh_frame };
	add_return_rule(row, frame, image->arch);
	add_register_rules(row, frame, image->arch);
	if (omits_pushed_words(image, row, address))
		raise_cfa(row, 2 * (uint64_t)image->arch->word_size);
	row->blank = from_eh_frame && !row->outermost && cfi_is_entry_row(row, image->arch) &&
		     is_only_row(image, frame, address);
	return true;
}
