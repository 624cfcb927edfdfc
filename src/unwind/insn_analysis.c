/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/insn_analysis.h"

#include "base/macros.h"
#include "base/table.h"

enum { MAX_INSTRUCTIONS = 16384, MAX_START_DISTANCE = 4096, MAX_STARTS = 8, MAX_NESTED = 2 };
enum { FUNCTION_ALIGNMENT = 16 }; /* where compilers start most functions */

/* What is known at one address on one path through the code. */
struct path_state {
	uint64_t address;
	struct symbolic_state values;
	bool called;	       /* the path has passed a call */
	int64_t depth_at_call; /* `values.depth` at the last call */
	uint64_t callee;       /* of that call if it was direct, or 0 */
	bool guessed;	       /* the path has run on past an indirect jump */
};

struct visited_insn {
	uint64_t address;
	struct symbolic sp;
	int64_t depth;
};

struct path_search {
	const struct insn_analysis_function *function;
	uint64_t goal; /* the address to reach, or 0 for a return */
	bool confined; /* explore all of the function, and follow no jump out of it */
	bool nested;   /* see can_return */
	bool guessing; /* take the code after an indirect jump for one of its targets, once on each path */

	struct symbolic_machine machine;
	ARRAY(struct path_state) queue;
	struct table visits;
	size_t budget; /* instructions left */
	unsigned nested_count;

	bool arrived;
	struct path_state arrival; /* the first state that reached the goal */
	bool escaped;		   /* some path could not be followed */
	bool varies;		   /* SP is not the same on all paths to some address */
	int64_t excess;		   /* by how much the paths that were followed may be deeper than others */
};

#define AUTO_SEARCH __attribute__((cleanup(search_deinit)))

static void search_deinit(struct path_search *search)
{
	symbolic_deinit(&search->machine);
	table_deinit(&search->visits);
	array_deinit(&search->queue);
}

static struct symbolic sp_of(const struct path_search *search, const struct path_state *state)
{
	return state->values.registers[search->function->arch->sp];
}

/* The rule that gives a value from the registers at the start of the search; its kind may be CFI_UNKNOWN. */
static struct cfi_rule rule_for(const struct path_search *search, struct symbolic value)
{
	unsigned register_count = search->function->arch->register_count;
	struct symbolic address;

	if (value.symbol < register_count)
		return (struct cfi_rule){ CFI_SUM, .base = (uint8_t)value.symbol, .offset = value.offset };
	if (symbolic_source(&search->machine, value, &address) && address.symbol < register_count)
		return (struct cfi_rule){ CFI_INDIRECT, .base = (uint8_t)address.symbol,
					  .offset = value.offset, .slot_offset = address.offset };
	return (struct cfi_rule){ CFI_UNKNOWN };
}

static void arrive(struct path_search *search, const struct path_state *state)
{
	if (!search->arrived)
		search->arrival = *state;
	search->arrived = true;
}

/* NOLINTBEGIN(misc-no-recursion): a nested search starts no other. */

static void run(struct path_search *search, uint64_t address, bool calling);

/* Whether the function at an address is seen to come to a return instruction of its own. */
static bool can_return(struct path_search *outer, uint64_t address)
{
	struct insn_analysis_function function = { outer->function->arch, outer->function->code };
	AUTO_SEARCH struct path_search search = { .function = &function, .nested = true };

	if (outer->nested || !address || outer->nested_count++ >= MAX_NESTED)
		return false;
	run(&search, address, false);
	return search.arrived;
}

/*
 * Whether a return belongs to the function under analysis.  After a call that never returns, a path runs on
 * into the next function, and SP at that function's return is as it was at the call.  But so it is in
 * assembly code that makes calls with no frame.  A link register settles it: it must have been restored.
 */
static bool is_true_return(struct path_search *search, const struct path_state *state)
{
	const struct arch *arch = search->function->arch;
	struct symbolic sp = sp_of(search, state);
	bool linked = arch_has_link_register(arch);

	if (linked && rule_for(search, state->values.registers[arch->return_column]).kind == CFI_UNKNOWN)
		return false;
	if (sp.symbol != arch->sp)
		return rule_for(search, sp).kind != CFI_UNKNOWN;
	if (sp.offset < 0 || !state->called || linked)
		return sp.offset >= 0;
	return state->values.depth < state->depth_at_call ||
	       (state->values.depth == state->depth_at_call && can_return(search, state->callee));
}

static void enqueue(struct path_search *search, const struct path_state *state, uint64_t address)
{
	const struct insn_analysis_function *function = search->function;

	if (search->confined && (address < function->start || address >= function->end))
		return;
	array_push(&search->queue, *state);
	array_last(&search->queue)->address = address;
}

static void leave_function(struct path_search *search, const struct path_state *state,
			   enum instruction_kind kind)
{
	bool returns = kind == INSTRUCTION_RETURN || (kind == INSTRUCTION_JUMP_SLOT && !search->nested);

	if (returns && !search->goal && is_true_return(search, state))
		arrive(search, state);

	/* An indirect jump from within a frame is a switch, and stays in the function. */
	if (kind != INSTRUCTION_RETURN && (!state->values.depth || !search->function->end))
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
		state->callee = instruction->kind == INSTRUCTION_CALL ? instruction->target : 0;
		state->depth_at_call = state->values.depth;
		return true;
	case INSTRUCTION_BRANCH:
	case INSTRUCTION_JUMP:
		enqueue(search, state, instruction->target);
		return instruction->kind == INSTRUCTION_BRANCH;
	case INSTRUCTION_JUMP_INDIRECT:
		/* After an epilogue it is a tail call, and what follows has a larger frame. */
		if (search->guessing && !state->guessed && state->values.depth >= 0) {
			state->guessed = true;
			return true;
		}
		__attribute__((fallthrough));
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
		*visit = (struct visited_insn){ state->address, sp_of(search, state), state->values.depth };
	search->excess += MAX(visit->depth - state->values.depth, 0);
	search->varies |= !symbolic_equal(visit->sp, sp_of(search, state));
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
		symbolic_execute(&search->machine, &state.values, &instruction);
		state.address += instruction.length;
		if (!affect_flow(search, &state, &instruction) ||
		    (state.address == function->end && !(search->confined && state.address == search->goal)))
			return;
	}
}

static void run(struct path_search *search, uint64_t address, bool calling)
{
	const struct insn_analysis_function *function = search->function;
	struct path_state start = { .called = calling };
	struct instruction call;

	if (calling &&
	    code_decode_before(function->arch, function->code, address, 1 << INSTRUCTION_CALL, &call))
		start.callee = call.target;
	search->budget = MAX_INSTRUCTIONS;
	symbolic_init(&search->machine, function->arch, &start.values);
	if (calling)
		symbolic_note_call(&search->machine, &start.values);
	table_init(&search->visits, sizeof(uint64_t), sizeof(struct visited_insn));
	enqueue(search, &start, address);
	for (size_t i = 0; i < search->queue.count && (search->confined || !search->arrived); i++)
		follow(search, search->queue.items[i]);
}

/* NOLINTEND(misc-no-recursion) */

/* A row for a function whose SP at its entry is given by a rule. */
static struct cfi_row make_row(const struct arch *arch, struct cfi_rule entry_sp)
{
	struct cfi_row row = cfi_entry_row(arch);

	entry_sp.offset += row.cfa.offset;
	row.cfa = entry_sp;
	return row;
}

/* Records that a register is saved at `slot`.  That is of use only if it has the symbol of `entry_sp`. */
static void add_saved_rule(struct cfi_row *row, const struct arch *arch, unsigned number,
			   struct symbolic slot, struct symbolic entry_sp)
{
	cfi_add_rule(row, number,
		     (struct cfi_rule){ .kind = slot.symbol == entry_sp.symbol ? CFI_SAVED : CFI_UNKNOWN,
					.offset = slot.offset - entry_sp.offset -
						  (int32_t)arch->call_push_bytes });
}

/* Where the code has saved the value that a register had at the start, or NULL. */
static const struct symbolic_slot *find_saved(const struct symbolic_state *values, unsigned number)
{
	for (unsigned i = 0; i < values->slot_count; i++) {
		if (symbolic_equal(values->slots[i].value, (struct symbolic){ number }))
			return &values->slots[i];
	}
	return NULL;
}

/* Whether FP points to its own saved value, just below the return address, and not to some variable. */
static bool keeps_frame_pointer(const struct arch *arch, const struct symbolic_state *values)
{
	const struct symbolic_slot *slot = find_saved(values, arch->fp);
	const struct symbolic_slot *link =
		arch_has_link_register(arch) ? find_saved(values, arch->return_column) : NULL;
	struct symbolic record = { arch->sp, (link ? link->address.offset : 0) - (int32_t)arch->word_size };

	return slot && symbolic_equal(slot->address, record) &&
	       symbolic_equal(values->registers[arch->fp], record);
}

/* Replaces the row's rule for PC by one that finds what the link register held at the function's start. */
static void follow_link_register(struct cfi_row *row, const struct arch *arch,
				 const struct symbolic_state *values)
{
	const struct symbolic_slot *slot = find_saved(values, arch->return_column);
	struct cfi_rule rule = { CFI_UNKNOWN };

	for (unsigned number = 0; number < arch->register_count; number++)
		if (symbolic_equal(values->registers[number], (struct symbolic){ arch->return_column }))
			rule = (struct cfi_rule){ CFI_SUM, .base = (uint8_t)number };
	row->rule_count = 0;
	if (slot)
		add_saved_rule(row, arch, arch->pc, slot->address, (struct symbolic){ arch->sp });
	else
		cfi_add_rule(row, arch->pc, rule);
}

/* The rule for the first SP from one of some registers, if it still holds a value that was made from it. */
static struct cfi_rule entry_sp_in_register(const struct arch *arch, const struct symbolic_state *values,
					    uint64_t registers)
{
	for (unsigned number = 0; number < arch->register_count; number++) {
		if ((registers & REGISTER_BIT(number)) && values->registers[number].symbol == arch->sp)
			return (struct cfi_rule){ CFI_SUM, .base = (uint8_t)number,
						  .offset = -values->registers[number].offset };
	}
	return (struct cfi_rule){ CFI_UNKNOWN };
}

/* Code that aligns SP keeps the old one in its frame or in a register.  A register may change unnoticed. */
static struct cfi_rule find_entry_sp(const struct arch *arch, const struct symbolic_state *values)
{
	struct symbolic sp = values->registers[arch->sp];

	if (keeps_frame_pointer(arch, values))
		return entry_sp_in_register(arch, values, REGISTER_BIT(arch->fp));
	if (sp.symbol == arch->sp)
		return entry_sp_in_register(arch, values, REGISTER_BIT(arch->sp));
	for (const struct symbolic_slot *slot = values->slots; slot < values->slots + values->slot_count;
	     slot++) {
		if (slot->value.symbol == arch->sp && slot->address.symbol == sp.symbol)
			return (struct cfi_rule){ CFI_INDIRECT, .base = (uint8_t)arch->sp,
						  .offset = -slot->value.offset,
						  .slot_offset = slot->address.offset - sp.offset };
	}
	return entry_sp_in_register(arch, values, arch->preserved);
}

bool insn_analysis_from_start(const struct insn_analysis_function *function, uint64_t address,
			      struct insn_analysis_frame *frame)
{
	const struct arch *arch = function->arch;
	AUTO_SEARCH struct path_search search = { .function = function, .goal = address, .confined = true };
	const struct symbolic_state *values = &search.arrival.values;
	const struct symbolic *fp = &values->registers[arch->fp];

	run(&search, function->start, false);
	if (!search.arrived || values->depth < 0 || values->depth > INT32_MAX / 2)
		return false;

	int64_t fp_distance = fp->offset + values->depth;

	*frame = (struct insn_analysis_frame){
		.row = make_row(arch, find_entry_sp(arch, values)),
		.keeps_fp = keeps_frame_pointer(arch, values),
		.has_fp = fp->symbol == arch->sp,
		.fp_distance = (int32_t)(search.excess ? MAX(fp_distance - search.excess, 0) : fp_distance),
		.slack = search.varies || !search.budget ? SYMBOLIC_UNBOUNDED : values->slack,
	};
	if (arch_has_link_register(arch))
		follow_link_register(&frame->row, arch, values);
	for (unsigned number = 0; number < arch->register_count; number++) {
		const struct symbolic_slot *slot = find_saved(values, number);

		if (!(arch->preserved & REGISTER_BIT(number)))
			continue;
		if (slot)
			add_saved_rule(&frame->row, arch, number, slot->address,
				       (struct symbolic){ arch->sp });
		else if (!symbolic_equal(values->registers[number], (struct symbolic){ number }))
			cfi_add_rule(&frame->row, number, (struct cfi_rule){ CFI_UNKNOWN });
	}
	return true;
}

static bool find_return(const struct insn_analysis_function *function, uint64_t address, bool calling,
			bool guessing, struct cfi_row *row)
{
	const struct arch *arch = function->arch;

	if (calling && address == function->end)
		return false;

	AUTO_SEARCH struct path_search search = { .function = function, .guessing = guessing };

	run(&search, address, calling);
	if (!search.arrived)
		return false;

	const struct symbolic_state *values = &search.arrival.values;
	struct symbolic entry_sp = sp_of(&search, &search.arrival), slot;
	const struct symbolic_slot *pushed = symbolic_find_slot(values, entry_sp);
	/* Interpreters take the return address off the stack, and put it back elsewhere. */
	const struct symbolic *return_address = pushed ? &pushed->value : NULL;

	if (arch_has_link_register(arch))
		return_address = &values->registers[arch->return_column];
	*row = make_row(arch, rule_for(&search, entry_sp));
	if (return_address) {
		row->rule_count = 0;
		cfi_add_rule(row, arch->pc, rule_for(&search, *return_address));
	}
	for (unsigned number = 0; number < arch->register_count; number++) {
		struct symbolic value = values->registers[number];

		if (!(arch->preserved & REGISTER_BIT(number)) ||
		    symbolic_equal(value, (struct symbolic){ number }))
			continue;
		if (value.offset || !symbolic_source(&search.machine, value, &slot))
			cfi_add_rule(row, number, (struct cfi_rule){ CFI_UNKNOWN });
		else if (slot.symbol == entry_sp.symbol)
			add_saved_rule(row, arch, number, slot, entry_sp);
		else
			cfi_add_rule(row, number, rule_for(&search, value));
	}
	return true;
}

bool insn_analysis_to_return(const struct insn_analysis_function *function, uint64_t address, bool calling,
			     struct cfi_row *row)
{
	return find_return(function, address, calling, false, row);
}

bool insn_analysis_past_jump(const struct insn_analysis_function *function, uint64_t address, bool calling,
			     struct cfi_row *row)
{
	return find_return(function, address, calling, true, row);
}

static bool may_start_function(const struct arch *arch, const struct instruction *first, uint64_t address)
{
	if (first->kind == INSTRUCTION_PUSH || (first->base == arch->sp && first->base_change < 0))
		return true;
	if (first->kind == INSTRUCTION_COPY && first->reg == arch->sp)
		return first->base == arch->sp && first->amount < 0;
	return first->kind < INSTRUCTION_POP && first->kind != INSTRUCTION_NOP &&
	       address % FUNCTION_ALIGNMENT == 0;
}

/* Whether one function may end at an address and another begin. */
static bool is_boundary(const struct insn_analysis_function *function, uint64_t address)
{
	const unsigned endings = 1 << INSTRUCTION_RETURN | 1 << INSTRUCTION_JUMP |
				 1 << INSTRUCTION_JUMP_INDIRECT | 1 << INSTRUCTION_JUMP_SLOT |
				 1 << INSTRUCTION_TRAP | 1 << INSTRUCTION_NOP | 1 << INSTRUCTION_CALL;
	struct instruction first, last;

	return code_decode(function->arch, function->code, address, &first) &&
	       may_start_function(function->arch, &first, address) &&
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
		if (frame.keeps_fp ||
		    (frame.row.cfa.kind == CFI_SUM && frame.row.cfa.base == function->arch->sp &&
		     frame.row.cfa.offset % (int32_t)function->arch->stack_alignment == 0)) {
			*row = frame.row;
			return true;
		}
	}
	return false;
}

enum insn_analysis_reach insn_analysis_reach(const struct insn_analysis_function *function, uint64_t address,
					     uint64_t *frame_bytes)
{
	AUTO_SEARCH struct path_search search = { .function = function, .goal = address ?: UINT64_MAX };
	const struct symbolic_state *values = &search.arrival.values;

	run(&search, function->start, false);
	if (!search.arrived)
		return search.escaped ? INSN_ANALYSIS_MAY_REACH : INSN_ANALYSIS_CANNOT_REACH;
	*frame_bytes = values->slack ? 0 : (uint64_t)(function->arch->call_push_bytes + values->depth);
	return INSN_ANALYSIS_REACHES;
}
