/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/insn_analysis.h"

#include "base/table.h"

enum { MAX_INSTRUCTIONS = 16384, MAX_START_DISTANCE = 4096, MAX_STARTS = 8, MAX_SP_OFFSET = 1 << 30 };
enum { FUNCTION_ALIGNMENT = 16 }; /* where compilers start most functions */

/* A value as an offset from what SP or FP held where the analysis began. */
struct symbolic {
	enum { BASE_UNKNOWN, BASE_SP, BASE_FP } base;
	bool loaded; /* the value is the word stored at base + offset */
	int64_t offset;
};

/* What is known at one address on one path through the code. */
struct path_state {
	uint64_t address;
	struct symbolic sp, fp;
	struct symbolic fp_slot; /* where FP's first value is saved */
	bool sp_drifted;	 /* the real SP is below `sp`, by an unknown amount */
	bool called;		 /* the path has passed a call */
	int64_t sp_at_call;	 /* `sp.offset` at the last call */
};

struct visited_insn {
	uint64_t address;
	int64_t sp_offset;
};

struct path_search {
	const struct insn_analysis_function *function;
	uint64_t goal; /* the address to reach, or 0 for a return */
	bool confined; /* explore all of the function, and follow no jump out of it */

	ARRAY(struct path_state) queue;
	struct table visits;
	size_t budget; /* instructions left */

	bool arrived;
	struct path_state arrival; /* the first state that reached the goal */
	bool escaped;		   /* some path could not be followed */
	bool varies;		   /* SP is not the same on all paths to some address */
};

static struct symbolic plus(struct symbolic value, int64_t amount)
{
	if (value.loaded || llabs(value.offset + amount) > MAX_SP_OFFSET)
		return (struct symbolic){ .base = BASE_UNKNOWN };
	return (struct symbolic){ .base = value.base, .offset = value.offset + amount };
}

static bool same(struct symbolic a, struct symbolic b)
{
	return a.base != BASE_UNKNOWN && a.base == b.base && a.loaded == b.loaded && a.offset == b.offset;
}

static bool holds_first_fp(const struct path_state *state)
{
	return same(state->fp, (struct symbolic){ .base = BASE_FP });
}

static struct symbolic above_sp(const struct path_state *state, int64_t amount)
{
	return state->sp_drifted ? (struct symbolic){ .base = BASE_UNKNOWN } : plus(state->sp, amount);
}

static void save_fp(struct path_state *state, int64_t offset)
{
	if (holds_first_fp(state) && state->fp_slot.base == BASE_UNKNOWN)
		state->fp_slot = above_sp(state, offset);
}

static void load_fp(struct path_state *state, int64_t offset)
{
	state->fp = above_sp(state, offset);
	if (same(state->fp, state->fp_slot)) {
		state->fp = (struct symbolic){ .base = BASE_FP };
		state->fp_slot.base = BASE_UNKNOWN;
	} else {
		state->fp.loaded = true;
	}
}

static void sp_from_fp(struct path_state *state, int64_t amount)
{
	state->sp = plus(state->fp, amount);
	state->sp_drifted = false;
}

static void pop_fp(struct path_state *state, int64_t amount)
{
	load_fp(state, 0);
	state->sp = plus(state->sp, amount);
}

static void affect_frame(struct path_state *state, const struct instruction *instruction)
{
	switch (instruction->kind) {
	case INSTRUCTION_MOVE_SP:
		state->sp = plus(state->sp, instruction->amount);
		break;
	case INSTRUCTION_LOSE_SP:
		state->sp_drifted = true;
		break;
	case INSTRUCTION_SP_FROM_FP:
		sp_from_fp(state, instruction->amount);
		break;
	case INSTRUCTION_FP_FROM_SP:
		state->fp = above_sp(state, instruction->amount);
		break;
	case INSTRUCTION_PUSH_FP:
		state->sp = plus(state->sp, instruction->amount);
		save_fp(state, 0);
		break;
	case INSTRUCTION_SAVE_FP:
		save_fp(state, instruction->amount);
		break;
	case INSTRUCTION_LOAD_FP:
		load_fp(state, instruction->amount);
		break;
	case INSTRUCTION_LEAVE:
		sp_from_fp(state, 0);
		pop_fp(state, instruction->amount);
		break;
	case INSTRUCTION_POP_FP:
		pop_fp(state, instruction->amount);
		break;
	default:
		break;
	}
}

static void arrive(struct path_search *search, const struct path_state *state)
{
	if (!search->arrived)
		search->arrival = *state;
	search->arrived = true;
}

/*
 * Whether a return belongs to the function under analysis.  After a call that never returns, a path
 * runs on into the next function.  SP at that function's return is then no higher than at the call.
 */
static bool is_true_return(const struct path_state *state)
{
	if (state->sp_drifted || state->sp.base == BASE_UNKNOWN)
		return false;
	return state->sp.base == BASE_FP ||
	       (state->sp.offset >= 0 && (!state->called || state->sp.offset > state->sp_at_call));
}

static void enqueue(struct path_search *search, struct path_state state, uint64_t address)
{
	const struct insn_analysis_function *function = search->function;

	state.address = address;
	if (!search->confined || (address >= function->start && address < function->end))
		array_push(&search->queue, state);
}

static void leave_function(struct path_search *search, const struct path_state *state,
			   enum instruction_kind kind)
{
	if (kind != INSTRUCTION_JUMP_INDIRECT && !search->goal && is_true_return(state))
		arrive(search, state);

	/* An indirect jump from within a frame is a switch, and stays in the function. */
	if (kind != INSTRUCTION_RETURN && (!state->sp.offset || !search->function->end))
		search->escaped = true;
}

/* Queues any jump's target, and returns whether the path goes on to the next instruction. */
static bool affect_flow(struct path_search *search, struct path_state *state,
			const struct instruction *instruction)
{
	switch (instruction->kind) {
	case INSTRUCTION_CALL:
	case INSTRUCTION_CALL_INDIRECT:
		state->called = true;
		state->sp_at_call = state->sp.offset;
		return true;
	case INSTRUCTION_BRANCH:
	case INSTRUCTION_JUMP:
		enqueue(search, *state, instruction->target);
		return instruction->kind == INSTRUCTION_BRANCH;
	case INSTRUCTION_JUMP_INDIRECT:
	case INSTRUCTION_JUMP_SLOT:
	case INSTRUCTION_RETURN:
		leave_function(search, state, instruction->kind);
		return false;
	default:
		return instruction->kind != INSTRUCTION_TRAP;
	}
}

static bool is_first_visit(struct path_search *search, const struct path_state *state)
{
	bool added;
	struct visited_insn *visit = table_put(&search->visits, &state->address, &added);

	if (added)
		visit->sp_offset = state->sp.offset;
	search->varies |= state->sp_drifted || visit->sp_offset != state->sp.offset;
	return added;
}

static void follow(struct path_search *search, struct path_state state)
{
	const struct insn_analysis_function *function = search->function;
	struct instruction instruction;

	while (is_first_visit(search, &state)) {
		if (state.address == search->goal)
			arrive(search, &state);
		if (!search->budget ||
		    !code_decode(function->arch, function->code, state.address, &instruction)) {
			search->escaped = true;
			return;
		}
		search->budget--;
		affect_frame(&state, &instruction);
		state.address += instruction.length;
		if (!affect_flow(search, &state, &instruction) ||
		    (state.address == function->end && !(search->confined && state.address == search->goal)))
			return;
	}
}

static void run(struct path_search *search, uint64_t address, bool calling)
{
	search->budget = MAX_INSTRUCTIONS;
	table_init(&search->visits, sizeof(uint64_t), sizeof(struct visited_insn));
	enqueue(search, (struct path_state){ .sp.base = BASE_SP, .fp.base = BASE_FP, .called = calling },
		address);
	for (size_t i = 0; i < search->queue.count && (search->confined || !search->arrived); i++)
		follow(search, search->queue.items[i]);
	table_deinit(&search->visits);
	array_deinit(&search->queue);
}

/* A row whose CFA is found from `base`, if SP at the function's entry was `base` + `entry_offset`. */
static struct cfi_row make_row(const struct arch *arch, unsigned base, int64_t entry_offset)
{
	struct cfi_row row = cfi_entry_row(arch);

	row.cfa.base = (uint8_t)base;
	row.cfa.offset += (int32_t)entry_offset;
	row.partial = true;
	return row;
}

/* Records that FP is saved at `slot`.  That is of use only if it has the same base as `entry_sp`. */
static void add_fp_rule(struct cfi_row *row, const struct arch *arch, struct symbolic slot,
			struct symbolic entry_sp)
{
	cfi_add_rule(row, arch->fp,
		     (struct cfi_rule){
			     .kind = slot.base == entry_sp.base ? CFI_SAVED : CFI_UNKNOWN,
			     .offset = (int32_t)(slot.offset - entry_sp.offset - arch->call_push_bytes) });
}

bool insn_analysis_from_start(const struct insn_analysis_function *function, uint64_t address,
			      struct insn_analysis_frame *frame)
{
	const struct arch *arch = function->arch;
	struct path_search search = { .function = function, .goal = address, .confined = true };
	const struct path_state *state = &search.arrival;

	run(&search, function->start, false);
	if (!search.arrived || state->sp.base != BASE_SP || state->sp.offset > 0)
		return false;
	frame->has_fp = state->fp.base == BASE_SP && !state->fp.loaded;
	frame->fp_distance = (int32_t)(state->fp.offset - state->sp.offset);
	frame->fixed = !search.varies && search.budget;

	/* Trust FP only if it points to its own saved value at the top of the frame, not to some variable. */
	if (frame->has_fp && same(state->fp, state->fp_slot) && state->fp.offset == -(int64_t)arch->word_size)
		frame->row = make_row(arch, arch->fp, -state->fp.offset);
	else if (!state->sp_drifted)
		frame->row = make_row(arch, arch->sp, -state->sp.offset);
	else
		return false;
	if (state->fp_slot.base != BASE_UNKNOWN || !holds_first_fp(state))
		add_fp_rule(&frame->row, arch, state->fp_slot, (struct symbolic){ .base = BASE_SP });
	return true;
}

bool insn_analysis_to_return(const struct insn_analysis_function *function, uint64_t address, bool calling,
			     struct cfi_row *row)
{
	const struct arch *arch = function->arch;
	struct path_search search = { .function = function };
	const struct path_state *state = &search.arrival;

	if (calling && address == function->end)
		return false;
	run(&search, address, calling);
	if (!search.arrived)
		return false;
	*row = make_row(arch, state->sp.base == BASE_SP ? arch->sp : arch->fp, state->sp.offset);
	if (!holds_first_fp(state))
		add_fp_rule(row, arch,
			    state->fp.loaded ? state->fp : (struct symbolic){ .base = BASE_UNKNOWN },
			    state->sp);
	return true;
}

/* Whether one function may end at an address and another begin. */
static bool is_boundary(const struct insn_analysis_function *function, uint64_t address)
{
	const unsigned endings = 1 << INSTRUCTION_RETURN | 1 << INSTRUCTION_JUMP |
				 1 << INSTRUCTION_JUMP_INDIRECT | 1 << INSTRUCTION_JUMP_SLOT |
				 1 << INSTRUCTION_TRAP | 1 << INSTRUCTION_NOP | 1 << INSTRUCTION_CALL;
	struct instruction first, last;

	return code_decode(function->arch, function->code, address, &first) &&
	       (first.kind == INSTRUCTION_PUSH_FP ||
		(first.kind == INSTRUCTION_MOVE_SP && first.amount < 0) ||
		(first.kind == INSTRUCTION_OTHER && address % FUNCTION_ALIGNMENT == 0)) &&
	       code_decode_before(function->arch, function->code, address, endings, &last);
}

/* A start in mid-function gives a frame size that breaks the stack's alignment, and is rejected for that. */
bool insn_analysis_from_likely_start(const struct insn_analysis_function *function, uint64_t address,
				     struct cfi_row *row)
{
	struct insn_analysis_function guess = { function->arch, function->code, address,
						address + MAX_START_DISTANCE };
	struct insn_analysis_frame frame;

	for (unsigned tries = 0; tries < MAX_STARTS && address - --guess.start < MAX_START_DISTANCE;) {
		if (!is_boundary(function, guess.start) || !insn_analysis_from_start(&guess, address, &frame))
			continue;
		tries++;
		if (frame.row.cfa.base == function->arch->fp ||
		    frame.row.cfa.offset % (int32_t)function->arch->stack_alignment == 0) {
			*row = frame.row;
			return true;
		}
	}
	return false;
}

enum insn_analysis_reach insn_analysis_reach(const struct insn_analysis_function *function, uint64_t address,
					     uint64_t *frame_bytes)
{
	struct path_search search = { .function = function, .goal = address ?: UINT64_MAX };
	const struct path_state *state = &search.arrival;

	run(&search, function->start, false);
	if (!search.arrived)
		return search.escaped ? INSN_ANALYSIS_MAY_REACH : INSN_ANALYSIS_CANNOT_REACH;
	*frame_bytes = state->sp.base == BASE_SP && !state->sp_drifted ?
			       (uint64_t)(function->arch->call_push_bytes - state->sp.offset) :
			       0;
	return INSN_ANALYSIS_REACHES;
}
