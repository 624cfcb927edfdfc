/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What differs in Go between CPUs: its use of registers and frames, and the instructions that wprof looks
 * for.  go_amd64.c or go_arm64.c defines it.
 */
#pragma once

#include "arch/code.h"
#include "process/snapshot.h"
#include "runtimes/go/go_pc_cache.h"

enum { GO_WORD = 8 };

struct go_cpu {
	const char *entry; /* how the names of the functions with which a program starts begin */
	unsigned relative_relocation;
	unsigned quantum; /* the size of the shortest instruction, which is the unit of Go's tables */

	/* Registers, by DWARF number: */
	unsigned g;	  /* where compiled Go code keeps its g */
	unsigned scratch; /* holds SP across a vdso call, and any return address across vfork */

	unsigned callback_offset; /* from cgocallback's SP on g0, of the SP of the next one outwards */
	unsigned injected_bytes;  /* what a signal handler pushes to make up a call: the link register */
};

extern const struct go_cpu go_cpu;

/* Sets `return_offset` and `fp_offset` for an address in a function, of which `info` has the rest. */
void go_cpu_describe_frame(struct go_pc_info *info, const char *name, const struct image *image,
			   uint64_t address);

/* The top of a function's frame, if FP is its own. */
uint64_t go_cpu_top_by_fp(const struct go_pc_info *info, uint64_t fp);

/*
 * For a step from crosscall2 or sigtramp, which save the registers that C expects back: adds those to the
 * caller's.  `own` are the frame's registers, at `address` in the image.
 */
void go_cpu_restore_for_c(const struct go_pc_info *info, uint64_t address, const struct snapshot *snapshot,
			  const struct registers *own, struct registers *caller);

/* The stack slots where asmcgocall keeps what it needs to get back to its caller's stack. */
struct go_cpu_return {
	enum { GO_RETURN_UNKNOWN, GO_RETURN_IN_PLACE, GO_RETURN_TO_GOROUTINE } kind;
	unsigned offset;       /* from SP, of the old SP; or else of the g */
	unsigned depth_offset; /* from SP, of the depth of that g's stack */
};

/* Finds those slots from asmcgocall's code.  `address` is the return address of its call of C. */
struct go_cpu_return go_cpu_find_return(struct code code, uint64_t address);

/* The variable of 64 bits that the code at this address names relative to PC, or 0. */
uint64_t go_cpu_variable_operand(struct code code, uint64_t address);
