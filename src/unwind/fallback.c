/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/fallback.h"

#include "base/macros.h"
#include "unwind/step.h"

enum {
	CONVINCING_STEPS = 16,
	MAX_VALIDATION_DEPTH = 3,
	MAX_ANALYSES = 2048,
	AMBIGUITY_FRAMES = 3,
	MAX_PROOF_BYTES = 64 << 10,
	MAX_EXTENSION_BYTES = 4096,
	VALIDATION_STEP_COST = 8
};

/* A value to try for a register that a row needs. */
struct register_guess {
	const struct cfi_row *row;
	unsigned number;
	uint64_t value;
};

static bool spend(struct walk *walk, size_t cost)
{
	size_t *budget = &walk->unwinder->search_budget;

	*budget -= MIN(*budget, cost);
	return *budget && walk->unwinder->pc_cache.analysis_count < MAX_ANALYSES;
}

static enum call_link link_between(const struct walk *callee, const struct walk *caller)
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
	       walk_enter(caller, registers, false) && link_between(walk, caller) != CALL_LINK_IMPOSSIBLE;
}

bool fallback_is_believable(const struct walk *walk, const struct registers *caller)
{
	struct walk next;

	return enter_candidate(walk, caller, &next);
}

static bool has_sound_frame_pointer(const struct walk *walk)
{
	struct pc_info *info = walk->pc_info;
	unsigned fp = walk->arch->fp;

	if (!info->has_cfi || info->cfi.cfa.kind != CFI_SUM || info->cfi.cfa.base != fp ||
	    !registers_has(&walk->registers, fp))
		return true;
	pc_cache_analyze_frame(info);

	int64_t distance = (int64_t)(walk->registers.value[fp] - walk_sp(walk));

	return !info->has_fp || !info->fixed || distance == info->fp_distance;
}

/* A stack that goes on past the snapshot's end can only be judged by its length. */
static bool validate(const struct walk *start)
{
	struct walk walk = *start;

	walk.missed = 0;
	if (++walk.validation_depth > MAX_VALIDATION_DEPTH)
		return false;
	for (size_t steps = 0; !walk_in_go(&walk); steps++) {
		struct walk callee = walk;
		enum step step = step_by_rules(&walk);

		if (!spend(&walk, VALIDATION_STEP_COST) || !has_sound_frame_pointer(&callee))
			return false;
		if (step == STEP_ROOT)
			return true;
		if (step != STEP_MOVED)
			return step == STEP_LOST && steps >= CONVINCING_STEPS;
		if (link_between(&callee, &walk) == CALL_LINK_IMPOSSIBLE)
			return false;
	}
	return true;
}

static bool try_guess(const struct walk *walk, const struct register_guess *guess, struct walk *caller)
{
	struct registers registers = walk->registers;

	registers_set(&registers, guess->number, guess->value);
	return step_apply_row(walk, guess->row, &registers).outcome == CFI_APPLIED &&
	       enter_candidate(walk, &registers, caller);
}

static bool is_in_snapshot(const struct walk *walk, uint64_t address)
{
	return snapshot_peek(walk->snapshot, address, walk->arch->word_size);
}

/* Tries each value of a register from the guess's up, until one gives a caller that passes its trial. */
static bool search_values(struct walk *walk, struct register_guess *guess, uint64_t end, struct walk *caller)
{
	for (; guess->value < end && is_in_snapshot(walk, guess->value) && spend(walk, 1);
	     guess->value += walk->arch->word_size) {
		if (try_guess(walk, guess, caller) && validate(caller))
			return true;
	}
	return false;
}

static bool step_unrecorded(struct walk *walk)
{
	walk->validation_depth++;

	bool moved = !walk_in_go(walk) && step_by_rules(walk) == STEP_MOVED;

	walk->validation_depth--;
	return moved;
}

/* Advances a walk to the first frame that it has in common with another. */
static bool advance_to_common_frame(struct walk *walk, struct walk other)
{
	while (walk_sp(walk) != walk_sp(&other)) {
		if (!step_unrecorded(walk_sp(walk) < walk_sp(&other) ? walk : &other) ||
		    !spend(walk, VALIDATION_STEP_COST))
			return false;
	}
	return true;
}

/*
 * Whether a second candidate puts the first in doubt.  The first one's own callers do
 * not, unless indirect calls make the nearest of them fit the current function just as
 * well: it may have called something else before, whose frame lies in this one's alloca.
 * A root, though, calls only once.
 */
static bool is_ambiguous(const struct walk *walk, const struct walk *first, const struct walk *second)
{
	struct walk chain = *first, beyond = *second;
	bool first_is_proven = link_between(walk, first) == CALL_LINK_PROVEN;
	unsigned steps = 0;

	while (walk_sp(&chain) < walk_sp(second) && step_unrecorded(&chain))
		steps++;
	if (walk_sp(&chain) != walk_sp(second))
		return !first_is_proven || link_between(walk, second) == CALL_LINK_PROVEN;
	return steps == 1 && !first_is_proven && link_between(first, second) != CALL_LINK_PROVEN &&
	       step_unrecorded(&beyond);
}

/* Where the stack can be read in several ways, goes on from the first frame on which they agree. */
static enum step resolve_ambiguity(struct walk *walk, struct register_guess guess, const struct walk *first)
{
	struct walk agreed = *first, limit = *first, second;

	for (int i = 0; i < AMBIGUITY_FRAMES; i++)
		step_unrecorded(&limit);
	for (guess.value += walk->arch->word_size;
	     !walk->validation_depth && search_values(walk, &guess, walk_sp(&limit), &second);
	     guess.value += walk->arch->word_size) {
		if (is_ambiguous(walk, first, &second) && !advance_to_common_frame(&agreed, second))
			return STEP_DECLINED;
	}
	*walk = agreed;
	if (walk_sp(walk) != walk_sp(first)) {
		walk_add_gap(walk);
		walk_set_retry(walk, RETRY_REGISTERS);
	}
	return STEP_MOVED;
}

/* A register that the rules build on points into the frame.  The prologue says at least how far up. */
enum step fallback_register(struct walk *walk, const struct cfi_row *row, unsigned number)
{
	struct pc_info *info = walk->pc_info;
	struct register_guess guess = { row, number, walk_sp(walk) };
	struct walk caller;

	pc_cache_analyze_frame(info);
	if (number == walk->arch->fp && info->has_fp) {
		guess.value += (uint64_t)info->fp_distance;
		if (info->fixed && try_guess(walk, &guess, &caller)) {
			*walk = caller;
			return STEP_MOVED;
		}
	}
	if (!search_values(walk, &guess, UINT64_MAX, &caller))
		walk->missed = guess.value;
	else if (resolve_ambiguity(walk, guess, &caller) == STEP_MOVED)
		return STEP_MOVED;
	walk_set_retry(walk, RETRY_REGISTERS);
	return STEP_DECLINED;
}

/* The caller, if a return address lies in the slot. */
static bool try_slot(const struct walk *walk, uint64_t slot, struct walk *caller)
{
	struct registers registers = { 0 };
	uint64_t pc;

	if (!snapshot_word(walk->snapshot, slot, &pc) || !address_space_find_code(walk->space, pc).image)
		return false;
	registers_set(&registers, walk->arch->pc, pc);
	registers_set(&registers, walk->arch->sp, slot + walk->arch->word_size);
	return enter_candidate(walk, &registers, caller);
}

/* HotSpot's interpreter lengthens its caller's frame, and notes where that ended just below its own FP. */
static uint64_t caller_sp(const struct walk *walk, uint64_t fp)
{
	uint64_t usual = fp + 2 * (uint64_t)walk->arch->word_size, noted;

	if (walk->location.image->jit && snapshot_word(walk->snapshot, fp - walk->arch->word_size, &noted) &&
	    noted - usual < MAX_EXTENSION_BYTES && noted % walk->arch->word_size == 0)
		return noted;
	return usual;
}

/* The caller, if the frame pointer points at the caller's, and a return address follows. */
static bool try_frame_pointer(struct walk *walk, struct walk *caller)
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
	/* A chain that goes on through no known code: a runtime has mapped some more. */
	if (caller->unmapped_pc == pc && saved > fp && is_in_snapshot(walk, saved) &&
	    !is_in_snapshot(walk, pc))
		walk_set_retry(walk, RETRY_MAPS);
	return false;
}

/* A call below `end` from which the code leads to PC. */
static bool find_proven_caller(struct walk *walk, uint64_t end, struct walk *caller)
{
	end = MIN(end, walk_sp(walk) + MAX_PROOF_BYTES);
	for (uint64_t slot = walk_sp(walk); slot < end && is_in_snapshot(walk, slot) && spend(walk, 1);
	     slot += walk->arch->word_size) {
		if (try_slot(walk, slot, caller) && link_between(walk, caller) == CALL_LINK_PROVEN &&
		    validate(caller))
			return true;
	}
	return false;
}

/*
 * Generated code that blocks in a function which never saved the frame pointer.  Nothing
 * proves that the lowest chain on the stack begins with this very frame, hence the gap.
 */
static enum step join_chain(struct walk *walk)
{
	struct walk guess = *walk, caller;

	walk_set_retry(walk, RETRY_REGISTERS);
	for (uint64_t fp = walk_sp(walk); is_in_snapshot(walk, fp) && spend(walk, 1);
	     fp += walk->arch->word_size) {
		registers_set(&guess.registers, walk->arch->fp, fp);
		if (!try_frame_pointer(&guess, &caller) || !validate(&caller))
			continue;
		caller.retry = walk->retry;
		*walk = caller;
		walk_add_gap(walk);
		return STEP_MOVED;
	}
	return STEP_DECLINED;
}

/* A function that keeps no frame pointer leaves its caller's in the register, which would skip the caller. */
enum step fallback_by_frame_pointer(struct walk *walk)
{
	if (walk->location.image->jit && !walk->validation_depth &&
	    !registers_has(&walk->registers, walk->arch->fp))
		return join_chain(walk);

	struct walk chained, proven;
	bool has_chain = try_frame_pointer(walk, &chained);
	enum call_link link = has_chain ? link_between(walk, &chained) : CALL_LINK_IMPOSSIBLE;

	if (!walk->location.image->jit && link != CALL_LINK_PROVEN) {
		if (find_proven_caller(walk, has_chain ? walk_sp(&chained) : UINT64_MAX, &proven)) {
			*walk = proven;
			return STEP_MOVED;
		}
		has_chain = has_chain &&
			    (walk->fp_chain_validated || walk->validation_depth || validate(&chained));
		chained.fp_chain_validated = true;
	}
	if (!has_chain || (link == CALL_LINK_IMPOSSIBLE && walk->validation_depth))
		return STEP_DECLINED;
	*walk = chained;
	if (link == CALL_LINK_IMPOSSIBLE)
		walk_add_gap(walk);
	return STEP_MOVED;
}

/* Past a gap, a candidate's call says nothing of the current frame. */
enum step fallback_by_scan(struct walk *walk)
{
	struct walk unlinked = *walk, caller;
	uint64_t slot = walk_sp(walk);

	unlinked.pc_info = NULL;
	for (; is_in_snapshot(walk, slot) && spend(walk, 1); slot += walk->arch->word_size) {
		if (!try_slot(&unlinked, slot, &caller) || walk_in_go(&caller) ||
		    !caller.location.image->arch || !validate(&caller))
			continue;
		caller.retry = walk->retry;
		*walk = caller;
		walk_add_gap(walk);
		return STEP_MOVED;
	}
	walk->missed = walk->missed ?: slot;
	return STEP_LOST;
}
