/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * go_cpu.h for amd64, and as far as it goes for 386.  The decoder of arch/ tells what an instruction does to
 * SP and PC, but not its operands: hence the bytes.
 */
#include <elf.h>
#include <string.h>

#include "arch/x86/x86.h"
#include "base/macros.h"
#include "runtimes/go/go_cpu.h"

const struct go_cpu go_cpu = {
	.entry = "_rt0_amd64",
	.relative_relocation = R_X86_64_RELATIVE,
	.quantum = 1,
	.g = R14,
	.scratch = R12,
};

/* A function that has a frame keeps its caller's RBP at the top of it. */
void go_cpu_describe_frame(struct go_pc_info *info, UNUSED const char *name, const struct image *image,
			   UNUSED uint64_t address)
{
	info->return_offset = image->arch->word_size;
	info->fp_offset = info->frame_size ? 2 * GO_WORD : 0;
}

uint64_t go_cpu_top_by_fp(UNUSED const struct go_pc_info *info, uint64_t fp)
{
	return fp + 2 * GO_WORD;
}

/* They first save the registers, and last restore them.  In between, the frame is larger than those. */
void go_cpu_restore_for_c(const struct go_pc_info *info, uint64_t address, const struct snapshot *snapshot,
			  const struct registers *own, struct registers *caller)
{
	static const unsigned saved[] = { RBP, R15, R14, R13, R12, RBX }; /* from the top of the frame down */
	uint64_t top = caller->value[RSP], value;
	bool saving = info->frame_size <= GO_WORD * COUNT_OF(saved) &&
		      address - info->entry < (info->end - info->entry) / 2;
	bool untouched = !info->frame_size || (saving && own->value[RBP] != top - 2 * GO_WORD);

	for (size_t i = 0; i < COUNT_OF(saved); i++) {
		if (untouched || (saving && saved[i] != RBP)) {
			if (registers_has(own, saved[i]))
				registers_set(caller, saved[i], own->value[saved[i]]);
		} else if (snapshot_word(snapshot, top - (2 + i) * GO_WORD, &value)) {
			registers_set(caller, saved[i], value);
		}
	}
}

static const unsigned char *bytes_at(struct code code, uint64_t address, size_t size)
{
	uint64_t skip = address - code.address;

	return skip < code.size && size <= code.size - skip ? code.bytes + skip : NULL;
}

/* The slot differs between releases, so it is taken from the first load from the stack after the call. */
struct go_cpu_return go_cpu_find_return(struct code code, uint64_t address)
{
	enum { LOAD_LENGTH = 5, WINDOW = 32 };
	const unsigned char *window = bytes_at(code, address, WINDOW);

	for (const unsigned char *op = window; window && op + LOAD_LENGTH <= window + WINDOW; op++) {
		if (!memcmp(op, "\x48\x8b\x7c\x24", 4)) /* mov N(%rsp), %rdi */
			return (struct go_cpu_return){ GO_RETURN_TO_GOROUTINE, op[4],
						       op[4] - (unsigned)GO_WORD };
		if (!memcmp(op, "\x48\x8b\x74\x24", 4)) /* mov N(%rsp), %rsi */
			return (struct go_cpu_return){ GO_RETURN_IN_PLACE, op[4] };
		if (!memcmp(op, "\x48\x8b\x34\x24", 4)) /* mov (%rsp), %rsi */
			return (struct go_cpu_return){ GO_RETURN_IN_PLACE, 0 };
	}
	return (struct go_cpu_return){ GO_RETURN_UNKNOWN };
}

uint64_t go_cpu_variable_operand(struct code code, uint64_t address)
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
