/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Call frame information, from .eh_frame or .debug_frame through libdw.  A row says
 * how to get a caller's registers at one address.  Finding one is slow and applying
 * it is fast, so callers keep them: a row lasts as long as its image.
 */
#pragma once

#include "process/snapshot.h"
#include "symbols/image.h"

enum { CFI_MAX_RULES = ARCH_MAX_PRESERVED + 2 }; /* and PC and SP */

enum cfi_rule_kind {
	CFI_UNKNOWN,
	CFI_SAVED,	/* in memory, at the CFA plus the offset */
	CFI_SUM,	/* the base register plus the offset */
	CFI_INDIRECT,	/* [base + slot_offset] + offset */
	CFI_EXPRESSION, /* DWARF operations */
};

/* How to get the caller's value of register `target`.  Registers go by DWARF number. */
struct cfi_rule {
	uint8_t kind, target, base, op_count;
	int32_t offset;
	union {
		const void *ops;     /* of CFI_EXPRESSION: libdw's Dwarf_Ops */
		int32_t slot_offset; /* of CFI_INDIRECT */
	};
};

/* The CFA (canonical frame address) is the caller's SP.  A preserved register with no rule is unchanged. */
struct cfi_row {
	struct cfi_rule cfa;
	uint8_t rule_count;
	bool outermost; /* there is no return address */
	bool signal;	/* a signal's frame: the caller's PC is exact, not a return address */
	bool in_eh_frame;
	/* The FDE has only the entry row.  That is right for a frameless leaf, but often wrong in assembly.
	 */
	bool blank;
	struct cfi_rule rules[CFI_MAX_RULES];
};

enum cfi_outcome { CFI_APPLIED, CFI_LACKS_REGISTER, CFI_LACKS_MEMORY, CFI_UNSUPPORTED };

struct cfi_result {
	enum cfi_outcome outcome;
	uint64_t lacking; /* the number of the missing register, or the missing address */
};

/* The row at an address, from .eh_frame or else from .debug_frame.  False if neither covers it. */
bool cfi_find_row(struct image *image, uint64_t address, struct cfi_row *row);

/* The row that holds at any function's first instruction.  Its one rule is for PC. */
struct cfi_row cfi_entry_row(const struct arch *arch);

/* Whether a row has the CFA of the entry row, so that the function has nothing on the stack. */
bool cfi_is_entry_row(const struct cfi_row *row, const struct arch *arch);

/* Adds the rule for register `target`.  If the row is full, applying it fails with CFI_UNSUPPORTED. */
void cfi_add_rule(struct cfi_row *row, unsigned target, struct cfi_rule rule);

/* Whether .eh_frame describes the address. */
bool cfi_in_eh_frame(struct image *image, uint64_t address);

/*
 * Replaces the registers by the caller's if it can find the caller's SP and PC, and else leaves them.
 * It is defined in unwind/cfi_apply.c.
 */
struct cfi_result cfi_apply(const struct cfi_row *row, const struct snapshot *snapshot,
			    struct registers *registers);

/* Accepts NULL. */
void cfi_destroy(struct cfi *cfi);
