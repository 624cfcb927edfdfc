/* SPDX-License-Identifier: GPL-3.0-or-later */
/* go_cpu.h for arm64.  A function that has a frame keeps its return address at SP, and FP just below. */
#include <elf.h>
#include <string.h>

#include "arch/arm64/arm64.h"
#include "base/macros.h"
#include "runtimes/go/go_cpu.h"

const struct go_cpu go_cpu = {
	.entry = "_rt0_arm64",
	.relative_relocation = R_AARCH64_RELATIVE,
	.quantum = ARM64_INSN_BYTES,
	.g = 28,
	.scratch = 20,
	.callback_offset = 16,
	.injected_bytes = 16,
};

static bool has_called(const struct image *image, uint64_t entry, uint64_t address)
{
	struct code code = image_code_at(image, entry);
	struct instruction instruction;

	for (uint64_t at = entry; at <= address && code_decode(image->arch, code, at, &instruction);
	     at += ARM64_INSN_BYTES)
		if (CODE_CALLS >> instruction.kind & 1)
			return true;
	return false;
}

void go_cpu_describe_frame(struct go_pc_info *info, const char *name, const struct image *image,
			   uint64_t address)
{
	if (!info->frame_size)
		return;
	/* crosscall2 keeps the two at the top of its frame, and saves them last. */
	if (strcmp(name, "crosscall2") != 0) {
		info->return_offset = info->frame_size;
		info->fp_offset = address - info->entry > ARM64_INSN_BYTES ? info->frame_size + GO_WORD : 0;
	} else if (has_called(image, info->entry, address)) {
		info->return_offset = GO_WORD;
		info->fp_offset = 2 * GO_WORD;
	}
}

uint64_t go_cpu_top_by_fp(const struct go_pc_info *info, uint64_t fp)
{
	return fp + GO_WORD + info->frame_size;
}

/* C's frames need no saved register but FP, which the ordinary step restores. */
void go_cpu_restore_for_c(UNUSED const struct go_pc_info *info, UNUSED uint64_t address,
			  UNUSED const struct snapshot *snapshot, UNUSED const struct registers *own,
			  UNUSED struct registers *caller)
{
}

/* The first load from the stack after the call is of the g, with the depth above it, or of the old SP. */
struct go_cpu_return go_cpu_find_return(struct code code, uint64_t address)
{
	enum { WINDOW = 16 };
	struct instruction load;

	for (uint64_t at = address; at < address + WINDOW && code_decode(&arm64_abi, code, at, &load);
	     at += ARM64_INSN_BYTES) {
		unsigned offset = (unsigned)load.amount;

		if (load.kind == INSTRUCTION_LOAD && load.base == ARM64_SP)
			return (struct go_cpu_return){ load.reg == go_cpu.g ? GO_RETURN_TO_GOROUTINE :
									      GO_RETURN_IN_PLACE,
						       offset, offset + GO_WORD };
	}
	return (struct go_cpu_return){ GO_RETURN_UNKNOWN };
}

/* An ADRP names the page, and the ADD, load or store after it the rest. */
static uint64_t operand_after_page(struct code code, uint64_t address)
{
	struct instruction use;

	if (!code_decode(&arm64_abi, code, address, &use) ||
	    (use.kind != INSTRUCTION_COPY && use.kind != INSTRUCTION_LOAD && use.kind != INSTRUCTION_STORE))
		return 0;

	uint64_t page = arm64_page_operand(code, address - ARM64_INSN_BYTES, use.base);

	return page ? page + (uint64_t)use.amount : 0;
}

/* A pair of words is moved through the address that the two instructions before have made. */
uint64_t go_cpu_variable_operand(struct code code, uint64_t address)
{
	uint64_t first = operand_after_page(code, address - ARM64_INSN_BYTES);
	struct instruction pair;

	if (first && code_decode(&arm64_abi, code, address, &pair) && pair.paired)
		return first + (uint64_t)pair.amount + GO_WORD;
	return operand_after_page(code, address);
}
