/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sizes that portable code needs at compile time, each the larger of x86-64's and i386's. */
#pragma once

enum {
	ARCH_MAX_REGISTERS = 17,
	ARCH_MAX_PRESERVED = 6,	  /* bits in `preserved` of struct arch */
	ARCH_MAX_CALL_BYTES = 11, /* of a call or jump instruction, prefixes included */
	NATIVE_SYSCALL_BYTES = 2, /* of the instruction that makes a system call */
	NATIVE_INSN_BYTES = 7,	  /* of that instruction and the one that loads its number */
};
