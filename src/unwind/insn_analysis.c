/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/insn_analysis.h"

#include "base/table.h"

enum { MAX_INSTRUCTIONS = 16384, MAX_START_DISTANCE = 4096, MAX_STARTS = 8, MAX_FRAME_BYTES = 1 << 30 };

/* A value in terms of the registers as they were where the trace began. */
struct value {
	enum base { UNKNOWN, FIRST_SP, FIRST_FP } base;
	bool loaded; /* it is the word at that address */
	int64_t offset;
};

struct state {
	uint64_t address;
	struct value sp, fp;
	struct value fp_slot; /* where the first FP is saved */
	bool sp_drifted;      /* SP lies below its value, by an unknown amount */
	bool called;	      /* there was a call, */
	int64_t sp_at_call;   /* with SP's offset at this */
};

struct visit {
	uint64_t address;
	int64_t sp_offset;
};

struct tracer {
	const struct insn_analysis_function *function;
	uint64_t goal; /* 0: a return */
	bool confined; /* see all of the function, and nothing else */

	ARRAY(struct state) queue;
	struct table visits;
	size_t budget;

	bool arrived, escaped, varies;
	struct state arrival;
};

static struct value plus(struct value value, int64_t amount)
{
	if (value.loaded || llabs(value.offset + amount) > MAX_FRAME_BYTES)
		return (struct value){ .base = UNKNOWN };
	return (struct value){ .base = value.base, .offset = value.offset + amount };
}

static bool same(struct value a, struct value b)
{
	return a.base != UNKNOWN && a.base == b.base && a.loaded == b.loaded && a.offset == b.offset;
}

static bool holds_first_fp(const struct state *state)
{
	return same(state->fp, (struct value){ .base = FIRST_FP });
}

static struct value above_sp(const struct state *state, int64_t amount)
{
	return state->sp_drifted ? (struct value){ .base = UNKNOWN } : plus(state->sp, amount);
}

static void save_fp(struct state *state, int64_t offset)
{
	if (holds_first_fp(state) && state->fp_slot.base == UNKNOWN)
		state->fp_slot = above_sp(state, offset);
}

static void load_fp(struct state *state, int64_t offset)
{
	state->fp = above_sp(state, offset);
	if (same(state->fp, state->fp_slot)) {
		state->fp = (struct value){ .base = FIRST_FP };
		state->fp_slot.base = UNKNOWN;
	} else {
		state->fp.loaded = true;
	}
}

static void sp_from_fp(struct state *state, int64_t amount)
{
	state->sp = plus(state->fp, amount);
	state->sp_drifted = false;
}

static void pop_fp(struct state *state, int64_t word_size)
{
	load_fp(state, 0);
	state->sp = plus(state->sp, word_size);
}

static void affect_frame(struct state *state, const struct instruction *instruction, int64_t word_size)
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
		state->sp = plus(state->sp, -word_size);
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
		pop_fp(state, word_size);
		break;
	case INSTRUCTION_POP_FP:
		pop_fp(state, word_size);
		break;
	default:
		break;
	}
}

static void arrive(struct tracer *tracer, const struct state *state)
{
	if (!tracer->arrived)
		tracer->arrival = *state;
	tracer->arrived = true;
}

/*
 * A call that never returns is followed by some other function, whose return this
 * would be.  It shows in a frame that is no larger at the call than at the return.
 */
static bool is_true_return(const struct state *state)
{
	if (state->sp_drifted || state->sp.base == UNKNOWN)
		return false;
	return state->sp.base == FIRST_FP ||
	       (state->sp.offset >= 0 && (!state->called || state->sp.offset > state->sp_at_call));
}

static void enqueue(struct tracer *tracer, struct state state, uint64_t address)
{
	const struct insn_analysis_function *function = tracer->function;

	state.address = address;
	if (!tracer->confined || (address >= function->start && address < function->end))
		array_push(&tracer->queue, state);
}

static void leave_function(struct tracer *tracer, const struct state *state, enum instruction_kind kind)
{
	if (kind != INSTRUCTION_JUMP_INDIRECT && !tracer->goal && is_true_return(state))
		arrive(tracer, state);

	/* An indirect jump from within a frame is a switch, and stays in the function. */
	if (kind != INSTRUCTION_RETURN && (!state->sp.offset || !tracer->function->end))
		tracer->escaped = true;
}

/* Whether the next instruction follows. */
static bool affect_flow(struct tracer *tracer, struct state *state, const struct instruction *instruction)
{
	switch (instruction->kind) {
	case INSTRUCTION_CALL:
	case INSTRUCTION_CALL_INDIRECT:
		state->called = true;
		state->sp_at_call = state->sp.offset;
		return true;
	case INSTRUCTION_BRANCH:
	case INSTRUCTION_JUMP:
		enqueue(tracer, *state, instruction->target);
		return instruction->kind == INSTRUCTION_BRANCH;
	case INSTRUCTION_JUMP_INDIRECT:
	case INSTRUCTION_JUMP_SLOT:
	case INSTRUCTION_RETURN:
		leave_function(tracer, state, instruction->kind);
		return false;
	default:
		return instruction->kind != INSTRUCTION_TRAP;
	}
}

static bool is_first_visit(struct tracer *tracer, const struct state *state)
{
	bool added;
	struct visit *visit = table_put(&tracer->visits, &state->address, &added);

	if (added)
		visit->sp_offset = state->sp.offset;
	tracer->varies |= state->sp_drifted || visit->sp_offset != state->sp.offset;
	return added;
}

static void follow(struct tracer *tracer, struct state state)
{
	const struct insn_analysis_function *function = tracer->function;
	struct instruction instruction;

	while (is_first_visit(tracer, &state)) {
		if (state.address == tracer->goal)
			arrive(tracer, &state);
		if (!tracer->budget ||
		    !code_decode(function->arch, function->code, state.address, &instruction)) {
			tracer->escaped = true;
			return;
		}
		tracer->budget--;
		affect_frame(&state, &instruction, function->arch->word_size);
		state.address += instruction.length;
		if (!affect_flow(tracer, &state, &instruction) ||
		    (state.address == function->end && !(tracer->confined && state.address == tracer->goal)))
			return;
	}
}

static void run(struct tracer *tracer, uint64_t address, bool calling)
{
	tracer->budget = MAX_INSTRUCTIONS;
	table_init(&tracer->visits, sizeof(uint64_t), sizeof(struct visit));
	enqueue(tracer, (struct state){ .sp.base = FIRST_SP, .fp.base = FIRST_FP, .called = calling },
		address);
	for (size_t i = 0; i < tracer->queue.count && (tracer->confined || !tracer->arrived); i++)
		follow(tracer, tracer->queue.items[i]);
	table_deinit(&tracer->visits);
	array_deinit(&tracer->queue);
}

static struct cfi_row make_row(const struct arch *arch, unsigned base, int64_t cfa_offset)
{
	return (struct cfi_row){
		.cfa = { .kind = CFI_SUM, .base = (uint8_t)base, .offset = (int32_t)cfa_offset },
		.rule_count = 1,
		.rules = { { .kind = CFI_SAVED,
			     .target = (uint8_t)arch->pc,
			     .offset = -(int32_t)arch->word_size } },
		.partial = true,
	};
}

/* `slot` and `top`, where the return address lies, are in the same terms. */
static void add_fp_rule(struct cfi_row *row, const struct arch *arch, struct value slot, struct value top)
{
	struct cfi_rule *rule = &row->rules[row->rule_count++];

	rule->target = (uint8_t)arch->fp;
	rule->kind = slot.base == top.base ? CFI_SAVED : CFI_UNKNOWN;
	rule->offset = (int32_t)(slot.offset - top.offset - arch->word_size);
}

bool insn_analysis_from_start(const struct insn_analysis_function *function, uint64_t address,
			      struct insn_analysis_frame *frame)
{
	const struct arch *arch = function->arch;
	struct tracer tracer = { .function = function, .goal = address, .confined = true };
	const struct state *state = &tracer.arrival;

	run(&tracer, function->start, false);
	if (!tracer.arrived || state->sp.base != FIRST_SP || state->sp.offset > 0)
		return false;
	frame->has_fp = state->fp.base == FIRST_SP && !state->fp.loaded;
	frame->fp_distance = (int32_t)(state->fp.offset - state->sp.offset);
	frame->fixed = !tracer.varies && tracer.budget;

	/* Otherwise FP may only have held the address of some variable. */
	if (frame->has_fp && same(state->fp, state->fp_slot) && state->fp.offset == -(int64_t)arch->word_size)
		frame->row = make_row(arch, arch->fp, arch->word_size - state->fp.offset);
	else if (!state->sp_drifted)
		frame->row = make_row(arch, arch->sp, arch->word_size - state->sp.offset);
	else
		return false;
	if (state->fp_slot.base != UNKNOWN || !holds_first_fp(state))
		add_fp_rule(&frame->row, arch, state->fp_slot, (struct value){ .base = FIRST_SP });
	return true;
}

bool insn_analysis_to_return(const struct insn_analysis_function *function, uint64_t address, bool calling,
			     struct cfi_row *row)
{
	const struct arch *arch = function->arch;
	struct tracer tracer = { .function = function };
	const struct state *state = &tracer.arrival;

	if (calling && address == function->end)
		return false;
	run(&tracer, address, calling);
	if (!tracer.arrived)
		return false;
	*row = make_row(arch, state->sp.base == FIRST_SP ? arch->sp : arch->fp,
			state->sp.offset + arch->word_size);
	if (!holds_first_fp(state))
		add_fp_rule(row, arch, state->fp.loaded ? state->fp : (struct value){ .base = UNKNOWN },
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
		(first.kind == INSTRUCTION_OTHER && address % CODE_CALL_ALIGNMENT == 0)) &&
	       code_decode_before(function->arch, function->code, address, endings, &last);
}

/* A trace from the middle of a function misses the return address's word, and finds the call misaligned. */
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
		    frame.row.cfa.offset % CODE_CALL_ALIGNMENT == 0) {
			*row = frame.row;
			return true;
		}
	}
	return false;
}

enum insn_analysis_reach insn_analysis_reach(const struct insn_analysis_function *function, uint64_t address,
					     uint64_t *frame_bytes)
{
	struct tracer tracer = { .function = function, .goal = address ?: UINT64_MAX };
	const struct state *state = &tracer.arrival;

	run(&tracer, function->start, false);
	if (!tracer.arrived)
		return tracer.escaped ? INSN_ANALYSIS_MAY_REACH : INSN_ANALYSIS_CANNOT_REACH;
	*frame_bytes = state->sp.base == FIRST_SP && !state->sp_drifted ?
			       (uint64_t)(function->arch->word_size - state->sp.offset) :
			       0;
	return INSN_ANALYSIS_REACHES;
}
