/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the files of the aarch64 port share.  The port does not cover 32-bit Arm programs. */
#pragma once

#include <string.h>

#include "arch/code.h"

/* DWARF's register numbers.  Instructions use the same, but in them 31 is either SP or the zero register. */
enum { ARM64_X8 = 8, ARM64_X16 = 16, ARM64_X17, ARM64_X19 = 19 };
enum { ARM64_FP = 29, ARM64_LR, ARM64_SP, ARM64_PC, ARM64_REGISTERS };

enum { ARM64_INSN_BYTES = 4 };

#define ARM64_SVC UINT32_C(0xd4000001)
#define ARM64_RET UINT32_C(0xd65f03c0)

/* Not const: arm64_native.c widens `pointer_auth_bits` at start-up if addresses have fewer than 48 bits. */
extern struct arch arm64_abi;

bool arm64_decode(const struct arch *arch, struct code code, uint64_t address,
		  struct instruction *instruction);

/* The instruction at an address, or 0, which is a permanently undefined one. */
static inline uint32_t arm64_word_at(struct code code, uint64_t address)
{
	uint64_t skip = address - code.address;
	uint32_t word = 0;

	if (address % sizeof(word) == 0 && skip < code.size && code.size - skip >= sizeof(word))
		memcpy(&word, code.bytes + skip, sizeof(word));
	return word;
}

static inline unsigned arm64_field(uint32_t word, unsigned lowest_bit, unsigned width)
{
	return word >> lowest_bit & ((1U << width) - 1);
}

static inline int64_t arm64_signed_field(uint32_t word, unsigned lowest_bit, unsigned width)
{
	int64_t sign = INT64_C(1) << (width - 1);

	return (arm64_field(word, lowest_bit, width) ^ sign) - sign;
}

/* If the instruction moves a 16-bit constant into `reg`, that constant; else -1. */
static inline long arm64_small_constant(uint32_t word, unsigned reg)
{
	return (word & 0x7fe0001f) == (0x52800000 | reg) ? (long)arm64_field(word, 5, 16) : -1;
}

/* The page's address if the instruction at `address` is an ADRP into that register, else 0. */
static inline uint64_t arm64_page_operand(struct code code, uint64_t address, unsigned reg)
{
	uint32_t word = arm64_word_at(code, address);
	int64_t pages = arm64_signed_field(word, 5, 19) * 4 + arm64_field(word, 29, 2);

	return (word & 0x9f00001f) == (0x90000000 | reg) ?
		       (address & ~UINT64_C(0xfff)) + (uint64_t)pages * 4096 :
		       0;
}
