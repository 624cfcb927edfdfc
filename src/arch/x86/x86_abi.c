/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The tables for x86-64 and i386, with the code sequences and signal contexts that Linux and libc use. */
#include <elf.h>
#include <string.h>

#include "arch/x86/x86.h"

static bool holds(struct code code, uint64_t address, const char *bytes, size_t size)
{
	uint64_t skip = address - code.address;

	return skip < code.size && size <= code.size - skip && memcmp(code.bytes + skip, bytes, size) == 0;
}

#define HOLDS(code, address, literal) holds(code, address, literal, sizeof(literal) - 1)

/* A PLT stub takes 8 or 16 bytes, and starts with its jump, or with ENDBR and then the jump. */
static uint64_t stub_slot(const struct arch *arch, struct code plt, uint64_t address, uint64_t got)
{
	enum { ENDBR_BYTES = 4 };

	for (uint64_t size = 8; size <= 16; size *= 2) {
		uint64_t start = plt.address + ((address - plt.address) & ~(size - 1));
		struct instruction jump;

		if (HOLDS(plt, start, "\xf3\x0f\x1e")) /* ENDBR32 and ENDBR64 differ in the next byte */
			start += ENDBR_BYTES;
		if (x86_decode(arch, plt, start, &jump) && jump.kind == INSTRUCTION_JUMP_SLOT)
			return jump.target ?: got + (uint64_t)jump.amount;
	}
	return 0;
}

/* Looks back for SYSCALL or INT 0x80, a test of its result, and the new thread's XOR EBP, EBP. */
static bool follows_clone(struct code code, uint64_t address)
{
	enum { CLONE_WINDOW = 48, CLONE_TEST_BYTES = 16 };

	for (uint64_t back = 0; back < CLONE_WINDOW; back++) {
		uint64_t call = address - back;

		if (!HOLDS(code, call, "\x0f\x05") && !HOLDS(code, call, "\xcd\x80"))
			continue;
		for (uint64_t ahead = 2; ahead < CLONE_TEST_BYTES; ahead++) {
			if (HOLDS(code, call + ahead, "\x31\xed"))
				return true;
		}
	}
	return false;
}

/*
 * glibc's fiber exit: MOV RSP, RBX, and then POP RDI or MOV RDI, [RSP].  Accepting any
 * move of SP would not do, since the second byte of POP R12 decodes as one.
 */
static bool ends_fiber_64(struct code code, uint64_t address)
{
	return HOLDS(code, address, "\x48\x89\xdc\x5f") ||
	       HOLDS(code, address, "\x48\x89\xdc\x48\x8b\x3c\x24");
}

static bool ends_fiber_32(struct code code, uint64_t address)
{
	return HOLDS(code, address, "\x8d\x24\x9c"); /* LEA ESP, [ESP + 4 * EBX] */
}

/* A signal's trampoline loads the number of rt_sigreturn, or on i386 of sigreturn, and enters the kernel. */
static bool returns_from_signal_64(struct code code, uint64_t address, unsigned *context_offset)
{
	*context_offset = 40; /* into a ucontext */
	return HOLDS(code, address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") ||
	       HOLDS(code, address, "\xb8\x0f\0\0\0\x0f\x05");
}

static bool returns_from_signal_32(struct code code, uint64_t address, unsigned *context_offset)
{
	if (HOLDS(code, address, "\xb8\xad\0\0\0\xcd\x80")) {
		*context_offset = 12 + 128 + 20; /* past three arguments and a siginfo, into a ucontext */
		return true;
	}
	*context_offset = 4; /* past the signal's number */
	return HOLDS(code, address, "\x58\xb8\x77\0\0\0\xcd\x80");
}

enum { CONTEXT_WORDS = 19 }; /* as much of struct sigcontext as is read */

/* Where struct sigcontext keeps things, as indexes of words. */
struct context_layout {
	unsigned char registers[ARCH_MAX_REGISTERS]; /* by DWARF number */
	unsigned char flags, code_segment;
};

static uint64_t context_word(const struct arch *arch, const unsigned char *context, size_t index)
{
	uint64_t word = 0;

	memcpy(&word, context + index * arch->word_size, arch->word_size);
	return word;
}

/* A valid context has the user's code segment, and the bits of EFLAGS that are fixed in user mode. */
static inline bool read_context(const struct arch *arch, const struct context_layout *layout,
				uint16_t user_cs, const unsigned char *context, struct registers *registers)
{
	const uint64_t always_set = 0x202, never_set = ~UINT64_C(0x3f7fd7);

	if ((uint16_t)context_word(arch, context, layout->code_segment) != user_cs ||
	    (context_word(arch, context, layout->flags) & (always_set | never_set)) != always_set)
		return false;
	registers->known = 0;
	for (unsigned number = 0; number < arch->register_count; number++)
		registers_set(registers, number, context_word(arch, context, layout->registers[number]));
	return true;
}

static bool read_context_64(const unsigned char *context, struct registers *registers)
{
	static const struct context_layout layout = {
		{ 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 }, .flags = 17, .code_segment = 18
	};

	return read_context(&x86_abi_64, &layout, X86_USER_CS_64, context, registers);
}

static bool read_context_32(const unsigned char *context, struct registers *registers)
{
	static const struct context_layout layout = { { 11, 10, 9, 8, 7, 6, 5, 4, 14 },
						      .flags = 16,
						      .code_segment = 15 };

	return read_context(&x86_abi_32, &layout, X86_USER_CS_32, context, registers);
}

static const char *const syscall_names_64[SYSCALL_NUMBERS] = {
#include "arch/calls_64.inc"
};

static const char *const syscall_names_32[SYSCALL_NUMBERS] = {
#include "arch/calls_32.inc"
};

const struct arch x86_abi_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.register_count = X86_64_REGISTERS,
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.return_column = RIP,
	.preserved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) |
		     REGISTER_BIT(R14) | REGISTER_BIT(R15),
	.call_push_bytes = 8,
	.stack_alignment = 16,
	.red_zone_bytes = 128,
	.syscall_args = { RDI, RSI, RDX, R10, R8, R9 },
	.syscall_names = syscall_names_64,
	.glibc_tid_offset = 0x2d0,
	.reloc_jump_slot = R_X86_64_JUMP_SLOT,
	.reloc_glob_dat = R_X86_64_GLOB_DAT,
	.reloc_irelative = R_X86_64_IRELATIVE,
	.decode = x86_decode,
	.stub_slot = stub_slot,
	.follows_clone = follows_clone,
	.ends_fiber = ends_fiber_64,
	.returns_from_signal = returns_from_signal_64,
	.read_signal_context = read_context_64,
	.signal_context_bytes = CONTEXT_WORDS * sizeof(uint64_t),
};

const struct arch x86_abi_32 = {
	.elf_machine = EM_386,
	.word_size = 4,
	.register_count = I386_REGISTERS,
	.sp = ESP,
	.fp = EBP,
	.pc = EIP,
	.return_column = EIP,
	.preserved = REGISTER_BIT(EBX) | REGISTER_BIT(EBP) | REGISTER_BIT(ESI) | REGISTER_BIT(EDI),
	.call_push_bytes = 4,
	.stack_alignment = 16,
	.red_zone_bytes = 128, /* the ABI has none, but in an epilogue CFI still names slots below SP */
	.syscall_args = { EBX, ECX, EDX, ESI, EDI, EBP },
	.syscall_names = syscall_names_32,
	.glibc_tid_offset = 0x68,
	.reloc_jump_slot = R_386_JMP_SLOT,
	.reloc_glob_dat = R_386_GLOB_DAT,
	.reloc_irelative = R_386_IRELATIVE,
	.decode = x86_decode,
	.stub_slot = stub_slot,
	.follows_clone = follows_clone,
	.ends_fiber = ends_fiber_32,
	.returns_from_signal = returns_from_signal_32,
	.read_signal_context = read_context_32,
	.signal_context_bytes = CONTEXT_WORDS * sizeof(uint32_t),
};

const struct arch *arch_native(void)
{
	return &x86_abi_64;
}

const struct arch *arch_compat(void)
{
	return &x86_abi_32;
}
