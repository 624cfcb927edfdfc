/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The decoder of arch/ tells what an instruction does to SP and PC, but not its operands: hence the bytes. */
#include "runtimes/go/go_amd64.h"

#include <string.h>

const unsigned go_amd64_c_saved[] = { 6, 15, 14, 13, 12, 3 }; /* RBP, R15 to R12, RBX */

static const unsigned char *bytes_at(struct code code, uint64_t address, size_t size)
{
	uint64_t skip = address - code.address;

	return skip < code.size && size <= code.size - skip ? code.bytes + skip : NULL;
}

/* The slot differs between releases, so it is taken from the first load from the stack after the call. */
struct go_amd64_return go_amd64_find_return(struct code code, uint64_t address)
{
	enum { LOAD_LENGTH = 5, WINDOW = 32 };
	const unsigned char *window = bytes_at(code, address, WINDOW);

	for (const unsigned char *op = window; window && op + LOAD_LENGTH <= window + WINDOW; op++) {
		if (!memcmp(op, "\x48\x8b\x7c\x24", 4)) /* mov N(%rsp), %rdi */
			return (struct go_amd64_return){ GO_RETURN_TO_GOROUTINE, op[4] };
		if (!memcmp(op, "\x48\x8b\x74\x24", 4)) /* mov N(%rsp), %rsi */
			return (struct go_amd64_return){ GO_RETURN_IN_PLACE, op[4] };
		if (!memcmp(op, "\x48\x8b\x34\x24", 4)) /* mov (%rsp), %rsi */
			return (struct go_amd64_return){ GO_RETURN_IN_PLACE, 0 };
	}
	return (struct go_amd64_return){ GO_RETURN_UNKNOWN };
}

uint64_t go_amd64_variable_operand(struct code code, uint64_t address)
{
	enum { REX_W = 0x48, REX_WR = 0x4c, STORE = 0x89, LOAD = 0x8b, LEA = 0x8d };
	enum { MODRM_MASK = 0xc7, MODRM_RIP = 5, LENGTH = 7 };
	const unsigned char *op = bytes_at(code, address, LENGTH);
	int32_t distance;

	if (!op || (op[0] != REX_W && op[0] != REX_WR) || (op[1] != STORE && op[1] != LOAD && op[1] != LEA) ||
	    (op[2] & MODRM_MASK) != MODRM_RIP)
		return 0;
	memcpy(&distance, op + LENGTH - sizeof(distance), sizeof(distance));
	return address + LENGTH + (uint64_t)distance;
}
