/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What differs between processors: registers, system call numbers, and the few
 * instruction patterns that wprof reads.  One struct arch describes one ABI.  A
 * process has one for its code, and each system call has one of its own, since
 * `int 0x80` makes an i386 call from 64-bit code.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch/syscalls.h"

enum { ARCH_MAX_REGISTERS = 17, SYSCALL_ARGS = 6, SYSCALL_NUMBERS = 512 };

/* By DWARF number.  A blocked thread gives only a few. */
struct registers {
	uint64_t value[ARCH_MAX_REGISTERS];
	uint32_t known; /* a bit for each */
};

struct arch {
	const char *name;
	unsigned elf_machine;
	unsigned word_size;

	unsigned register_count;
	unsigned sp, fp, pc;		     /* DWARF numbers */
	unsigned syscall_args[SYSCALL_ARGS]; /* the registers that carry a system call's arguments */
	const char *const *syscall_names;    /* SYSCALL_NUMBERS of them, with holes */
	const struct syscall_traits *_Atomic *syscall_traits; /* by number, filled in on first use */
};

/* A system call in progress. */
struct syscall {
	const struct arch *abi; /* NULL: there is no call */
	long number;
	const char *name;		     /* static; "unknown" if the ABI's table lacks the number */
	const struct syscall_traits *traits; /* set whenever `abi` is */
	uint64_t args[SYSCALL_ARGS];
};

/* The ABI of programs with 8-byte or 4-byte words on this processor. */
const struct arch *arch_for_word_size(unsigned word_size);

/* Sets a system call's ABI, number, name and traits. */
void syscall_identify(struct syscall *call, const struct arch *abi, long number);

/* Gives a system call the name and traits of the one that it stands for.  `name` must be static. */
void syscall_rename(struct syscall *call, const char *name);

/*
 * Turns i386's socketcall into the system call that it stands for, and leaves any other as it is.  The
 * arguments are fetched with `read`, such as memory_read.  False if they are unreadable: they are then 0.
 */
bool syscall_unwrap(struct syscall *call, pid_t tid, size_t (*read)(pid_t, uint64_t, void *, size_t));

static inline bool registers_has(const struct registers *registers, unsigned number)
{
	return number < ARCH_MAX_REGISTERS && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1U << number;
}
