/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The meaning of the A64 instructions that move the stack or the flow of control.  Any CPU can build this. */
#include "arch/arm64/arm64.h"
#include "base/macros.h"

enum { ZERO = 31 }; /* in most instructions this is the zero register, and not SP */

static unsigned destination(uint32_t word)
{
	return arm64_field(word, 0, 5);
}

static unsigned source(uint32_t word)
{
	return arm64_field(word, 5, 5);
}

static unsigned unless_zero(unsigned reg)
{
	return reg == ZERO ? CODE_NO_REGISTER : reg;
}

static struct instruction plain(enum instruction_kind kind)
{
	return (struct instruction){ .kind = kind };
}

static struct instruction clobber(unsigned reg)
{
	return reg == CODE_NO_REGISTER ? plain(INSTRUCTION_OTHER) :
					 (struct instruction){ .kind = INSTRUCTION_CLOBBER, .reg = reg };
}

static struct instruction copy(unsigned reg, unsigned base, int64_t amount)
{
	return (struct instruction){ .kind = INSTRUCTION_COPY, .reg = reg, .base = base, .amount = amount };
}

static struct instruction relative(enum instruction_kind kind, uint64_t address, int64_t words)
{
	return (struct instruction){ .kind = kind, .target = address + (uint64_t)words * ARM64_INSN_BYTES };
}

static struct instruction with_immediate(uint32_t word)
{
	int64_t amount = (int64_t)arm64_field(word, 10, 12) << 12 * arm64_field(word, 22, 1);
	unsigned rotation = arm64_field(word, 16, 6), ones = arm64_field(word, 10, 6) + 1;

	if ((word & 0xbf800000) == 0x91000000) /* ADD, SUB */
		return copy(destination(word), source(word), word >> 30 & 1 ? -amount : amount);
	if ((word & 0xffc00000) == 0x92400000 && rotation == ones && ones > 32) /* AND, of the high bits */
		return (struct instruction){ .kind = INSTRUCTION_ALIGN,
					     .reg = destination(word),
					     .base = source(word),
					     .amount = INT64_C(1) << (64 - ones) };
	return clobber(unless_zero(destination(word)));
}

/* The constant that a MOV, and perhaps a MOVK, put in a register just before an address; or -1. */
static int64_t constant_before(struct code code, uint64_t address, unsigned reg)
{
	enum { WINDOW = 8 };
	int64_t high = 0;

	for (uint64_t back = 1; back <= WINDOW; back++) {
		uint32_t word = arm64_word_at(code, address - back * ARM64_INSN_BYTES);

		if (arm64_small_constant(word, reg) >= 0)
			return high | arm64_small_constant(word, reg);
		if ((word & 0xffe0001f) == (0xf2a00000 | reg)) /* MOVK, shifted by 16 */
			high = (int64_t)arm64_field(word, 5, 16) << 16;
		else if (destination(word) == reg || (word & 0x1c000000) == 0x14000000) /* any branch */
			break;
	}
	return -1;
}

static struct instruction with_registers(struct code code, uint64_t address, uint32_t word)
{
	unsigned operand = arm64_field(word, 16, 5);

	if ((word & 0xffe0ffe0) == 0xaa0003e0 && operand != ZERO) /* MOV */
		return copy(unless_zero(destination(word)), operand, 0);
	/* ADD and SUB in the form that takes SP.  A large frame's size comes in a register. */
	if ((word & 0xbfe00000) == 0x8b200000) {
		int64_t size = arm64_field(word, 10, 3) ? -1 : constant_before(code, address, operand);

		return size < 0 ? clobber(destination(word)) :
				  copy(destination(word), source(word), word >> 30 & 1 ? -size : size);
	}
	if ((word & 0x1fe00000) == 0x1a400000) /* CCMP has flags in the place of a destination */
		return plain(INSTRUCTION_OTHER);
	return clobber(unless_zero(destination(word)));
}

enum indexing { POST_INDEXED = 1, PRE_INDEXED = 3 };

/* A load or store.  `whole`: it moves all of a general register, and so perhaps an address. */
static struct instruction transfer(uint32_t word, bool loads, bool whole, unsigned indexing, int64_t offset)
{
	bool vector = word >> 26 & 1, moves_base = indexing == POST_INDEXED || indexing == PRE_INDEXED;

	if (whole && !vector)
		return (struct instruction){ .kind = loads ? INSTRUCTION_LOAD : INSTRUCTION_STORE,
					     .reg = unless_zero(destination(word)),
					     .base = source(word),
					     .amount = indexing == POST_INDEXED ? 0 : offset,
					     .base_change = moves_base ? offset : 0 };
	if (moves_base)
		return copy(source(word), source(word), offset);
	return loads && !vector ? clobber(unless_zero(destination(word))) : plain(INSTRUCTION_OTHER);
}

static struct instruction transfer_pair(uint32_t word)
{
	unsigned size = arm64_field(word, 30, 2), scale = word >> 26 & 1 ? 2 + size : 2 + size / 2;
	struct instruction instruction = transfer(word, word >> 22 & 1, size == 2, arm64_field(word, 23, 2),
						  arm64_signed_field(word, 15, 7) * (1 << scale));

	instruction.paired = instruction.kind == INSTRUCTION_LOAD || instruction.kind == INSTRUCTION_STORE;
	instruction.second = unless_zero(arm64_field(word, 10, 5));
	return instruction;
}

static struct instruction with_memory(uint32_t word)
{
	unsigned size = arm64_field(word, 30, 2), operation = arm64_field(word, 22, 2);

	if ((word & 0x3a000000) == 0x28000000)
		return transfer_pair(word);
	if ((word & 0x3a000000) == 0x38000000 && size == 3 && operation == 2) /* PRFM */
		return plain(INSTRUCTION_OTHER);
	if ((word & 0x3b000000) == 0x39000000) /* with an unsigned offset */
		return transfer(word, operation, size == 3, 0, arm64_field(word, 10, 12) << size);
	if ((word & 0x3b200000) == 0x38000000) /* with a signed offset */
		return transfer(word, operation, size == 3, arm64_field(word, 10, 2),
				arm64_signed_field(word, 12, 9));
	return transfer(word, operation & 1, false, 0, 0);
}

/*
 * A PLT stub is ADRP X16, LDR X17, ADD X16, perhaps a check of the signature, and BR X17.  The first stub
 * pushes two registers before that, which the dynamic linker pops.
 */
static struct instruction jump_by_register(struct code code, uint64_t address, unsigned reg)
{
	const uint32_t autia1716 = 0xd503219f, push_x16_lr = 0xa9bf7bf0;
	uint64_t start = address - (arm64_word_at(code, address - 4) == autia1716 ? 16 : 12);
	uint64_t page = arm64_page_operand(code, start, ARM64_X16);
	uint32_t load = arm64_word_at(code, start + 4);

	if (reg != ARM64_X17 || !page || (load & 0xffc003ff) != 0xf9400211)
		return plain(INSTRUCTION_JUMP_INDIRECT);
	return (struct instruction){ .kind = INSTRUCTION_JUMP_SLOT,
				     .target = page + 8 * (uint64_t)arm64_field(load, 10, 12),
				     .base = ARM64_SP,
				     .base_change = arm64_word_at(code, start - 4) == push_x16_lr ? 16 : 0 };
}

/* Covers BRAA, RETAA and the other forms that authenticate the pointer: they differ only in other bits. */
static struct instruction branch_by_register(struct code code, uint64_t address, uint32_t word)
{
	enum { BR, BLR, RET };

	switch (arm64_field(word, 21, 3)) {
	case BR:
		return source(word) == ARM64_LR ? plain(INSTRUCTION_RETURN) :
						  jump_by_register(code, address, source(word));
	case BLR:
		return plain(INSTRUCTION_CALL_INDIRECT);
	case RET:
		return plain(source(word) >= ARM64_LR ? INSTRUCTION_RETURN : INSTRUCTION_JUMP_INDIRECT);
	default:
		return plain(INSTRUCTION_TRAP);
	}
}

static struct instruction with_control(struct code code, uint64_t address, uint32_t word)
{
	if ((word & 0x7c000000) == 0x14000000) /* B, BL */
		return relative(word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, address,
				arm64_signed_field(word, 0, 26));
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* B.cond, CBZ, CBNZ */
		return relative(INSTRUCTION_BRANCH, address, arm64_signed_field(word, 5, 19));
	if ((word & 0x7e000000) == 0x36000000) /* TBZ, TBNZ */
		return relative(INSTRUCTION_BRANCH, address, arm64_signed_field(word, 5, 14));
	if ((word & 0xfe000000) == 0xd6000000)
		return branch_by_register(code, address, word);
	if (word == ARM64_SVC)
		return clobber(0);
	if ((word & 0xff000000) == 0xd4000000) /* BRK, HLT */
		return plain(INSTRUCTION_TRAP);
	if ((word & 0xfff00000) == 0xd5300000) /* MRS */
		return clobber(unless_zero(destination(word)));
	/* PACIASP and AUTIASP change only the signature in LR, so they do not count as writing it. */
	return plain(word == 0xd503201f ? INSTRUCTION_NOP : INSTRUCTION_OTHER);
}

static struct instruction classify(struct code code, uint64_t address, uint32_t word)
{
	if ((word & 0x1c000000) == 0x10000000)
		return with_immediate(word);
	if ((word & 0x1c000000) == 0x14000000)
		return with_control(code, address, word);
	if ((word & 0x0a000000) == 0x08000000)
		return with_memory(word);
	if ((word & 0x0e000000) == 0x0a000000)
		return with_registers(code, address, word);
	return plain(word >> 16 ? INSTRUCTION_OTHER : INSTRUCTION_TRAP); /* vectors; UDF */
}

bool arm64_decode(UNUSED const struct arch *arch, struct code code, uint64_t address,
		  struct instruction *instruction)
{
	uint64_t skip = address - code.address;

	if (address % ARM64_INSN_BYTES || skip >= code.size || code.size - skip < ARM64_INSN_BYTES)
		return false;
	*instruction = classify(code, address, arm64_word_at(code, address));
	instruction->length = ARM64_INSN_BYTES;
	return true;
}
