/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/recover.h"

#include "base/macros.h"
#include "unwind/step.h"

enum { CONVINCING_STEPS = 16, MAX_TRIAL_DEPTH = 3, MAX_PROOF_BYTES = 64 << 10, TRIAL_STEP_COST = 8 };

static bool spend(struct walk *walk, size_t cost)
{
	size_t *budget = &walk->unwinder->search_budget;

	*budget -= MIN(*budget, cost);
	return *budget;
}

static enum site_link link_between(const struct walk *callee, const struct walk *caller)
{
	if (!callee->site || caller->interrupted)
		return SITE_LINK_POSSIBLE;
	return sites_link(&callee->unwinder->sites, callee->site, caller->site, walk_sp(caller) - walk_sp(callee));
}

/* Any pointer to a function would pass for a fiber's exit. */
static bool enter_candidate(const struct walk *walk, const struct registers *registers, struct walk *caller)
{
	*caller = *walk;
	return registers->value[walk->arch->sp] > walk_sp(walk) && walk_enter(caller, registers, false) &&
	       caller->site->kind != SITE_FIBER_EXIT && link_between(walk, caller) != SITE_LINK_IMPOSSIBLE;
}

bool recover_is_believable(const struct walk *walk, const struct registers *caller)
{
	struct walk next = *walk;

	return walk_enter(&next, caller, false) && next.site->kind != SITE_FIBER_EXIT &&
	       link_between(walk, &next) != SITE_LINK_IMPOSSIBLE;
}

static bool has_sound_frame_pointer(const struct walk *walk)
{
	struct site *site = walk->site;
	unsigned fp = walk->arch->fp;

	if (site->rules != SITE_RULES_CFI || site->row.cfa.kind != CFI_SUM || site->row.cfa.base != fp ||
	    !registers_has(&walk->registers, fp))
		return true;
	site_seek_frame(site);

	int64_t distance = (int64_t)(walk->registers.value[fp] - walk_sp(walk));

	return !site->has_fp || !site->fixed || distance == site->fp_distance;
}

/* A stack that goes on past the snapshot's end can only be judged by its length. */
static bool passes_trial(const struct walk *start)
{
	struct walk walk = *start;

	walk.missed = 0;
	if (++walk.trial_depth > MAX_TRIAL_DEPTH)
		return false;
	for (size_t steps = 0; !walk_in_go(&walk); steps++) {
		struct walk callee = walk;
		enum step step = step_by_rules(&walk);

		if (!spend(&walk, TRIAL_STEP_COST) || !has_sound_frame_pointer(&callee))
			return false;
		if (step == STEP_ROOT)
			return callee.site->kind != SITE_FIBER_EXIT || steps > 0;
		if (step != STEP_MOVED)
			return step == STEP_LOST && steps >= CONVINCING_STEPS;
		if (link_between(&callee, &walk) == SITE_LINK_IMPOSSIBLE)
			return false;
	}
	return true;
}

static bool try_value(const struct walk *walk, unsigned number, uint64_t value, struct walk *caller)
{
	struct registers registers = walk->registers;

	registers_set(&registers, number, value);
	*caller = *walk;
	return step_apply_rules(walk, &registers).outcome == CFI_APPLIED &&
	       registers.value[walk->arch->sp] > walk_sp(walk) && walk_enter(caller, &registers, false) &&
	       link_between(walk, caller) != SITE_LINK_IMPOSSIBLE;
}

/*
 * Between them, indirect calls prove nothing: a function that was called from the same
 * place may have left its frame in this one's alloca.  Then the next frame up, which is
 * real in both cases, could also be the caller.  A root calls only once.
 */
static void skip_if_doubtful(const struct walk *walk, struct walk *caller)
{
	struct walk next = *caller;

	if (link_between(walk, caller) == SITE_LINK_PROVEN || walk_in_go(caller) || walk->trial_depth)
		return;
	next.trial_depth++;
	if (step_by_rules(&next) != STEP_MOVED || next.interrupted || walk_in_go(&next) ||
	    link_between(caller, &next) == SITE_LINK_PROVEN || link_between(walk, &next) == SITE_LINK_IMPOSSIBLE)
		return;

	struct walk beyond = next;

	if (step_by_rules(&beyond) == STEP_ROOT)
		return;
	next.trial_depth--;
	*caller = next;
	walk_add_gap(caller);
	walk_wish(caller, UNWIND_WANTS_REGISTERS);
}

static bool is_in_snapshot(const struct walk *walk, uint64_t address)
{
	return snapshot_peek(walk->snapshot, address, walk->arch->word_size);
}

/* A register that the rules build on points into the frame.  The prologue says where, or at least how far up. */
enum step recover_register(struct walk *walk, unsigned number)
{
	struct site *site = walk->site;
	uint64_t value = walk_sp(walk);
	struct walk caller;

	site_seek_frame(site);
	if (number == walk->arch->fp && site->has_fp) {
		value += (uint64_t)site->fp_distance;
		if (site->fixed && try_value(walk, number, value, &caller)) {
			*walk = caller;
			return STEP_MOVED;
		}
	}
	for (; is_in_snapshot(walk, value) && spend(walk, 1); value += walk->arch->word_size) {
		if (try_value(walk, number, value, &caller) && caller.site->kind != SITE_FIBER_EXIT &&
		    passes_trial(&caller)) {
			skip_if_doubtful(walk, &caller);
			*walk = caller;
			return STEP_MOVED;
		}
	}
	walk->missed = value;
	walk_wish(walk, UNWIND_WANTS_REGISTERS);
	return STEP_DECLINED;
}

/* The caller, if a return address lies in the slot. */
static bool try_slot(const struct walk *walk, uint64_t slot, struct walk *caller)
{
	struct registers registers = { 0 };
	uint64_t pc;

	if (!snapshot_word(walk->snapshot, slot, &pc) || !space_find_code(walk->space, pc).image)
		return false;
	registers_set(&registers, walk->arch->pc, pc);
	registers_set(&registers, walk->arch->sp, slot + walk->arch->word_size);
	return enter_candidate(walk, &registers, caller);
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
	registers_set(&registers, arch->sp, fp + 2 * (uint64_t)arch->word_size);
	registers_set(&registers, arch->fp, saved);
	*caller = *walk;
	return walk_enter(caller, &registers, false) && caller->site->kind != SITE_FIBER_EXIT;
}

/* A call below `end` from which the code leads to PC. */
static bool find_proven_caller(struct walk *walk, uint64_t end, struct walk *caller)
{
	end = MIN(end, walk_sp(walk) + MAX_PROOF_BYTES);
	for (uint64_t slot = walk_sp(walk); slot < end && is_in_snapshot(walk, slot) && spend(walk, 1);
	     slot += walk->arch->word_size) {
		if (try_slot(walk, slot, caller) && link_between(walk, caller) == SITE_LINK_PROVEN &&
		    passes_trial(caller))
			return true;
	}
	return false;
}

/* A function that keeps no frame pointer leaves its caller's in the register, and the caller would be skipped. */
enum step recover_by_frame_pointer(struct walk *walk)
{
	struct walk chained, proven;
	bool has_chain = try_frame_pointer(walk, &chained);
	enum site_link link = has_chain ? link_between(walk, &chained) : SITE_LINK_IMPOSSIBLE;

	if (!walk->place.image->jit && link != SITE_LINK_PROVEN) {
		if (find_proven_caller(walk, has_chain ? walk_sp(&chained) : UINT64_MAX, &proven)) {
			*walk = proven;
			return STEP_MOVED;
		}
		has_chain = has_chain && (walk->chain_tried || walk->trial_depth || passes_trial(&chained));
		chained.chain_tried = true;
	}
	if (!has_chain || (link == SITE_LINK_IMPOSSIBLE && walk->trial_depth))
		return STEP_DECLINED;
	*walk = chained;
	if (link == SITE_LINK_IMPOSSIBLE)
		walk_add_gap(walk);
	return STEP_MOVED;
}

/* Past a gap, a candidate's call says nothing of the current frame. */
enum step recover_by_scan(struct walk *walk)
{
	struct walk unlinked = *walk, caller;
	uint64_t slot = walk_sp(walk);

	unlinked.site = NULL;
	for (; is_in_snapshot(walk, slot) && spend(walk, 1); slot += walk->arch->word_size) {
		if (!try_slot(&unlinked, slot, &caller) || walk_in_go(&caller) || !caller.place.image->arch ||
		    !passes_trial(&caller))
			continue;
		caller.wish = walk->wish;
		*walk = caller;
		walk_add_gap(walk);
		return STEP_MOVED;
	}
	walk->missed = walk->missed ?: slot;
	return STEP_LOST;
}
