/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Decoded instructions, in terms that suit any CPU: how each moves addresses, and where it leads. */
#pragma once

#include "arch/arch.h"

/* Only the instructions with which code manages its frame are told apart.  Any other may write a register. */
enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_NOP,

	INSTRUCTION_COPY,    /* reg = base + amount */
	INSTRUCTION_LOAD,    /* reg = [base + amount] */
	INSTRUCTION_STORE,   /* [base + amount] = reg */
	INSTRUCTION_ALIGN,   /* reg is rounded down to a multiple of amount */
	INSTRUCTION_CLOBBER, /* reg gets a value that is not in the code */
	INSTRUCTION_PUSH,    /* of reg */
	INSTRUCTION_POP,     /* into reg */
	INSTRUCTION_LEAVE,   /* SP = FP, and then FP is popped */

	INSTRUCTION_CALL,	   /* to `target` */
	INSTRUCTION_JUMP,	   /* to `target` */
	INSTRUCTION_BRANCH,	   /* to `target`, or on to the next instruction */
	INSTRUCTION_CALL_INDIRECT, /* through the word at `target`; if that is 0, the word is unknown */
	INSTRUCTION_JUMP_INDIRECT,
	INSTRUCTION_JUMP_SLOT, /* through the word at `target` or, if that is 0, at the GOT + amount */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

enum { CODE_NO_REGISTER = 64 }; /* an operand that is something else, such as a constant */

struct instruction {
	enum instruction_kind kind;
	unsigned length;
	unsigned reg, base; /* by DWARF number */
	int64_t amount;
	uint64_t target;

	bool paired; /* a LOAD or STORE also moves the next word, to or from `second` */
	unsigned second;
	int64_t base_change; /* is added to `base` afterwards */
};

enum { CODE_CALLS = 1 << INSTRUCTION_CALL | 1 << INSTRUCTION_CALL_INDIRECT };

/* Decodes the instruction at `address`.  False if the bytes are no instruction, or are not all there. */
static inline bool code_decode(const struct arch *arch, struct code code, uint64_t address,
			       struct instruction *instruction)
{
	return arch->decode(arch, code, address, instruction);
}

/*
 * Finds an instruction that ends at `address` and whose kind is in the bit mask `kinds`.
 * Where instructions vary in length, this can mistake the tail of a longer one for a match.
 */
bool code_decode_before(const struct arch *arch, struct code code, uint64_t address, unsigned kinds,
			struct instruction *instruction);
