/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_frame.h"

#include "base/macros.h"
#include "runtimes/go/go_cpu.h"
#include "runtimes/go/go_process.h"

struct go_pc_info go_frame_info_at(const struct walk *walk, uint64_t pc)
{
	struct go_process *process = walk->runtime_process;
	struct code_location location = address_space_find_code(walk->space, pc);

	return go_pc_cache_find(&process->pc_cache, location.image, pc - location.bias);
}

uint64_t go_frame_top(const struct walk *walk, const struct go_pc_info *info, uint64_t sp)
{
	return sp + info->frame_size + walk->arch->call_push_bytes;
}

enum step go_frame_resume(struct walk *walk, uint64_t pc, uint64_t sp)
{
	if (!sp || go_frame_info_at(walk, pc - 1).role == GO_ROLE_NONE)
		return STEP_LOST;
	walk_move(walk, pc, sp);
	return STEP_MOVED;
}

bool go_frame_return_address(const struct walk *walk, const struct go_pc_info *info, uint64_t top,
			     uint64_t *pc)
{
	if (info->return_offset)
		return snapshot_word(walk->snapshot, top - info->return_offset, pc);
	*pc = walk->registers.value[walk->arch->return_column];
	/* Some assembly functions make calls without a frame, and so lose their return address. */
	return registers_has(&walk->registers, walk->arch->return_column) &&
	       !(info->assembly && *pc - walk->location.bias - info->entry < info->end - info->entry);
}

enum step go_frame_leave_by_top(struct walk *walk, const struct go_pc_info *info, uint64_t top)
{
	uint64_t pc, fp = walk->registers.value[walk->arch->fp];
	bool injected = info->role == GO_ROLE_INJECTED;
	bool has_fp = registers_has(&walk->registers, walk->arch->fp);

	if (!go_frame_return_address(walk, info, top, &pc)) {
		walk->missed = info->return_offset ? top - info->return_offset : walk->missed;
		return STEP_LOST;
	}
	/* Only assembly is called from C, so any other function must return to Go code. */
	if (!info->assembly && go_frame_info_at(walk, pc - !injected).role == GO_ROLE_NONE)
		return STEP_LOST;
	if (info->fp_offset)
		has_fp = walk->arch->word_size == GO_WORD &&
			 snapshot_word(walk->snapshot, top - info->fp_offset, &fp);
	walk_move(walk, pc, top + (injected ? go_cpu.injected_bytes : 0));
	if (injected && go_cpu.injected_bytes && walk_word(walk, top, &pc))
		registers_set(&walk->registers, walk->arch->return_column, pc);
	if (has_fp)
		registers_set(&walk->registers, walk->arch->fp, fp);
	walk->pc_is_exact = injected;
	return STEP_MOVED;
}

enum step go_frame_leave_by_sp(struct walk *walk, const struct go_pc_info *info, uint64_t sp)
{
	return go_frame_leave_by_top(walk, info, go_frame_top(walk, info, sp));
}

enum step go_frame_leave(struct walk *walk, const struct go_pc_info *info)
{
	return go_frame_leave_by_sp(walk, info, walk_sp(walk));
}

/* What a direct call that returns to `pc` calls, as an address of the current image; or 0. */
static uint64_t callee_before(const struct walk *walk, uint64_t pc)
{
	uint64_t address = pc - walk->location.bias;
	struct instruction call;

	return code_decode_before(walk->arch, image_code_at(walk->location.image, address - 1), address,
				  1 << INSTRUCTION_CALL, &call) ?
		       call.target :
		       0;
}

/* Whether a frame with this top would return to just after a direct call of the function. */
static bool is_called_at(const struct walk *walk, const struct go_pc_info *info, uint64_t top)
{
	uint64_t pc;

	return go_frame_return_address(walk, info, top, &pc) && callee_before(walk, pc) == info->entry;
}

enum step go_frame_leave_with_proof(struct walk *walk, const struct go_pc_info *info)
{
	uint64_t top = go_frame_top(walk, info, walk_sp(walk));
	uint64_t by_fp = go_cpu_top_by_fp(info, walk->registers.value[walk->arch->fp]);

	if (info->frame_size && registers_has(&walk->registers, walk->arch->fp) && by_fp > walk_sp(walk) &&
	    is_called_at(walk, info, by_fp))
		return go_frame_leave_by_top(walk, info, by_fp);
	if (is_called_at(walk, info, top))
		return go_frame_leave_by_top(walk, info, top);
	if (info->role == GO_ROLE_WRITES_SP && is_called_at(walk, info, top + GO_WORD))
		return go_frame_leave_by_top(walk, info, top + GO_WORD);
	return STEP_LOST;
}

/*
 * The first return address beyond `after`, which may be 0, of a function's call of another; or 0.  A stack
 * can ask for hundreds of searches in each frame, so they draw on the walk's budget.
 */
static uint64_t find_call(const struct walk *walk, const struct go_pc_info *caller,
			  const struct go_pc_info *callee, uint64_t after)
{
	enum { MAX_CODE_BYTES = 32 << 10, DECODING_COST = 4 };
	uint64_t start = caller->entry + walk->location.bias;
	uint64_t end = start + MIN(caller->end - caller->entry, MAX_CODE_BYTES);
	size_t *budget = &walk->unwinder->search_budget;

	for (uint64_t pc = MAX(start, after) + go_cpu.quantum; pc < end && *budget; pc += go_cpu.quantum) {
		*budget -= MIN(*budget, DECODING_COST);
		if (callee_before(walk, pc) == callee->entry)
			return pc;
	}
	return 0;
}

/*
 * The caller's own return address is at SP, and the call before that names the caller.  If the caller makes
 * the call in several places, its frame is given the address of its start.
 */
enum step go_frame_leave_without_link(struct walk *walk, const struct go_pc_info *info)
{
	uint64_t sp = walk_sp(walk), outer_pc = 0;

	walk_word(walk, sp, &outer_pc);

	struct go_pc_info caller =
		go_frame_info_at(walk, callee_before(walk, outer_pc) + walk->location.bias);
	uint64_t call = find_call(walk, &caller, info, 0);

	if (!call) {
		walk_set_retry(walk, RETRY_REGISTERS);
		return STEP_LOST;
	}
	if (!find_call(walk, &caller, info, call) && walk->unwinder->search_budget)
		return go_frame_resume(walk, call, sp);
	walk_splice(walk, walk->unwinder->frames.count, 0,
		    &(struct unwind_frame){ walk->location.image, .address = caller.entry }, 1);
	caller = go_frame_info_at(walk, call - 1);
	return go_frame_leave(walk, &caller);
}

/*
 * For a blocked thread the register is unknown, and SP is the caller's.  So search upwards for a return
 * address from a function that calls this one, and whose frame has just the size that was searched.
 */
enum step go_frame_leave_vfork(struct walk *walk, const struct go_pc_info *info)
{
	enum { MAX_FRAME_BYTES = 4096 };
	uint64_t sp = walk_sp(walk), pc = walk->registers.value[go_cpu.scratch];

	if (registers_has(&walk->registers, go_cpu.scratch) && callee_before(walk, pc) == info->entry)
		return go_frame_resume(walk, pc, sp);
	for (uint64_t size = GO_WORD; size < MAX_FRAME_BYTES && snapshot_word(walk->snapshot, sp + size, &pc);
	     size += GO_WORD) {
		struct go_pc_info caller =
			go_frame_info_at(walk, callee_before(walk, pc) + walk->location.bias);
		uint64_t call = find_call(walk, &caller, info, 0);

		while (call && go_frame_info_at(walk, call).frame_size != size)
			call = find_call(walk, &caller, info, call);
		if (call)
			return go_frame_resume(walk, call, sp);
	}
	return STEP_LOST;
}
