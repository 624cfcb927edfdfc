/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Symbolic execution of the instructions that manage a frame.  A value is a symbol plus a constant.  The
 * first symbols stand for what the registers held at the start, and have those registers' numbers.  A
 * new one stands for each word that is loaded from unknown memory, and for each result that is not followed.
 */
#pragma once

#include "arch/code.h"
#include "base/array.h"

enum { SYMBOLIC_MAX_SLOTS = 16 };

#define SYMBOLIC_UNBOUNDED UINT32_MAX

struct symbolic {
	uint32_t symbol;
	int32_t offset;
};

/* A word that the code has stored in its frame. */
struct symbolic_slot {
	struct symbolic address, value;
};

/* What is known at one point of one path through the code. */
struct symbolic_state {
	struct symbolic registers[ARCH_MAX_REGISTERS];
	struct symbolic_slot slots[SYMBOLIC_MAX_SLOTS]; /* oldest first */
	unsigned slot_count;

	/* SP is at least `depth` below its first value.  Alignment or alloca may add up to `slack`. */
	int64_t depth;
	uint32_t slack;
};

/* What all paths of one analysis share. */
struct symbolic_machine {
	const struct arch *arch;
	ARRAY(struct symbolic) sources; /* by symbol: the address that it was loaded from, or else itself */
};

void symbolic_init(struct symbolic_machine *machine, const struct arch *arch, struct symbolic_state *start);
void symbolic_deinit(struct symbolic_machine *machine);

/* A call overwrites the link register, if there is one.  It is taken to change nothing else. */
void symbolic_note_call(struct symbolic_machine *machine, struct symbolic_state *state);

void symbolic_execute(struct symbolic_machine *machine, struct symbolic_state *state,
		      const struct instruction *instruction);

/* What the code has stored at an address, or NULL. */
const struct symbolic_slot *symbolic_find_slot(const struct symbolic_state *state, struct symbolic address);

/* Whether the value's symbol was loaded from memory, and from where. */
bool symbolic_source(const struct symbolic_machine *machine, struct symbolic value, struct symbolic *address);

static inline bool symbolic_equal(struct symbolic a, struct symbolic b)
{
	return a.symbol == b.symbol && a.offset == b.offset;
}
