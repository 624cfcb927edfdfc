/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What differs between CPUs.  One struct arch is the table of facts and operations for one ABI.
 * A process has an ABI for its code, and each system call has one of its own, since `int 0x80`
 * makes an i386 system call from 64-bit code.
 *
 * A port is a folder like x86/.  It supplies the header of sizes below, the tables that
 * arch_native and arch_compat return, and the functions of native.h.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch/syscalls.h"

#ifdef __x86_64__
#include "arch/x86/x86_sizes.h"
#elif defined(__aarch64__)
#include "arch/arm64/arm64_sizes.h"
#else
#error "wprof has no port to this CPU"
#endif

enum { SYSCALL_ARGS = 6, SYSCALL_NUMBERS = 512 };

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

/* A thread's registers, by DWARF number.  Of a blocked thread only a few are known. */
struct registers {
	uint64_t value[ARCH_MAX_REGISTERS];
	uint64_t known; /* REGISTER_BITs */
};

/* Bytes of machine code, and the address at which they lie.  They are untrusted: any bytes may be given. */
struct code {
	uint64_t address;
	const unsigned char *bytes;
	size_t size;
};

struct instruction; /* see code.h */

struct arch {
	unsigned elf_machine;
	unsigned word_size;

	/* Registers, by DWARF number. */
	unsigned register_count;
	unsigned sp, fp, pc;
	unsigned return_column; /* holds the return address in CFI: the link register, or else PC */
	uint64_t preserved;	/* the REGISTER_BITs of the callee-saved registers, without SP */

	/* The calling convention. */
	unsigned call_push_bytes;   /* what a call instruction pushes: 0 with a link register */
	unsigned stack_alignment;   /* of SP at a call */
	unsigned red_zone_bytes;    /* how far below SP a function may keep data */
	uint64_t pointer_auth_bits; /* to be cleared in a return address, where they hold a signature */

	/* A trap between an exclusive load and its store fails the store, so a watchpoint can hang a lock. */
	bool has_exclusive_stores;

	/* System calls. */
	unsigned syscall_args[SYSCALL_ARGS]; /* the registers that carry the arguments */
	const char *const *syscall_names;    /* SYSCALL_NUMBERS entries, with holes */

	/* glibc's thread descriptor, which is what a pthread_t points to. */
	unsigned glibc_tid_offset;
	unsigned glibc_self_offset; /* of a pointer into the descriptor itself */
	unsigned glibc_self_target; /* the offset that it points to */

	/* ELF relocation types that fill a GOT slot: two from a symbol, and one from an ifunc resolver. */
	unsigned reloc_jump_slot, reloc_glob_dat, reloc_irelative;

	/* See code_decode. */
	bool (*decode)(const struct arch *arch, struct code code, uint64_t address, struct instruction *out);

	/* The GOT slot through which the PLT stub at `address` jumps, or 0.  `got` is the GOT's address. */
	uint64_t (*stub_slot)(const struct arch *arch, struct code plt, uint64_t address, uint64_t got);

	/* Whether `address` is just after a clone system call, in the code with which a thread starts. */
	bool (*follows_clone)(struct code code, uint64_t address);

	/* Whether `address` is where makecontext has the first function of a fiber return to. */
	bool (*ends_fiber)(struct code code, uint64_t address);

	/* Whether `address` starts a signal's return trampoline.  Sets the context's offset from SP. */
	bool (*returns_from_signal)(struct code code, uint64_t address, unsigned *context_offset);

	/* Reads the registers that the kernel saved for a signal.  False if the bytes are no such context. */
	bool (*read_signal_context)(const unsigned char *context, struct registers *registers);
	size_t signal_context_bytes;
};

/* wprof's own ABI, and that of the 32-bit programs which the same kernel runs (NULL if there are none). */
const struct arch *arch_native(void);
const struct arch *arch_compat(void);

/* The ABI for an ELF header's e_machine and EI_CLASS, or NULL if this port cannot read such files. */
const struct arch *arch_for_elf(unsigned machine, unsigned elf_class);

/* A system call in progress. */
struct syscall {
	const struct arch *abi; /* NULL: there is no system call, and nothing else is set */
	long number;
	const char *name; /* static; "unknown" if the ABI's table lacks the number */
	const struct syscall_traits *traits;
	uint64_t args[SYSCALL_ARGS];
};

/* Sets a system call's ABI, number, name and traits. */
void syscall_identify(struct syscall *call, const struct arch *abi, long number);

/* Gives a system call the name and traits of the one that it stands for.  `name` must be static. */
void syscall_rename(struct syscall *call, const char *name);

/*
 * Turns i386's socketcall into the system call that it stands for, and leaves any other as it is.  The
 * arguments are fetched with `read`, such as memory_read.  False if they are unreadable: they are then 0.
 */
bool syscall_unwrap(struct syscall *call, pid_t tid, size_t (*read)(pid_t, uint64_t, void *, size_t));

/* For a futex wait: whether it has a timeout. */
static inline bool syscall_futex_is_timed(const struct syscall *call)
{
	return call->args[3] != 0;
}

/* Whether a call leaves its return address in a register, and not on the stack. */
static inline bool arch_has_link_register(const struct arch *arch)
{
	return !arch->call_push_bytes;
}

static inline bool registers_has(const struct registers *registers, unsigned number)
{
	return number < ARCH_MAX_REGISTERS && (registers->known & REGISTER_BIT(number));
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= REGISTER_BIT(number);
}
