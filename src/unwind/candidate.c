/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/candidate.h"

#include "unwind/libunwind.h"

struct cfi_result candidate_apply_row(const struct walk *walk, const struct cfi_row *row,
				      struct registers *registers)
{
	struct unwinder *unwinder = walk->unwinder;

	if (unwinder->engine == UNWIND_LIBUNWIND && libunwind_covers(walk, row))
		return libunwind_apply(unwinder->libunwind, walk, registers);
	if (row->outermost) {
		registers->value[walk->arch->pc] = 0;
		return (struct cfi_result){ .outcome = CFI_APPLIED };
	}

	struct cfi_result result = cfi_apply(row, walk->snapshot, registers);

	if (result.outcome == CFI_UNSUPPORTED && unwinder->engine == UNWIND_AUTO &&
	    libunwind_covers(walk, row))
		return libunwind_apply(unwinder->libunwind, walk, registers);
	return result;
}

enum call_link candidate_link(const struct walk *callee, const struct walk *caller)
{
	if (!callee->pc_info || caller->pc_is_exact)
		return CALL_LINK_POSSIBLE;
	return pc_cache_link(&callee->unwinder->pc_cache, callee->pc_info, caller->pc_info,
			     walk_sp(caller) - walk_sp(callee));
}

static bool enter_candidate(const struct walk *walk, const struct registers *registers, struct walk *caller)
{
	*caller = *walk;
	return registers->value[walk->arch->sp] + walk->pc_is_exact > walk_sp(walk) &&
	       walk_enter(caller, registers, false) && candidate_link(walk, caller) != CALL_LINK_IMPOSSIBLE;
}

bool candidate_is_plausible(const struct walk *walk, const struct registers *caller)
{
	struct walk next;

	return enter_candidate(walk, caller, &next);
}

bool candidate_has_sound_frame_pointer(const struct walk *walk)
{
	struct pc_info *info = walk->pc_info;
	unsigned fp = walk->arch->fp;

	if (!info->has_cfi || info->cfi.cfa.kind != CFI_SUM || info->cfi.cfa.base != fp ||
	    !registers_has(&walk->registers, fp))
		return true;
	pc_cache_analyze_frame(info);

	int64_t distance = (int64_t)(walk->registers.value[fp] - walk_sp(walk));

	return !info->has_fp || info->slack == SYMBOLIC_UNBOUNDED ||
	       (uint64_t)(distance - info->fp_distance) <= info->slack;
}

bool candidate_has_known_size(const struct walk *walk)
{
	struct pc_info *info = walk->pc_info;
	const struct cfi_row *row = info->has_cfi ? &info->cfi : info->analyzed;

	if (row && row->cfa.kind == CFI_SUM && row->cfa.base == walk->arch->sp)
		return true;
	pc_cache_analyze_frame(info);
	return info->has_fp && info->slack != SYMBOLIC_UNBOUNDED;
}

bool candidate_from_guess(const struct walk *walk, const struct register_guess *guess, struct walk *caller)
{
	struct registers registers = walk->registers;

	registers_set(&registers, guess->number, guess->value);
	return candidate_apply_row(walk, guess->row, &registers).outcome == CFI_APPLIED &&
	       enter_candidate(walk, &registers, caller);
}

bool candidate_from_slot(const struct walk *walk, uint64_t slot, struct walk *caller)
{
	struct registers registers = { 0 };
	uint64_t pc;

	if (!snapshot_word(walk->snapshot, slot, &pc) || !address_space_find_code(walk->space, pc).image)
		return false;
	registers_set(&registers, walk->arch->pc, pc);
	registers_set(&registers, walk->arch->sp, slot + walk->arch->word_size);
	return enter_candidate(walk, &registers, caller);
}

static uint64_t caller_sp(const struct walk *walk, uint64_t fp)
{
	uint64_t usual = fp + 2 * (uint64_t)walk->arch->word_size, sp = 0;

	array_each(runtime, &walk->thread->process->runtimes)
		if (!sp && walk->location.image->generated && runtime->ops->caller_sp)
			sp = runtime->ops->caller_sp(walk, fp, usual);
	return sp ?: usual;
}

bool candidate_from_frame_pointer(struct walk *walk, struct walk *caller)
{
	const struct arch *arch = walk->arch;
	uint64_t fp = walk->registers.value[arch->fp], pc, saved;

	if (!registers_has(&walk->registers, arch->fp) || fp < walk_sp(walk) || fp % arch->word_size ||
	    !walk_word(walk, fp, &saved) || !walk_word(walk, fp + arch->word_size, &pc))
		return false;

	struct registers registers = { 0 };

	registers_set(&registers, arch->pc, pc);
	registers_set(&registers, arch->sp, caller_sp(walk, fp));
	registers_set(&registers, arch->fp, saved);
	*caller = *walk;
	if (walk_enter(caller, &registers, false))
		return true;
	/* The chain leads through unknown code, which may be newer than the maps. */
	if (caller->unmapped_pc == pc && saved > fp && walk_has_word(walk, saved) && !walk_has_word(walk, pc))
		walk_set_retry(walk, RETRY_MAPS);
	return false;
}
