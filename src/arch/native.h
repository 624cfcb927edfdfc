/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How this processor's kernel hands out registers, and how its system calls look in code. */
#pragma once

#include <sys/user.h>

#include "arch/arch.h"

/* What PTRACE_GETREGS fills. */
typedef struct user_regs_struct native_registers;

/* A thread at a ptrace stop. */
struct native_stop {
	const struct arch *arch;
	struct registers registers;
	long call_number; /* negative if it did not enter the kernel through a system call */
	int64_t result;
};

void native_decode_stop(const native_registers *raw, struct native_stop *stop);

/* Reads a call's arguments, once its ABI is known. */
void native_decode_args(const native_registers *raw, struct syscall *call);

/* Where PTRACE_POKEUSER finds a call's result. */
extern const size_t native_result_offset;

/* Gives the registers that a blocked call's arguments are known to be in. */
void native_args_to_registers(const struct syscall *call, const struct arch *arch,
			      struct registers *registers);

enum { NATIVE_SYSCALL_BYTES = 2 }; /* of the instruction that makes a system call */

/* The code that ends at a thread's PC. */
struct syscall_insn {
	unsigned char bytes[7];
};

/* The ABI of the system call that the site has just made, or NULL if it has made none. */
const struct arch *native_insn_abi(const struct syscall_insn *site);

/* The call's number if the site loads it as a constant, else -1. */
long native_insn_number(const struct syscall_insn *site);

/* The registers to ask of perf events, and their decoding.  `is_32_bit` is what the sample says. */
extern const uint64_t native_perf_mask;
const struct arch *native_decode_perf(const uint64_t *values, bool is_32_bit, struct registers *registers);

/* Whether an address begins the shadow memory of a program built with AddressSanitizer. */
bool native_is_sanitizer_shadow(uint64_t address);
