/* SPDX-License-Identifier: GPL-3.0-or-later */
/* All that is particular to HotSpot on amd64: its frames, its use of registers, and its instructions. */
#pragma once

#include <elf.h>

#include "arch/code.h"

enum { HOTSPOT_WORD = 8 };

enum {
	HOTSPOT_AMD64_MACHINE = EM_X86_64,

	/* In bytes above FP, in any frame that has one: */
	HOTSPOT_AMD64_RETURN_ADDRESS = 8,
	HOTSPOT_AMD64_LINK_BYTES = 16, /* the caller's FP and the return address */

	/* In bytes below FP, in an interpreted frame: */
	HOTSPOT_AMD64_CALLER_SP = 8,
	HOTSPOT_AMD64_CALL_SP = 16, /* its own SP while it calls a Java method, and else 0 */
	HOTSPOT_AMD64_METHOD = 24,

	/* The same in an entry frame, through which C calls Java: */
	HOTSPOT_AMD64_CALL_WRAPPER = 48,

	/* The interpreter's registers, by DWARF number: */
	HOTSPOT_AMD64_BYTECODE = 13,	    /* R13 */
	HOTSPOT_AMD64_ENTRY_CALLER_SP = 13, /* R13, until the frame is built */
	HOTSPOT_AMD64_ENTRY_RETURN = 0,	    /* RAX, while the locals are being pushed */
	HOTSPOT_AMD64_EXIT_CALLER_SP = 3,   /* RBX, once the frame is gone */
	HOTSPOT_AMD64_EXIT_RETURN = 13,	    /* R13, likewise */

	/* How much code hotspot_amd64_examine can use, around PC: */
	HOTSPOT_AMD64_BYTES_BEFORE = 16,
	HOTSPOT_AMD64_BYTES_AFTER = 496,
};

/* Where an interpreted frame saves its pointer into the bytecode, in bytes below FP. */
static inline unsigned hotspot_amd64_bytecode_slot(unsigned version)
{
	return version == 8 ? 56 : 64;
}

/* A JavaFrameAnchor: the last Java frame of a thread that runs other code.  All but `sp` may be 0. */
struct hotspot_anchor {
	uint64_t sp, pc, fp;
};

/* What the instructions around a PC say about its frame. */
struct hotspot_amd64_site {
	bool follows_call;
	uint64_t call_target; /* or 0 */

	/* Where the return address should be, in bytes from SP; or -1.  It is a guess, to be checked. */
	int32_t return_offset;
	bool saved_fp; /* the caller's FP is just below the return address, and not in its register */
};

struct hotspot_amd64_site hotspot_amd64_examine(struct code code, uint64_t pc, uint32_t frame_bytes);

/* The address in a reference of generational ZGC, which is shifted by as much as its colour says. */
uint64_t hotspot_amd64_uncolor(uint64_t reference);
