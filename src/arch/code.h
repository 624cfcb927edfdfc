/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Decoded instructions, in terms that suit any CPU: what each does to SP and FP, and where it leads. */
#pragma once

#include "arch/arch.h"

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_NOP,

	INSTRUCTION_MOVE_SP,	/* SP += amount; includes pushes and pops of other registers than FP */
	INSTRUCTION_LOSE_SP,	/* SP changes by an amount that is not in the code */
	INSTRUCTION_SP_FROM_FP, /* SP = FP + amount */
	INSTRUCTION_FP_FROM_SP, /* FP = SP + amount */
	INSTRUCTION_PUSH_FP,	/* SP += amount; [SP] = FP */
	INSTRUCTION_POP_FP,	/* FP = [SP]; SP += amount */
	INSTRUCTION_SAVE_FP,	/* [SP + amount] = FP */
	INSTRUCTION_LOAD_FP,	/* FP = [SP + amount] */
	INSTRUCTION_LEAVE,	/* SP = FP; FP = [SP]; SP += amount */

	INSTRUCTION_CALL,	   /* to `target` */
	INSTRUCTION_JUMP,	   /* to `target` */
	INSTRUCTION_BRANCH,	   /* to `target`, or on to the next instruction */
	INSTRUCTION_CALL_INDIRECT, /* through the word at `target`; if that is 0, the word is unknown */
	INSTRUCTION_JUMP_INDIRECT,
	INSTRUCTION_JUMP_SLOT, /* through the word at `target` or, if that is 0, at the GOT + amount */
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

struct instruction {
	enum instruction_kind kind;
	unsigned length;
	int64_t amount;
	uint64_t target;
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
