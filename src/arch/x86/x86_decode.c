/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The length of any x86 instruction, and the meaning of those that move the stack or the flow of control. */
#include <string.h>

#include "arch/x86/x86.h"
#include "base/macros.h"

enum { X86_MAX_LENGTH = 15 };

/* Registers as instructions number them, and two values that no instruction has. */
enum { REG_BX = 3, REG_SP = 4, REG_BP = 5, REG_NONE = 16, REG_IP = 17 };
enum { REX_BASE = 1, REX_INDEX = 2, REX_REG = 4, REX_WIDE = 8 };

/*
 * One letter for each opcode, for what follows it.  '.': nothing.  'm': a ModRM operand.  'a': an address.
 * 'b', 'w', 'z': a constant of 1, 2, or 2 or 4 bytes; in capitals, that constant after a ModRM operand.
 * 'v': a constant as wide as the register.  'p' marks a prefix, and 'x' an opcode that no compiler emits.
 */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.x"
				     "mmmmbz..mmmmbz.."
				     "mmmmbzp.mmmmbzp."
				     "mmmmbzp.mmmmbzp."
				     "................"
				     "................"
				     "..mmppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZBBmmmmmmmmmmmm"
				     "..........x....."
				     "aaaa....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.mmBZx.w..b.."
				     "mmmmbbx.mmmmmmmm"
				     "bbbbbbbbzzxb...."
				     "p.pp..mm......mm";
static const char two_byte_forms[] = "mmmmx.....x.xm.B"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "........xxxxxxxx"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.mmmmmmmm"
				     "zzzzzzzzzzzzzzzz"
				     "mmmmmmmmmmmmmmmm"
				     "...mBmmm...mBmmm"
				     "mmmmmmmmmmBmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm";

struct decoder {
	unsigned char bytes[2 * X86_MAX_LENGTH + 2]; /* padded, so that only the final length is checked */
	unsigned length, word_size;
	bool short_operand, short_address, vector;
	unsigned rex, map, opcode;

	unsigned reg;
	unsigned direct; /* the other operand, if it is a register */
	unsigned base;	 /* the other operand's base register, if it is in memory and has no index */
	bool absolute;
	int64_t displacement, constant;
};

static unsigned take_byte(struct decoder *decoder)
{
	return decoder->bytes[decoder->length++];
}

static int64_t take_signed(struct decoder *decoder, unsigned size)
{
	uint64_t value = 0, sign = UINT64_C(1) << (8 * size - 1);

	memcpy(&value, decoder->bytes + decoder->length, size);
	decoder->length += size;
	return (int64_t)((value ^ sign) - sign);
}

static void take_prefixes(struct decoder *decoder)
{
	for (; decoder->length < X86_MAX_LENGTH - 1; decoder->length++) {
		unsigned byte = decoder->bytes[decoder->length];
		bool rex = decoder->word_size == 8 && (byte & 0xf0) == 0x40;

		if (!rex && one_byte_forms[byte] != 'p')
			return;
		decoder->rex = rex ? byte : 0;
		decoder->short_operand |= byte == 0x66;
		decoder->short_address |= byte == 0x67;
	}
}

/* Returns the opcode's letter from the tables of forms. */
static char take_opcode(struct decoder *decoder)
{
	unsigned first = take_byte(decoder), second = decoder->bytes[decoder->length];

	decoder->vector = (first == 0xc4 || first == 0xc5 || first == 0x62) &&
			  (decoder->word_size == 8 || second >= 0xc0);
	if (decoder->vector) {
		decoder->map = first == 0xc5 ? 1 : second & 7;
		decoder->length += first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
	} else if (first == 0x0f) {
		decoder->map = second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
		decoder->length += decoder->map > 1;
	} else {
		decoder->opcode = first;
		return one_byte_forms[first];
	}
	decoder->opcode = take_byte(decoder);
	if (decoder->map == 1)
		return two_byte_forms[decoder->opcode];
	return decoder->map == 3 ? 'B' : 'm';
}

static void take_operand(struct decoder *decoder)
{
	unsigned modrm = take_byte(decoder), mode = modrm >> 6, low = modrm & 7;
	unsigned high = decoder->rex & REX_BASE ? 8 : 0;
	bool has_sib = mode != 3 && low == REG_SP, indexed = false;

	decoder->reg = (modrm >> 3 & 7) | (decoder->rex & REX_REG ? 8 : 0);
	if (mode == 3) {
		decoder->direct = low | high;
		return;
	}
	if (has_sib) {
		unsigned sib = take_byte(decoder);

		indexed = (sib >> 3 & 7) != REG_SP || (decoder->rex & REX_INDEX);
		low = sib & 7;
	}

	bool baseless = mode == 0 && low == REG_BP;

	if (mode || baseless)
		decoder->displacement = take_signed(decoder, mode == 1 ? 1 : 4);
	if (baseless && !has_sib && decoder->word_size == 8)
		decoder->base = REG_IP;
	else if (baseless)
		decoder->absolute = !indexed;
	else if (!indexed)
		decoder->base = low | high;
}

static unsigned constant_size(const struct decoder *decoder, char form)
{
	unsigned usual = decoder->short_operand && !(decoder->rex & REX_WIDE) ? 2 : 4;

	/* Of the instructions with opcode F6 or F7, only TEST has a constant. */
	if (!decoder->map && (decoder->opcode | 1) == 0xf7 && (decoder->reg & 7) < 2)
		return decoder->opcode == 0xf6 ? 1 : usual;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return decoder->rex & REX_WIDE ? 8 : usual;
	case 'a':
		return decoder->word_size >> decoder->short_address;
	default:
		return 0;
	}
}

static struct instruction plain(enum instruction_kind kind)
{
	return (struct instruction){ .kind = kind };
}

static struct instruction to_target(const struct decoder *decoder, enum instruction_kind kind,
				    uint64_t target)
{
	return (struct instruction){ .kind = kind,
				     .target = decoder->word_size == 8 ? target : (uint32_t)target };
}

static unsigned dwarf_number(const struct decoder *decoder, unsigned reg)
{
	static const unsigned char low[] = { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };

	if (reg >= REG_NONE)
		return CODE_NO_REGISTER;
	return decoder->word_size == 8 && reg < COUNT_OF(low) ? low[reg] : reg;
}

static struct instruction with_registers(const struct decoder *decoder, enum instruction_kind kind,
					 unsigned reg, unsigned base, int64_t amount)
{
	return (struct instruction){ .kind = kind,
				     .reg = dwarf_number(decoder, reg),
				     .base = dwarf_number(decoder, base),
				     .amount = amount };
}

static struct instruction on_register(const struct decoder *decoder, enum instruction_kind kind, unsigned reg)
{
	return with_registers(decoder, kind, reg, REG_NONE, 0);
}

/* Whether the operands are as wide as an address. */
static bool is_wide(const struct decoder *decoder)
{
	return decoder->word_size == 8 ? decoder->rex & REX_WIDE : !decoder->short_operand;
}

/* Classifies a COPY, LOAD or ALIGN.  `reg` is REG_NONE if the result goes to memory. */
static struct instruction assign(const struct decoder *decoder, enum instruction_kind kind, unsigned reg,
				 unsigned base, int64_t amount)
{
	if (reg == REG_NONE)
		return plain(INSTRUCTION_OTHER);
	if (base >= REG_NONE || !is_wide(decoder))
		return on_register(decoder, INSTRUCTION_CLOBBER, reg);
	return with_registers(decoder, kind, reg, base, amount);
}

static struct instruction clobber(const struct decoder *decoder, unsigned reg)
{
	return assign(decoder, INSTRUCTION_COPY, reg, REG_NONE, 0);
}

static struct instruction arithmetic(const struct decoder *decoder)
{
	enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };
	unsigned operation = decoder->reg & 7, reg = decoder->direct;
	int64_t constant = decoder->constant;

	if (operation == CMP)
		return plain(INSTRUCTION_OTHER);
	if (operation == ADD || operation == SUB)
		return assign(decoder, INSTRUCTION_COPY, reg, reg, operation == ADD ? constant : -constant);
	if (operation == AND && constant < 0)
		return assign(decoder, INSTRUCTION_ALIGN, reg, reg, -constant);
	return clobber(decoder, reg);
}

static struct instruction indirect(const struct decoder *decoder, uint64_t next)
{
	enum { CALL = 2, JUMP = 4, PUSH = 6 };

	switch (decoder->reg & 7) {
	case CALL:
		return to_target(decoder, INSTRUCTION_CALL_INDIRECT,
				 decoder->base == REG_IP ? next + (uint64_t)decoder->displacement : 0);
	case JUMP:
		if (decoder->base == REG_IP || decoder->absolute)
			return to_target(decoder, INSTRUCTION_JUMP_SLOT,
					 (decoder->absolute ? 0 : next) + (uint64_t)decoder->displacement);
		if (decoder->base == REG_BX && decoder->word_size == 4)
			return (struct instruction){ .kind = INSTRUCTION_JUMP_SLOT,
						     .amount = decoder->displacement };
		return plain(INSTRUCTION_JUMP_INDIRECT);
	case PUSH:
		return on_register(decoder, INSTRUCTION_PUSH, decoder->direct);
	default:
		return plain(INSTRUCTION_OTHER);
	}
}

static struct instruction classify_data(const struct decoder *decoder)
{
	switch (decoder->opcode) {
	case 0x01: /* ADD, AND, SUB, XOR */
	case 0x21:
	case 0x29:
	case 0x31:
		return clobber(decoder, decoder->direct);
	case 0x03:
	case 0x23:
	case 0x2b:
	case 0x33:
		return clobber(decoder, decoder->reg);
	case 0x05: /* ADD and SUB have a short form for RAX, which is register 0 */
		return assign(decoder, INSTRUCTION_COPY, 0, 0, decoder->constant);
	case 0x2d:
		return assign(decoder, INSTRUCTION_COPY, 0, 0, -decoder->constant);
	case 0x81:
	case 0x83:
		return arithmetic(decoder);
	case 0x87: /* XCHG */
		return clobber(decoder, decoder->direct == REG_SP ? REG_SP : decoder->reg);
	case 0x89: /* MOV */
		if (decoder->base < REG_NONE && is_wide(decoder))
			return with_registers(decoder, INSTRUCTION_STORE, decoder->reg, decoder->base,
					      decoder->displacement);
		return assign(decoder, INSTRUCTION_COPY, decoder->direct, decoder->reg, 0);
	case 0x8b:
		if (decoder->direct != REG_NONE)
			return assign(decoder, INSTRUCTION_COPY, decoder->reg, decoder->direct, 0);
		return assign(decoder, INSTRUCTION_LOAD, decoder->reg, decoder->base, decoder->displacement);
	case 0x8d: /* LEA, which is also what pads 32-bit code */
		if (decoder->reg == decoder->base && !decoder->displacement)
			return plain(INSTRUCTION_NOP);
		return assign(decoder, INSTRUCTION_COPY, decoder->reg, decoder->base, decoder->displacement);
	default:
		return plain(INSTRUCTION_OTHER);
	}
}

static struct instruction classify_one_byte(const struct decoder *decoder, uint64_t next)
{
	uint64_t target = next + (uint64_t)decoder->constant;
	unsigned in_opcode = (decoder->opcode & 7) | (decoder->rex & REX_BASE ? 8 : 0);

	switch (decoder->opcode) {
	case 0x50 ... 0x57:
		return on_register(decoder, INSTRUCTION_PUSH, in_opcode);
	case 0x58 ... 0x5f:
		return on_register(decoder, INSTRUCTION_POP, in_opcode);
	case 0x68: /* PUSH, PUSHF */
	case 0x6a:
	case 0x9c:
		return on_register(decoder, INSTRUCTION_PUSH, REG_NONE);
	case 0x8f: /* POP, POPF */
	case 0x9d:
		return on_register(decoder, INSTRUCTION_POP, decoder->direct);
	case 0xb8 ... 0xbf: /* MOV of a constant */
		return clobber(decoder, in_opcode);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return to_target(decoder, INSTRUCTION_BRANCH, target);
	case 0x90:
		return plain(INSTRUCTION_NOP);
	case 0xc2:
	case 0xc3:
		return plain(INSTRUCTION_RETURN);
	case 0xc9:
		return plain(INSTRUCTION_LEAVE);
	case 0xcc: /* INT3, HLT */
	case 0xf4:
		return plain(INSTRUCTION_TRAP);
	case 0xe8: /* code learns its own address by calling the next instruction */
		return target == next ? on_register(decoder, INSTRUCTION_PUSH, REG_NONE) :
					to_target(decoder, INSTRUCTION_CALL, target);
	case 0xe9:
	case 0xeb:
		return to_target(decoder, INSTRUCTION_JUMP, target);
	case 0xff:
		return indirect(decoder, next);
	default:
		return classify_data(decoder);
	}
}

static struct instruction classify(const struct decoder *decoder, uint64_t next)
{
	if (!decoder->map && !decoder->vector)
		return classify_one_byte(decoder, next);
	if (decoder->map > 1 || decoder->vector)
		return plain(INSTRUCTION_OTHER);
	if ((decoder->opcode & 0xf0) == 0x80)
		return to_target(decoder, INSTRUCTION_BRANCH, next + (uint64_t)decoder->constant);
	if (decoder->opcode == 0x0b) /* UD2 */
		return plain(INSTRUCTION_TRAP);
	return plain(decoder->opcode == 0x1f ? INSTRUCTION_NOP : INSTRUCTION_OTHER);
}

bool x86_decode(const struct arch *arch, struct code code, uint64_t address, struct instruction *instruction)
{
	struct decoder decoder = { .word_size = arch->word_size, .direct = REG_NONE, .base = REG_NONE };
	uint64_t skip = address - code.address;

	if (skip >= code.size)
		return false;

	size_t available = MIN(code.size - skip, X86_MAX_LENGTH);

	memcpy(decoder.bytes, code.bytes + skip, available);
	take_prefixes(&decoder);

	char form = take_opcode(&decoder);

	if (form == 'm' || form == 'B' || form == 'Z')
		take_operand(&decoder);
	if (constant_size(&decoder, form))
		decoder.constant = take_signed(&decoder, constant_size(&decoder, form));
	if (form == 'x' || form == 'p' || decoder.length > available)
		return false;
	*instruction = classify(&decoder, address + decoder.length);
	instruction->length = decoder.length;
	return true;
}
