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

enum { ARCH_MAX_REGISTERS = 17, SYSCALL_ARGS = 6 };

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
	const char *const *syscall_names;    /* by number, with holes */
	unsigned syscall_count;
};

/* A system call in progress. */
struct syscall {
	const struct arch *abi; /* NULL: there is no call */
	long number;
	const char *name; /* static; "unknown" if the ABI's table lacks the number */
	uint64_t args[SYSCALL_ARGS];
};

/* The ABI of programs with 8-byte or 4-byte words on this processor. */
const struct arch *arch_for_word_size(unsigned word_size);

/* Sets a call's ABI, number and name. */
void syscall_identify(struct syscall *call, const struct arch *abi, long number);

static inline bool registers_has(const struct registers *registers, unsigned number)
{
	return number < ARCH_MAX_REGISTERS && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1U << number;
}
