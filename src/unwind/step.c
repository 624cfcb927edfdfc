/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/step.h"

#include "unwind/fallback.h"
#include "unwind/libunwind.h"

enum { MAX_STACK_SWITCHES = 16 };

struct cfi_result step_apply_row(const struct walk *walk, const struct cfi_row *row,
				 struct registers *registers)
{
	struct unwinder *unwinder = walk->unwinder;

	if (unwinder->engine == UNWIND_LIBUNWIND && libunwind_covers(walk, row))
		return libunwind_apply(&unwinder->libunwind, walk, registers);
	if (row->outermost) {
		registers->value[walk->arch->pc] = 0;
		return (struct cfi_result){ .outcome = CFI_APPLIED };
	}

	struct cfi_result result = cfi_apply(row, walk->snapshot, registers);

	if (result.outcome == CFI_UNSUPPORTED && unwinder->engine == UNWIND_AUTO &&
	    libunwind_covers(walk, row))
		return libunwind_apply(&unwinder->libunwind, walk, registers);
	return result;
}

/* A stack grows down, so a caller lies higher unless CFI or a signal leads to another stack. */
static enum step enter_caller(struct walk *walk, const struct registers *caller, bool pc_is_exact,
			      bool may_switch)
{
	uint64_t sp = caller->value[walk->arch->sp];
	bool switches = sp < walk_sp(walk) || (sp == walk_sp(walk) && !walk->pc_is_exact);

	if (switches && (!may_switch || walk->switches == MAX_STACK_SWITCHES))
		return STEP_DECLINED;
	if (!walk_enter(walk, caller, pc_is_exact))
		return STEP_DECLINED;
	walk->switches += switches;
	return STEP_MOVED;
}

/* A signal struck where there is no code.  The frame that holds its context is full of stale addresses. */
static enum step step_over_wild_call(struct walk *walk, struct registers *registers)
{
	uint64_t *value = registers->value;

	walk->unmapped_pc = value[walk->arch->pc];
	if (!walk_word(walk, value[walk->arch->sp], &value[walk->arch->pc]))
		return STEP_LOST;
	value[walk->arch->sp] += walk->arch->word_size;
	if (enter_caller(walk, registers, false, true) != STEP_MOVED)
		return STEP_LOST;
	walk_add_gap(walk);
	return STEP_MOVED;
}

static enum step step_over_signal(struct walk *walk)
{
	uint64_t address = walk_sp(walk) + walk->pc_info->context_offset;
	const unsigned char *context = snapshot_peek(walk->snapshot, address, code_context_size(walk->arch));
	struct registers registers;

	if (!context) {
		walk->missed = address + code_context_size(walk->arch);
		return STEP_LOST;
	}
	if (!code_read_context(walk->arch, context, &registers))
		return STEP_DECLINED;
	if (enter_caller(walk, &registers, true, true) == STEP_MOVED)
		return STEP_MOVED;
	return step_over_wild_call(walk, &registers);
}

static const struct cfi_row *analyzed_row(struct walk *walk)
{
	return pc_cache_analyzed_row(&walk->unwinder->pc_cache, walk->pc_info, walk->arch,
				     walk->snapshot->tid);
}

static enum step step_by_analysis(struct walk *walk)
{
	const struct cfi_row *row = analyzed_row(walk);
	struct registers caller = walk->registers;

	if (!row)
		return STEP_DECLINED;

	struct cfi_result result = cfi_apply(row, walk->snapshot, &caller);

	if (result.outcome == CFI_LACKS_REGISTER)
		return fallback_register(walk, row, (unsigned)result.lacking);
	if (result.outcome == CFI_LACKS_MEMORY)
		walk->missed = result.lacking;
	if (result.outcome != CFI_APPLIED || !fallback_is_believable(walk, &caller))
		return STEP_DECLINED;
	return enter_caller(walk, &caller, false, false);
}

/*
 * Libraries of fibers give the first function a return address that is null or follows no
 * call.  Dead frames are full of such words, and wrong CFI finds them too, so it takes a
 * frame that is certain and CFI that is at a call or that the code bears out.
 */
static bool is_fiber_entry(struct walk *walk, const struct registers *caller)
{
	uint64_t pc = caller->value[walk->arch->pc];
	struct registers analyzed = walk->registers;

	if (walk->validation_depth || (pc && !address_space_find_code(walk->space, pc).image))
		return false;
	return !walk->pc_is_exact ||
	       (analyzed_row(walk) &&
		cfi_apply(analyzed_row(walk), walk->snapshot, &analyzed).outcome == CFI_APPLIED &&
		analyzed.value[walk->arch->sp] == caller->value[walk->arch->sp]);
}

static enum step step_by_cfi(struct walk *walk, const struct cfi_row *row)
{
	struct registers caller = walk->registers;
	struct cfi_result result = step_apply_row(walk, row, &caller);

	if (result.outcome == CFI_LACKS_REGISTER)
		return fallback_register(walk, row, (unsigned)result.lacking);
	/* OpenSSL keeps the old SP in the red zone, of which perf copies nothing. */
	if (result.outcome == CFI_LACKS_MEMORY && walk_sp(walk) - result.lacking - 1 < CODE_RED_ZONE_BYTES)
		return fallback_by_frame_pointer(walk);
	if (result.outcome == CFI_LACKS_MEMORY) {
		walk->missed = result.lacking;
		return STEP_LOST;
	}
	if (result.outcome != CFI_APPLIED)
		return step_by_analysis(walk);
	if (row->outermost)
		return STEP_ROOT;

	/* Handwritten CFI is often wrong between calls. */
	if (walk->pc_is_exact && !fallback_is_believable(walk, &caller) &&
	    step_by_analysis(walk) == STEP_MOVED)
		return STEP_MOVED;
	if (enter_caller(walk, &caller, row->signal, true) == STEP_MOVED)
		return STEP_MOVED;
	return is_fiber_entry(walk, &caller) ? STEP_ROOT : STEP_DECLINED;
}

enum step step_by_rules(struct walk *walk)
{
	struct pc_info *info = walk->pc_info;

	if (info->kind == PC_SIGNAL_RETURN)
		return step_over_signal(walk);
	if (info->kind == PC_FIBER_EXIT)
		return STEP_ROOT;

	enum step step = pc_cache_cfi_row(info) ? step_by_cfi(walk, &info->cfi) : step_by_analysis(walk);

	if (step == STEP_MOVED || step == STEP_ROOT)
		return step;
	/* Where inline assembly begins a thread, the CFI is that of the parent's frame. */
	if (pc_cache_is_start(info) && !(info->has_cfi && walk->pc_is_exact))
		return STEP_ROOT;
	return info->has_cfi ? step : fallback_by_frame_pointer(walk);
}
