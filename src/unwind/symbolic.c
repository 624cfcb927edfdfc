/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/symbolic.h"

#include "base/macros.h"

enum { MAX_OFFSET = 1 << 28 };

static struct symbolic new_symbol(struct symbolic_machine *machine)
{
	struct symbolic value = { (uint32_t)machine->sources.count };

	array_push(&machine->sources, value);
	return value;
}

void symbolic_init(struct symbolic_machine *machine, const struct arch *arch, struct symbolic_state *start)
{
	*machine = (struct symbolic_machine){ arch };
	*start = (struct symbolic_state){ 0 };
	for (unsigned number = 0; number < arch->register_count; number++)
		start->registers[number] = new_symbol(machine);
}

void symbolic_deinit(struct symbolic_machine *machine)
{
	array_deinit(&machine->sources);
}

bool symbolic_source(const struct symbolic_machine *machine, struct symbolic value, struct symbolic *address)
{
	*address = machine->sources.items[value.symbol];
	return address->symbol != value.symbol;
}

static struct symbolic sum(struct symbolic_machine *machine, const struct symbolic_state *state, unsigned reg,
			   int64_t amount)
{
	if (reg == CODE_NO_REGISTER || llabs(state->registers[reg].offset + amount) > MAX_OFFSET)
		return new_symbol(machine);
	return (struct symbolic){ state->registers[reg].symbol,
				  (int32_t)(state->registers[reg].offset + amount) };
}

const struct symbolic_slot *symbolic_find_slot(const struct symbolic_state *state, struct symbolic address)
{
	for (unsigned i = 0; i < state->slot_count; i++) {
		if (symbolic_equal(state->slots[i].address, address))
			return &state->slots[i];
	}
	return NULL;
}

static struct symbolic load(struct symbolic_machine *machine, struct symbolic_state *state,
			    struct symbolic address)
{
	const struct symbolic_slot *slot = symbolic_find_slot(state, address);

	if (slot)
		return slot->value;

	struct symbolic value = new_symbol(machine);

	machine->sources.items[value.symbol] = address;
	return value;
}

/* The first stores are those of the prologue, so later ones are the ones to drop when there is no room. */
static void store(const struct arch *arch, struct symbolic_state *state, struct symbolic address,
		  struct symbolic value)
{
	const struct symbolic_slot *slot = symbolic_find_slot(state, address);
	bool in_frame = address.symbol == arch->sp || address.symbol == state->registers[arch->sp].symbol;

	if (slot)
		state->slots[slot - state->slots].value = value;
	else if (in_frame && state->slot_count < SYMBOLIC_MAX_SLOTS)
		state->slots[state->slot_count++] = (struct symbolic_slot){ address, value };
}

static void drop_slots_below(struct symbolic_state *state, struct symbolic sp)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < state->slot_count; i++) {
		if (state->slots[i].address.symbol != sp.symbol ||
		    state->slots[i].address.offset >= sp.offset)
			state->slots[kept++] = state->slots[i];
	}
	state->slot_count = kept;
}

static void set(const struct arch *arch, struct symbolic_state *state, unsigned reg, struct symbolic value)
{
	if (reg == CODE_NO_REGISTER)
		return;

	struct symbolic old = state->registers[reg];

	state->registers[reg] = value;
	if (reg != arch->sp)
		return;
	if (value.symbol != old.symbol || value.offset > old.offset)
		drop_slots_below(state, value);
	if (value.symbol == arch->sp) {
		state->depth = -(int64_t)value.offset;
		state->slack = 0;
	} else if (value.symbol == old.symbol) {
		state->depth += old.offset - value.offset;
	} else {
		state->slack = SYMBOLIC_UNBOUNDED;
	}
}

static void align(struct symbolic_machine *machine, struct symbolic_state *state, unsigned reg, int64_t bytes)
{
	state->registers[reg] = new_symbol(machine);
	if (reg == machine->arch->sp)
		state->slack = (uint32_t)MIN(state->slack + bytes - 1, SYMBOLIC_UNBOUNDED);
}

static void push(struct symbolic_machine *machine, struct symbolic_state *state, unsigned reg)
{
	const struct arch *arch = machine->arch;
	struct symbolic value = sum(machine, state, reg, 0);

	set(arch, state, arch->sp, sum(machine, state, arch->sp, -(int64_t)arch->word_size));
	store(arch, state, state->registers[arch->sp], value);
}

static void pop(struct symbolic_machine *machine, struct symbolic_state *state, unsigned reg)
{
	const struct arch *arch = machine->arch;
	struct symbolic value = load(machine, state, state->registers[arch->sp]);

	set(arch, state, arch->sp, sum(machine, state, arch->sp, arch->word_size));
	set(arch, state, reg, value);
}

static void change_base(struct symbolic_machine *machine, struct symbolic_state *state,
			const struct instruction *instruction)
{
	if (instruction->base_change)
		set(machine->arch, state, instruction->base,
		    sum(machine, state, instruction->base, instruction->base_change));
}

static void load_registers(struct symbolic_machine *machine, struct symbolic_state *state,
			   const struct instruction *instruction)
{
	const unsigned registers[] = { instruction->reg, instruction->second };
	int64_t count = instruction->paired ? 2 : 1, word = machine->arch->word_size;
	struct symbolic values[2];

	for (int64_t i = 0; i < count; i++)
		values[i] = load(machine, state,
				 sum(machine, state, instruction->base, instruction->amount + i * word));
	change_base(machine, state, instruction);
	for (int64_t i = 0; i < count; i++)
		set(machine->arch, state, registers[i], values[i]);
}

static void store_registers(struct symbolic_machine *machine, struct symbolic_state *state,
			    const struct instruction *instruction)
{
	const unsigned registers[] = { instruction->reg, instruction->second };
	int64_t count = instruction->paired ? 2 : 1, word = machine->arch->word_size;

	for (int64_t i = 0; i < count; i++)
		store(machine->arch, state,
		      sum(machine, state, instruction->base, instruction->amount + i * word),
		      sum(machine, state, registers[i], 0));
	change_base(machine, state, instruction);
}

void symbolic_note_call(struct symbolic_machine *machine, struct symbolic_state *state)
{
	if (arch_has_link_register(machine->arch))
		state->registers[machine->arch->return_column] = new_symbol(machine);
}

void symbolic_execute(struct symbolic_machine *machine, struct symbolic_state *state,
		      const struct instruction *instruction)
{
	const struct arch *arch = machine->arch;
	unsigned reg = instruction->reg, base = instruction->base;

	switch (instruction->kind) {
	case INSTRUCTION_COPY:
		set(arch, state, reg, sum(machine, state, base, instruction->amount));
		break;
	case INSTRUCTION_LOAD:
		load_registers(machine, state, instruction);
		break;
	case INSTRUCTION_STORE:
		store_registers(machine, state, instruction);
		break;
	case INSTRUCTION_ALIGN:
		set(arch, state, reg, sum(machine, state, base, 0));
		align(machine, state, reg, instruction->amount);
		break;
	case INSTRUCTION_CLOBBER:
		set(arch, state, reg, new_symbol(machine));
		break;
	case INSTRUCTION_PUSH:
		push(machine, state, reg);
		break;
	case INSTRUCTION_POP:
		pop(machine, state, reg);
		break;
	case INSTRUCTION_LEAVE:
		set(arch, state, arch->sp, state->registers[arch->fp]);
		pop(machine, state, arch->fp);
		break;
	case INSTRUCTION_CALL:
	case INSTRUCTION_CALL_INDIRECT:
		symbolic_note_call(machine, state);
		break;
	default:
		change_base(machine, state, instruction);
		break;
	}
}
