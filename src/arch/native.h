/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * How the kernel of this CPU shows a thread's registers and system call, and how a system call
 * is restarted.  These depend on the kernel and not on the target's ABI, so each port defines them once.
 */
#pragma once

#include <sys/user.h>

#include "arch/arch.h"

/* The results by which the kernel marks a system call that it will restart.  No program sees them. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

/* A thread at a ptrace stop. */
struct native_stop {
	const struct arch *arch;
	struct registers registers;
	long syscall_number; /* negative if the thread did not enter the kernel through a system call */
	int64_t result; /* the system call's: a count, a negated errno, or one of the codes above negated */
	bool forgotten; /* the kernel keeps no record of a system call, and the thread may be in one */

	/* For the port's own use. */
	struct user_regs_struct raw;
	uint64_t first_argument;
};

/* The code that ends at a thread's PC. */
struct syscall_insn {
	unsigned char bytes[NATIVE_INSN_BYTES];
};

enum native_restart {
	RESTART_NONE,
	RESTART_ALWAYS,
	RESTART_OR_FAIL, /* if a signal handler runs first, fail with EINTR, as without wprof */
};

/* Reads a thread that the caller has stopped with ptrace.  False if the thread has been killed. */
bool native_read_stop(pid_t tid, struct native_stop *stop);

/*
 * For a stop that is `forgotten`: infers the system call from the thread's code, which it reads, and makes
 * the stop look as if the kernel had kept it.  A thread that a signal handler has just returned to the end
 * of a system call looks the same, but its first argument is then wrong: see sampler/restart_doubt.h.
 */
void native_recall_syscall(pid_t tid, struct native_stop *stop);

/* Sets `call` to the system call that the stopped thread is in.  Leaves it alone if there is none. */
void native_read_syscall(const struct native_stop *stop, const struct syscall_insn *insn,
			 struct syscall *call);

/* Has a stopped thread make its system call again.  This is wprof's only write to a target. */
bool native_restart_syscall(pid_t tid, const struct native_stop *stop, enum native_restart how);

/* Sets the registers that hold a blocked system call's arguments, in a program whose ABI is `arch`. */
void native_args_to_registers(const struct syscall *call, const struct arch *arch,
			      struct registers *registers);

/* The ABI of the system call that the code has just made, or NULL if it has made none. */
const struct arch *native_insn_abi(const struct syscall_insn *insn);

/* The system call's number if the code loads it as a constant, else -1. */
long native_insn_number(const struct syscall_insn *insn);

/* The registers to ask perf events for, and their decoding.  `is_32_bit` is what the sample says. */
extern const uint64_t native_perf_mask;
const struct arch *native_decode_perf(const uint64_t *values, bool is_32_bit, struct registers *registers);

/* Whether an address begins the shadow memory of AddressSanitizer, or the heap of LeakSanitizer. */
bool native_is_sanitizer_shadow(uint64_t address);
