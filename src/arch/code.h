/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reading machine code, for what it does to the stack and where it leads.  Any bytes may be given. */
#pragma once

#include "arch/arch.h"

/* Bytes that lie at an address. */
struct code {
	uint64_t address;
	const unsigned char *bytes;
	size_t size;
};

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_NOP,

	INSTRUCTION_MOVE_SP,	/* SP += amount: pushes and pops too */
	INSTRUCTION_LOSE_SP,	/* SP changes by an amount that is not in the code */
	INSTRUCTION_SP_FROM_FP, /* SP = FP + amount */
	INSTRUCTION_FP_FROM_SP, /* FP = SP + amount */
	INSTRUCTION_PUSH_FP,
	INSTRUCTION_POP_FP,
	INSTRUCTION_SAVE_FP, /* at SP + amount */
	INSTRUCTION_LOAD_FP, /* from there */
	INSTRUCTION_LEAVE,

	INSTRUCTION_CALL, /* to the target, as are the next two */
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH,
	INSTRUCTION_CALL_INDIRECT, /* through the word at the target, or some other if that is 0 */
	INSTRUCTION_JUMP_INDIRECT,
	INSTRUCTION_JUMP_SLOT, /* through the word at the target, or `amount` into the offset table */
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
enum { CODE_RED_ZONE_BYTES = 128, CODE_CALL_ALIGNMENT = 16 };

/* False if the bytes are no instruction, or are not all there. */
bool code_decode(const struct arch *arch, struct code code, uint64_t address,
		 struct instruction *instruction);

/* An instruction of a kind in a bit mask that ends at an address.  Reading backwards is never certain. */
bool code_decode_before(const struct arch *arch, struct code code, uint64_t address, unsigned kinds,
			struct instruction *instruction);

/* The registers that a function leaves as it found them, SP apart: a bit for each DWARF number. */
static inline uint32_t code_preserved_registers(const struct arch *arch)
{
	return arch->word_size == 8 ? 0xf048 /* RBX, RBP, R12 to R15 */ : 0xe8 /* EBX, EBP, ESI, EDI */;
}

/* The word through which the stub at an address of a PLT jumps, or 0.  `got` is the table's address. */
uint64_t code_stub_slot(const struct arch *arch, struct code plt, uint64_t address, uint64_t got);

/* Whether a type of relocation fills such a word from a symbol, and whether from a resolver. */
bool code_relocation_imports(uint64_t type);
bool code_relocation_resolves(const struct arch *arch, uint64_t type);

/* Whether an address lies just after a call that makes a thread, where the child clears its FP. */
bool code_follows_clone(struct code code, uint64_t address);

/* Whether the code to which makecontext has a fiber return starts at an address. */
bool code_ends_fiber(const struct arch *arch, struct code code, uint64_t address);

/* Whether a signal's return trampoline starts at an address, and how far above SP its context lies. */
bool code_returns_from_signal(const struct arch *arch, struct code code, uint64_t address,
			      unsigned *context_offset);

size_t code_context_size(const struct arch *arch);

/* The registers in the context that the kernel saved for a signal.  False if the bytes are no such thing. */
bool code_read_context(const struct arch *arch, const unsigned char *context, struct registers *registers);
