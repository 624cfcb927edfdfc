/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_amd64.h"

#include <string.h>

enum { MAX_INSTRUCTIONS = 96, MAX_OFFSET = 1 << 21, Z_COLOR_SHIFT = 12, Z_COLOR_MASK = 0xf };

/* A far call is `mov $target, %r10; call *%r10`. */
static uint64_t far_call_target(struct code code, uint64_t pc)
{
	static const unsigned char load[] = { 0x49, 0xba }, call[] = { 0x41, 0xff, 0xd2 };
	uint64_t target, length = sizeof(load) + sizeof(target) + sizeof(call), end = pc - code.address;

	if (end < length || end > code.size || memcmp(code.bytes + end - length, load, sizeof(load)) ||
	    memcmp(code.bytes + end - sizeof(call), call, sizeof(call)))
		return 0;
	memcpy(&target, code.bytes + end - length + sizeof(load), sizeof(target));
	return target;
}

/* How an instruction moves SP.  False if that is not in the code. */
static bool move_sp(const struct arch *arch, const struct instruction *instruction, int64_t *offset)
{
	switch (instruction->kind) {
	case INSTRUCTION_PUSH:
		*offset -= HOTSPOT_WORD;
		return true;
	case INSTRUCTION_POP:
		*offset += HOTSPOT_WORD;
		return instruction->reg != arch->sp;
	case INSTRUCTION_COPY:
		if (instruction->reg == arch->sp && instruction->base == arch->sp)
			*offset += instruction->amount;
		return instruction->reg != arch->sp || instruction->base == arch->sp;
	case INSTRUCTION_LOAD:
	case INSTRUCTION_ALIGN:
	case INSTRUCTION_CLOBBER:
		return instruction->reg != arch->sp;
	default:
		return instruction->kind != INSTRUCTION_LEAVE;
	}
}

/* Where an instruction saves FP, in bytes from the SP that it leaves; or -1. */
static int64_t fp_slot(const struct arch *arch, const struct instruction *instruction)
{
	if (instruction->reg != arch->fp)
		return -1;
	if (instruction->kind == INSTRUCTION_PUSH)
		return 0;
	return instruction->kind == INSTRUCTION_STORE && instruction->base == arch->sp ? instruction->amount :
											 -1;
}

/*
 * A frame has its full size except in a prologue, in an epilogue, and while registers are pushed around a
 * call of the JVM.  Each of those is straight code.  So this follows SP to a return, or else to the next
 * jump, where it takes the frame to be whole.
 */
static void find_return_address(const struct arch *arch, struct code code, uint64_t pc, uint32_t frame_bytes,
				struct hotspot_amd64_site *site)
{
	enum {
		ENDS = 1 << INSTRUCTION_RETURN | 1 << INSTRUCTION_JUMP | 1 << INSTRUCTION_JUMP_INDIRECT |
		       1 << INSTRUCTION_JUMP_SLOT | 1 << INSTRUCTION_TRAP
	};
	struct instruction instruction = { 0 };
	int64_t offset = 0, first_fp_slot = INT64_MIN;

	for (int i = 0; i < MAX_INSTRUCTIONS && !(1 << instruction.kind & ENDS);
	     i++, pc += instruction.length) {
		if (!code_decode(arch, code, pc, &instruction)) {
			instruction.kind = INSTRUCTION_OTHER;
			break;
		}
		if (!move_sp(arch, &instruction, &offset))
			return;
		if (first_fp_slot == INT64_MIN && fp_slot(arch, &instruction) >= 0)
			first_fp_slot = offset + fp_slot(arch, &instruction);
	}
	if (instruction.kind != INSTRUCTION_RETURN && frame_bytes)
		offset += frame_bytes - HOTSPOT_WORD;
	if (offset < 0 || offset > MAX_OFFSET)
		return;
	site->return_offset = (int32_t)offset;
	site->saved_fp = offset >= HOTSPOT_WORD && first_fp_slot != offset - HOTSPOT_WORD;
}

struct hotspot_amd64_site hotspot_amd64_examine(struct code code, uint64_t pc, uint32_t frame_bytes)
{
	const struct arch *arch = arch_for_elf(HOTSPOT_AMD64_MACHINE, ELFCLASS64);
	struct hotspot_amd64_site site = { .return_offset = -1, .call_target = far_call_target(code, pc) };
	struct instruction call;

	if (!arch)
		return site;
	site.follows_call = code_decode_before(arch, code, pc, CODE_CALLS, &call);
	if (site.follows_call && !site.call_target && call.kind == INSTRUCTION_CALL)
		site.call_target = call.target;
	find_return_address(arch, code, pc, frame_bytes, &site);
	return site;
}

/* One of the colour's four bits is set, and the address starts just above it. */
uint64_t hotspot_amd64_uncolor(uint64_t reference)
{
	unsigned color = reference >> Z_COLOR_SHIFT & Z_COLOR_MASK;

	return color ? reference >> (Z_COLOR_SHIFT + __builtin_ffs((int)color)) : 0;
}
