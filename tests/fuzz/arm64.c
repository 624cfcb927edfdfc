/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The decoder of A64 instructions, at each address of the input and around it. */
#include "arch/arm64/arm64.h"

#include <assert.h>

enum { ADDRESS = 0x10000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_operand(unsigned reg)
{
	return reg <= ARM64_SP || reg == CODE_NO_REGISTER;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct code code = { ADDRESS, data, size };
	struct instruction found;

	for (uint64_t address = ADDRESS - ARM64_INSN_BYTES; address <= ADDRESS + size; address++) {
		if (!arm64_decode(NULL, code, address, &found))
			continue;
		assert(address >= ADDRESS && address + found.length <= ADDRESS + size);
		assert(is_operand(found.reg) && is_operand(found.second) && found.base <= ARM64_SP);
	}
	return 0;
}
