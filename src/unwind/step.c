/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The first half of this file searches for a caller that no rule gives.  A stack is full of frames of calls
 * that have returned, so a candidate counts only if its call can lead to the current function, and if it
 * validates: a walk from it reaches a root with no contradiction.  Dead frames can pass both tests: see
 * skip_doubtful.  The second half applies the rules.  The two call each other, to a depth of
 * MAX_VALIDATION_DEPTH.
 */
#include "unwind/step.h"

#include "base/macros.h"
#include "unwind/candidate.h"

enum {
	MAX_STACK_SWITCHES = 16,
	CONVINCING_STEPS = 16, /* good steps that validate a candidate if the snapshot ends */
	MAX_VALIDATION_DEPTH = 3,
	MAX_ANALYSES = 2048,		  /* of machine code, in one walk */
	RIVAL_FRAMES = 3,		  /* how far above a candidate to look for another */
	START_FRAMES = 3,		  /* _start, __libc_start_main and __libc_start_call_main */
	MAX_PROOF_BYTES = 64 << 10,	  /* how far above SP to look for a proven caller */
	MAX_CALLER_FRAME_BYTES = 8 << 10, /* how far above SP to look for a caller's return address */
	VALIDATION_STEP_COST = 8,	  /* in the search budget, where looking at one word costs 1 */
};

/* NOLINTBEGIN(misc-no-recursion) */

static bool spend(struct walk *walk, size_t cost)
{
	size_t *budget = &walk->unwinder->search_budget;

	*budget -= MIN(*budget, cost);
	return *budget && walk->unwinder->pc_cache.analysis_count < MAX_ANALYSES;
}

/*
 * Whether a walk from a candidate reaches a root, or a runtime's code, with no contradiction.  If the
 * snapshot ends first, enough good steps will do.
 */
static bool validate(const struct walk *start)
{
	struct walk walk = *start;

	walk.missed = 0;
	if (++walk.validation_depth > MAX_VALIDATION_DEPTH)
		return false;
	for (size_t steps = 0; !walk_in_runtime(&walk); steps++) {
		struct walk callee = walk;
		enum step step = step_by_rules(&walk);

		if (!spend(&walk, VALIDATION_STEP_COST) || !candidate_has_sound_frame_pointer(&callee))
			return false;
		if (step == STEP_ROOT)
			return true;
		if (step != STEP_MOVED)
			return step == STEP_LOST && steps >= CONVINCING_STEPS;
		if (candidate_link(&callee, &walk) == CALL_LINK_IMPOSSIBLE)
			return false;
	}
	return true;
}

/* A search that ends within its stack's mapping might have succeeded with more memory. */
static void note_end_of_search(struct walk *walk, uint64_t end)
{
	const struct maps *maps = walk->snapshot->maps;

	if (!walk->missed && maps_find(maps, end) == maps_find(maps, walk_sp(walk)))
		walk->missed = end;
}

/* Tries each value of a register from the guess's up, until one gives a caller that validates. */
static bool search_values(struct walk *walk, struct register_guess *guess, uint64_t end, struct walk *caller)
{
	for (; guess->value < end && walk_has_word(walk, guess->value) && spend(walk, 1);
	     guess->value += walk->arch->word_size) {
		if (candidate_from_guess(walk, guess, caller) && validate(caller))
			return true;
	}
	return false;
}

static bool step_unrecorded(struct walk *walk)
{
	walk->validation_depth++;

	bool moved = !walk_in_runtime(walk) && step_by_rules(walk) == STEP_MOVED;

	walk->validation_depth--;
	return moved;
}

/* Whether this is the root, or a frame of the C library between the root and a thread's function. */
static bool starts_thread(struct walk frame)
{
	frame.validation_depth++;
	for (int i = 0; i < START_FRAMES && !walk_in_runtime(&frame); i++) {
		bool in_c_library = frame.location.image->c_library;
		enum step step = step_by_rules(&frame);

		if (step != STEP_MOVED || !in_c_library)
			return step == STEP_ROOT;
	}
	return false;
}

/* Goes on from a caller that need not be the current frame's own, and so records a gap. */
static enum step skip_to(struct walk *walk, struct walk *caller)
{
	caller->retry = walk->retry;
	*walk = *caller;
	walk_add_gap(walk);
	return STEP_MOVED;
}

/* Whether `caller` may have called the walk's current function, or code that leads there, instead. */
static bool may_bypass(const struct walk *walk, const struct walk *callee, const struct walk *caller)
{
	if (callee->pc_is_exact || candidate_link(callee, caller) != CALL_LINK_PROVEN)
		return true;
	return callee->location.image == caller->location.image &&
	       candidate_link(walk, caller) != CALL_LINK_IMPOSSIBLE;
}

/*
 * Moves a valid candidate up to the lowest frame of its chain that is known to be live.  False if the search
 * budget does not last.
 *
 * The root is live.  So is a frame of known size that a live one has provably called, since the return
 * address of that function's latest call lies in just that place.  A call through a pointer proves nothing:
 * it may lead to the current function, whose frame then covers what an earlier call left behind.  The
 * exceptions are a caller whose SP is above `end`, and the C library's one call of a thread's function.
 */
static bool skip_doubtful(struct walk *walk, struct walk *candidate, uint64_t end)
{
	struct walk frame = *candidate, callee = frame;

	while (spend(walk, VALIDATION_STEP_COST) && step_unrecorded(&frame) && walk_sp(&frame) <= end) {
		if (!candidate_has_known_size(&callee) ||
		    (may_bypass(walk, &callee, &frame) && !starts_thread(frame)))
			*candidate = frame;
		callee = frame;
	}
	return spend(walk, 0);
}

/* Whether a second call of the current function has left a valid chain, which does not include the first. */
static bool has_rival(struct walk *walk, struct register_guess guess, const struct walk *first)
{
	struct walk chain = *first, limit = *first, second;

	for (int i = 0; i < RIVAL_FRAMES; i++)
		step_unrecorded(&limit);
	for (guess.value += walk->arch->word_size; search_values(walk, &guess, walk_sp(&limit), &second);
	     guess.value += walk->arch->word_size) {
		while (walk_sp(&chain) < walk_sp(&second) && step_unrecorded(&chain))
			continue;
		if (walk_sp(&chain) != walk_sp(&second) && candidate_link(walk, &second) == CALL_LINK_PROVEN)
			return true;
	}
	return false;
}

/* Takes the first valid guess, unless it may be a dead frame inside the current one. */
static enum step take_guess(struct walk *walk, const struct register_guess *guess, struct walk *first,
			    uint64_t end)
{
	uint64_t first_sp = walk_sp(first);
	bool certain = walk->validation_depth ||
		       (candidate_link(walk, first) == CALL_LINK_PROVEN && !has_rival(walk, *guess, first));

	if (!certain && !skip_doubtful(walk, first, end))
		return STEP_LOST;
	if (walk_sp(first) == first_sp) {
		*walk = *first;
		return STEP_MOVED;
	}
	walk_set_retry(walk, RETRY_REGISTERS);
	return skip_to(walk, first);
}

/* Whether the caller that a guess gives has `outer_pc` for its own return address, and validates. */
static bool leads_to(const struct walk *walk, const struct register_guess *guess, uint64_t outer_pc,
		     struct walk *caller)
{
	if (!guess->value || !candidate_from_guess(walk, guess, caller))
		return false;

	struct walk outer = *caller;

	return step_unrecorded(&outer) && walk_pc(&outer) == outer_pc && validate(&outer);
}

/*
 * For a blocked thread whose return address is only in the link register.  The caller has saved its own
 * return address, and the call before that names the caller.  Dead frames may offer a second answer, and
 * then neither is taken.
 */
static enum step step_without_link_register(struct walk *walk, const struct cfi_row *row)
{
	struct register_guess guess = { row, walk->arch->return_column };
	uint64_t found = 0, pc;
	struct walk caller, first;
	unsigned answers = 0;

	for (uint64_t slot = walk_sp(walk); slot < walk_sp(walk) + MAX_CALLER_FRAME_BYTES &&
					    snapshot_word(walk->snapshot, slot, &pc) && spend(walk, 1);
	     slot += walk->arch->word_size) {
		pc &= ~walk->arch->pointer_auth_bits;
		guess.value = candidate_link_register(walk, pc);
		if (guess.value != found && leads_to(walk, &guess, pc, &caller)) {
			found = guess.value;
			first = caller;
			answers++;
		}
	}
	if (answers != 1) {
		walk_set_retry(walk, RETRY_REGISTERS);
		return STEP_DECLINED;
	}
	*walk = first;
	return STEP_MOVED;
}

/*
 * For a row that needs an unknown register, such as a blocked thread's frame pointer.  The register points
 * into the frame, and the function's prologue bounds its distance from SP.
 */
static enum step step_by_guessing(struct walk *walk, const struct cfi_row *row, unsigned number)
{
	struct pc_info *info = walk->pc_info;
	struct register_guess guess = { row, number, walk_sp(walk) };
	uint64_t last = UINT64_MAX / 2;
	struct walk caller;

	if (number == walk->arch->return_column && arch_has_link_register(walk->arch))
		return walk->pc_is_exact ? step_without_link_register(walk, row) : STEP_DECLINED;
	pc_cache_analyze_frame(info);
	if (number == walk->arch->fp && info->has_fp) {
		guess.value += (uint64_t)info->fp_distance;
		if (!info->slack && candidate_from_guess(walk, &guess, &caller)) {
			*walk = caller;
			return STEP_MOVED;
		}
		if (info->slack != SYMBOLIC_UNBOUNDED)
			last = guess.value + info->slack;
	}
	if (search_values(walk, &guess, last + 1, &caller))
		return take_guess(walk, &guess, &caller, walk_sp(&caller) + (last - guess.value));
	if (guess.value <= last)
		note_end_of_search(walk, guess.value);
	walk_set_retry(walk, RETRY_REGISTERS);
	return STEP_DECLINED;
}

/* Searches the stack below `end` for the return address of a call that provably leads to PC. */
static bool find_proven_caller(struct walk *walk, uint64_t end, struct walk *caller)
{
	end = MIN(end, walk_sp(walk) + MAX_PROOF_BYTES);
	for (uint64_t slot = walk_sp(walk); slot < end && walk_has_word(walk, slot) && spend(walk, 1);
	     slot += walk->arch->word_size) {
		if (candidate_from_slot(walk, slot, caller) &&
		    candidate_link(walk, caller) == CALL_LINK_PROVEN && validate(caller))
			return true;
	}
	return false;
}

/*
 * For code without rules.  A function that keeps no frame pointer leaves its caller's in the register, and
 * following that would skip the caller.  So a proven caller lower on the stack wins.
 */
static enum step step_by_frame_pointer(struct walk *walk)
{
	if (walk->location.image->generated && !registers_has(&walk->registers, walk->arch->fp))
		walk_set_retry(walk, RETRY_REGISTERS);

	struct walk chained, proven;
	bool has_chain = candidate_from_frame_pointer(walk, &chained);
	enum call_link link = has_chain ? candidate_link(walk, &chained) : CALL_LINK_IMPOSSIBLE;

	if (!walk->location.image->generated && link != CALL_LINK_PROVEN) {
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

/*
 * A signal interrupted a PC that is in no code, as after a call through a bad pointer.  The return address
 * should be at SP.  A scan would be misled by the stale addresses in the signal's frame.
 */
static enum step step_over_wild_call(struct walk *walk, struct registers *registers)
{
	struct cfi_row row = cfi_entry_row(walk->arch);

	walk->unmapped_pc = registers->value[walk->arch->pc];

	struct cfi_result result = cfi_apply(&row, walk->snapshot, registers);

	if (result.outcome == CFI_LACKS_MEMORY)
		walk->missed = result.lacking;
	if (result.outcome != CFI_APPLIED || enter_caller(walk, registers, false, true) != STEP_MOVED)
		return STEP_LOST;
	walk_add_gap(walk);
	return STEP_MOVED;
}

static enum step step_over_signal(struct walk *walk)
{
	uint64_t address = walk_sp(walk) + walk->pc_info->context_offset;
	const unsigned char *context =
		snapshot_peek(walk->snapshot, address, walk->arch->signal_context_bytes);
	struct registers registers;

	if (!context) {
		walk->missed = address + walk->arch->signal_context_bytes;
		return STEP_LOST;
	}
	if (!walk->arch->read_signal_context(context, &registers))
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
		return step_by_guessing(walk, row, (unsigned)result.lacking);
	if (result.outcome == CFI_LACKS_MEMORY)
		walk->missed = result.lacking;
	if (result.outcome != CFI_APPLIED || !candidate_is_plausible(walk, &caller))
		return STEP_DECLINED;
	return enter_caller(walk, &caller, false, false);
}

/*
 * Whether the current frame is the root of a fiber, whose return address is null or follows no call.  Dead
 * frames and wrong CFI yield such words too.  So the frame must be no guess, and its CFI must be for a call
 * or agree with an analysis of the code.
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
	struct cfi_result result = candidate_apply_row(walk, row, &caller);

	if (result.outcome == CFI_LACKS_REGISTER)
		return step_by_guessing(walk, row, (unsigned)result.lacking);
	if (result.outcome == CFI_LACKS_MEMORY) {
		walk->missed = result.lacking;
		/* OpenSSL keeps the old SP in the red zone, of which perf copies nothing. */
		if (walk_sp(walk) - result.lacking - 1 < walk->arch->red_zone_bytes)
			return step_by_frame_pointer(walk);
		return STEP_LOST;
	}
	if (result.outcome != CFI_APPLIED)
		return step_by_analysis(walk);
	if (row->outermost)
		return STEP_ROOT;

	/* Handwritten CFI is often wrong between calls. */
	if (walk->pc_is_exact && !candidate_is_plausible(walk, &caller) &&
	    step_by_analysis(walk) == STEP_MOVED)
		return STEP_MOVED;
	if (enter_caller(walk, &caller, row->signal, true) == STEP_MOVED)
		return STEP_MOVED;
	return is_fiber_entry(walk, &caller) ? STEP_ROOT : STEP_DECLINED;
}

/* Whether the code shows the return address not to be on the stack, where any other would be a caller's. */
static bool returns_by_register(const struct walk *walk)
{
	const struct cfi_row *row = walk->pc_info->analyzed;

	return arch_has_link_register(walk->arch) && row && row->rules[0].kind == CFI_SUM;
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
	/* Where inline assembly starts a thread, the CFI describes the parent thread's frame. */
	if (pc_cache_is_start(info) && !(info->has_cfi && walk->pc_is_exact))
		return STEP_ROOT;
	return info->has_cfi || returns_by_register(walk) ? step : step_by_frame_pointer(walk);
}

/* NOLINTEND(misc-no-recursion) */

/* A frame whose return address is in the link register holds only the return addresses of dead frames. */
static uint64_t first_slot(const struct walk *walk)
{
	const struct pc_info *info = walk->pc_info;
	const struct cfi_row *row = !info ? NULL : info->has_cfi ? &info->cfi : info->analyzed;

	if (!arch_has_link_register(walk->arch) || !row || row->rules[0].kind != CFI_SUM ||
	    row->cfa.kind != CFI_SUM || row->cfa.base != walk->arch->sp || row->cfa.offset < 0)
		return walk_sp(walk);
	return walk_sp(walk) + (uint64_t)row->cfa.offset;
}

/*
 * With a link register a return address has no fixed place below its frame, so those of the frame's earlier
 * calls can survive too.  If one does, its latest call is unknown, and the candidate moves up a frame.
 */
static bool skip_ambiguous(struct walk *walk, uint64_t slot, struct walk *candidate)
{
	struct walk other;

	for (slot += walk->arch->word_size;
	     slot < walk_sp(candidate) && walk_has_word(walk, slot) && spend(walk, 1);
	     slot += walk->arch->word_size)
		if (candidate_from_slot(walk, slot, &other) && walk_sp(&other) == walk_sp(candidate) &&
		    walk_pc(&other) != walk_pc(candidate))
			return step_unrecorded(candidate);
	return true;
}

/* Frames are missing in between, so a candidate's call is not checked against the current function. */
enum step step_by_scan(struct walk *walk)
{
	struct walk unlinked = *walk, caller;
	uint64_t slot = first_slot(walk);

	unlinked.pc_info = NULL;
	for (; walk_has_word(walk, slot) && spend(walk, 1); slot += walk->arch->word_size) {
		if (candidate_from_slot(&unlinked, slot, &caller) && !walk_in_runtime(&caller) &&
		    caller.location.image->arch && validate(&caller) &&
		    skip_ambiguous(&unlinked, slot, &caller))
			return skip_doubtful(walk, &caller, UINT64_MAX) ? skip_to(walk, &caller) : STEP_LOST;
	}
	note_end_of_search(walk, slot);
	return STEP_LOST;
}
