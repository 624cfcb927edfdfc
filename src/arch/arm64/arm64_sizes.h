/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sizes that portable code needs at compile time, for aarch64. */
#pragma once

enum {
	ARCH_MAX_REGISTERS = 33,
	ARCH_MAX_PRESERVED = 11,  /* bits in `preserved` of struct arch */
	ARCH_MAX_CALL_BYTES = 4,  /* of a call or jump instruction */
	NATIVE_SYSCALL_BYTES = 4, /* of the instruction that makes a system call */
	NATIVE_INSN_BYTES = 8,	  /* of that instruction and the one that loads its number */
};
