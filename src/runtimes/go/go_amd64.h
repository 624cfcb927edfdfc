/* SPDX-License-Identifier: GPL-3.0-or-later */
/* All that is particular to Go on amd64: its use of registers, and the instructions that wprof looks for. */
#pragma once

#include <elf.h>

#include "arch/code.h"

#define GO_AMD64_ENTRY "_rt0_amd64"

enum {
	GO_AMD64_RELATIVE_RELOCATION = R_X86_64_RELATIVE,

	/* Registers, by DWARF number: */
	GO_AMD64_G = 14,       /* R14, where compiled Go code keeps its g */
	GO_AMD64_SCRATCH = 12, /* R12: holds SP across a vdso call, and the return address across vfork */
	GO_AMD64_C_SAVED_COUNT = 6,
};

/* The registers that crosscall2 and sigtramp save for C, from the top of their frames down. */
extern const unsigned go_amd64_c_saved[GO_AMD64_C_SAVED_COUNT];

/* The stack slot where asmcgocall keeps what it needs to get back to its caller's stack. */
struct go_amd64_return {
	enum { GO_RETURN_UNKNOWN, GO_RETURN_IN_PLACE, GO_RETURN_TO_GOROUTINE } kind;
	unsigned offset; /* from SP, of the old SP; or else of the g, with the depth of its stack below it */
};

/* Finds that slot from asmcgocall's code.  `address` is the return address of its call of C. */
struct go_amd64_return go_amd64_find_return(struct code code, uint64_t address);

/* The variable that a 64-bit MOV or LEA at this address names relative to PC, or 0. */
uint64_t go_amd64_variable_operand(struct code code, uint64_t address);
