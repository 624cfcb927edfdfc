/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sequences of x86 code, and the signal context, that Linux and its C libraries agree on. */
#include <elf.h>
#include <string.h>

#include "arch/code.h"
#include "base/macros.h"

enum { MAX_SEARCH_LENGTH = 11, STUB_STEP = 8, CLONE_WINDOW = 48, CLONE_TEST_BYTES = 16 };

bool code_decode_before(const struct arch *arch, struct code code, uint64_t address, unsigned kinds,
			struct instruction *instruction)
{
	bool found = false;

	for (unsigned length = 1; length <= MAX_SEARCH_LENGTH; length++) {
		struct instruction candidate;

		if (!code_decode(arch, code, address - length, &candidate) || candidate.length != length ||
		    !(kinds >> candidate.kind & 1))
			continue;
		/* The tail of a direct call can read as an indirect one.  The reverse seldom aims at code. */
		if (!found ||
		    (candidate.kind == INSTRUCTION_CALL && candidate.target - code.address < code.size))
			*instruction = candidate;
		found = true;
	}
	return found;
}

/* A stub takes 8 or 16 bytes, and starts with its jump, or with ENDBR and then the jump. */
uint64_t code_stub_slot(const struct arch *arch, struct code plt, uint64_t address, uint64_t got)
{
	static const unsigned char endbr[] = { 0xf3, 0x0f, 0x1e };

	for (uint64_t size = STUB_STEP; size <= 2 * (uint64_t)STUB_STEP; size *= 2) {
		uint64_t skip = (address - plt.address) & ~(size - 1);
		struct instruction jump;

		if (skip + sizeof(endbr) <= plt.size && memcmp(plt.bytes + skip, endbr, sizeof(endbr)) == 0)
			skip += sizeof(endbr) + 1;
		if (code_decode(arch, plt, plt.address + skip, &jump) && jump.kind == INSTRUCTION_JUMP_SLOT)
			return jump.target ?: got + (uint64_t)jump.amount;
	}
	return 0;
}

/* i386 has the same numbers for these. */
bool code_relocation_imports(uint64_t type)
{
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

bool code_relocation_resolves(const struct arch *arch, uint64_t type)
{
	return type == (arch->word_size == 8 ? R_X86_64_IRELATIVE : R_386_IRELATIVE);
}

static bool holds(struct code code, uint64_t address, const char *bytes, size_t size)
{
	uint64_t skip = address - code.address;

	return skip < code.size && size <= code.size - skip && memcmp(code.bytes + skip, bytes, size) == 0;
}

#define HOLDS(code, address, literal) holds(code, address, literal, sizeof(literal) - 1)

/* SYSCALL or INT 0x80, a test of its result, and XOR EBP, EBP. */
bool code_follows_clone(struct code code, uint64_t address)
{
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

/* It moves SP to the note of the next context.  Any move of SP will not do: half of POP R12 reads as one. */
bool code_ends_fiber(const struct arch *arch, struct code code, uint64_t address)
{
	if (arch->word_size == 4)
		return HOLDS(code, address, "\x8d\x24\x9c"); /* LEA ESP, [ESP + 4 * EBX] */
	/* MOV RSP, RBX; and then POP RDI, or MOV RDI, [RSP] */
	return HOLDS(code, address, "\x48\x89\xdc\x5f") ||
	       HOLDS(code, address, "\x48\x89\xdc\x48\x8b\x3c\x24");
}

/* Each loads the number of rt_sigreturn or sigreturn and makes the call. */
bool code_returns_from_signal(const struct arch *arch, struct code code, uint64_t address,
			      unsigned *context_offset)
{
	if (arch->word_size == 8) {
		*context_offset = 40; /* into a ucontext */
		return HOLDS(code, address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") ||
		       HOLDS(code, address, "\xb8\x0f\0\0\0\x0f\x05");
	}
	if (HOLDS(code, address, "\xb8\xad\0\0\0\xcd\x80")) {
		*context_offset = 12 + 128 + 20; /* past three arguments and a siginfo, into a ucontext */
		return true;
	}
	*context_offset = 4; /* past the signal's number */
	return HOLDS(code, address, "\x58\xb8\x77\0\0\0\xcd\x80");
}

/* Where struct sigcontext keeps things, in words. */
struct context_layout {
	unsigned char registers[ARCH_MAX_REGISTERS]; /* by DWARF number */
	unsigned char register_count, flags, code_segment, size;
	uint16_t user_code;
};

static const struct context_layout *context_layout(const struct arch *arch)
{
	static const struct context_layout wide = {
		{ 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 }, 17, 17, 18, 19, 0x33
	};
	static const struct context_layout narrow = { { 11, 10, 9, 8, 7, 6, 5, 4, 14 }, 9, 16, 15, 19, 0x23 };

	return arch->word_size == 8 ? &wide : &narrow;
}

size_t code_context_size(const struct arch *arch)
{
	return (size_t)context_layout(arch)->size * arch->word_size;
}

static uint64_t context_word(const struct arch *arch, const unsigned char *context, size_t index)
{
	uint64_t word = 0;

	memcpy(&word, context + index * arch->word_size, arch->word_size);
	return word;
}

bool code_read_context(const struct arch *arch, const unsigned char *context, struct registers *registers)
{
	const uint64_t always_set = 0x202, never_set = ~UINT64_C(0x3f7fd7);
	const struct context_layout *layout = context_layout(arch);
	uint16_t code_segment;

	memcpy(&code_segment, context + (size_t)layout->code_segment * arch->word_size, sizeof(code_segment));
	if (code_segment != layout->user_code ||
	    (context_word(arch, context, layout->flags) & (always_set | never_set)) != always_set)
		return false;
	registers->known = 0;
	for (unsigned number = 0; number < layout->register_count; number++)
		registers_set(registers, number, context_word(arch, context, layout->registers[number]));
	return true;
}
