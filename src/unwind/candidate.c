/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/candidate.h"

#include "symbols/plt.h"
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

/*
 * With a link register, a function may keep its caller's frame pointer and its return address anywhere in
 * its frame.  So the caller's SP does not follow from their place, but from that frame pointer, if the caller
 * keeps one.  Until then, the caller's SP is only the lowest that it can be.
 */
static bool settle_sp(struct walk *caller)
{
	const struct arch *arch = caller->arch;
	struct pc_info *info = caller->pc_info;

	if (!arch_has_link_register(arch) || !caller->location.image->arch || walk_in_runtime(caller))
		return true;
	/* A handler's frame record points to one that the kernel made, far above the signal's context. */
	if (info->kind == PC_SIGNAL_RETURN || info->kind == PC_FIBER_EXIT)
		return false;

	const struct cfi_row *row = pc_cache_cfi_row(info);
	uint64_t fp = caller->registers.value[arch->fp];
	int32_t distance;

	if (row && row->outermost)
		return true;
	if (fp < walk_sp(caller) || !pc_cache_fp_distance(info, &distance))
		return false;
	if (info->slack)
		return true;
	if (fp - (uint64_t)distance < walk_sp(caller))
		return false;
	caller->registers.value[arch->sp] = fp - (uint64_t)distance;
	return true;
}

bool candidate_from_slot(const struct walk *walk, uint64_t slot, struct walk *caller)
{
	const struct arch *arch = walk->arch;
	uint64_t pc, fp;

	if (!snapshot_word(walk->snapshot, slot, &pc) ||
	    !address_space_find_code(walk->space, pc & ~arch->pointer_auth_bits).image)
		return false;

	struct registers registers = { 0 };

	registers_set(&registers, arch->pc, pc & ~arch->pointer_auth_bits);
	registers_set(&registers, arch->sp, slot + arch->word_size);
	if (arch_has_link_register(arch)) {
		if (!snapshot_word(walk->snapshot, slot - arch->word_size, &fp))
			return false;
		registers_set(&registers, arch->fp, fp);
	}
	return enter_candidate(walk, &registers, caller) && settle_sp(caller);
}

static const struct pc_cache_entry *find_pc(const struct walk *walk, uint64_t pc, bool pc_is_exact)
{
	return pc_cache_find(&walk->unwinder->pc_cache, walk->space, walk->generation, pc, pc_is_exact);
}

/* The function that the direct call before a return address calls, perhaps through the PLT; or 0. */
static uint64_t function_called(const struct walk *walk, uint64_t pc)
{
	if (!address_space_find_code(walk->space, pc).image)
		return 0;

	struct pc_cache_entry outer = *find_pc(walk, pc, false);

	if (!outer.info || outer.info->kind != PC_AFTER_DIRECT_CALL)
		return 0;

	uint64_t slot = plt_find_slot(outer.info->image, outer.info->call_target), function = 0;

	if (!slot)
		return outer.info->call_target + outer.bias;
	return late_read(&walk->unwinder->reader, slot + outer.bias, &function, walk->arch->word_size) ?
		       function :
		       0;
}

uint64_t candidate_link_register(const struct walk *walk, uint64_t outer_pc)
{
	uint64_t function = function_called(walk, outer_pc);
	struct pc_cache_entry entry =
		function ? *find_pc(walk, function, true) : (struct pc_cache_entry){ 0 };
	uint64_t address =
		entry.info ? pc_cache_only_call(&walk->unwinder->pc_cache, walk->pc_info, entry.info) : 0;

	return address ? address + entry.bias : 0;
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

	pc &= ~arch->pointer_auth_bits;
	registers_set(&registers, arch->pc, pc);
	registers_set(&registers, arch->sp, caller_sp(walk, fp));
	registers_set(&registers, arch->fp, saved);
	*caller = *walk;
	if (walk_enter(caller, &registers, false))
		return settle_sp(caller);
	/* The chain leads through unknown code, which may be newer than the maps. */
	if (caller->unmapped_pc == pc && saved > fp && walk_has_word(walk, saved) && !walk_has_word(walk, pc))
		walk_set_retry(walk, RETRY_MAPS);
	return false;
}
