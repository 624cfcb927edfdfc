/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Applying a row of call frame information to a snapshot: the inner loop of unwinding. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "symbols/cfi.h"

enum { MAX_OPERANDS = 16 };

struct evaluator {
	const struct snapshot *snapshot;
	const struct registers *registers;
	uint64_t cfa;
	struct cfi_result failure;
};

struct operands {
	uint64_t items[MAX_OPERANDS];
	size_t count;
};

static bool fail(struct evaluator *evaluator, enum cfi_outcome outcome, uint64_t lacking)
{
	evaluator->failure = (struct cfi_result){ outcome, lacking };
	return false;
}

static inline bool load(struct evaluator *evaluator, uint64_t address, uint64_t *value)
{
	const struct snapshot *snapshot = evaluator->snapshot;
	uint64_t skip = address - snapshot->regions[0].address;

	/* The fast path, which nearly every load takes: a 64-bit word in the first region. */
	if (snapshot->arch->word_size == sizeof(*value) && snapshot->region_count &&
	    skip < snapshot->regions[0].size && snapshot->regions[0].size - skip >= sizeof(*value)) {
		memcpy(value, snapshot->bytes + snapshot->regions[0].offset + skip, sizeof(*value));
		return true;
	}
	return snapshot_word(snapshot, address, value) || fail(evaluator, CFI_LACKS_MEMORY, address);
}

static bool sum(struct evaluator *evaluator, uint64_t base, uint64_t offset, uint64_t *value)
{
	if (base >= ARCH_MAX_REGISTERS)
		return fail(evaluator, CFI_UNSUPPORTED, 0);
	if (!registers_has(evaluator->registers, (unsigned)base))
		return fail(evaluator, CFI_LACKS_REGISTER, base);
	*value = evaluator->registers->value[base] + offset;
	return true;
}

static bool combine(unsigned atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* The operations that compilers, linkers and OpenSSL put in CFI.  libunwind knows the rest. */
static bool operate(struct evaluator *evaluator, const Dwarf_Op *op, struct operands *stack)
{
	uint64_t *top = &stack->items[stack->count ? stack->count - 1 : 0];

	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return sum(evaluator, op->atom - (unsigned)DW_OP_breg0, op->number,
			   &stack->items[stack->count++]);
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		stack->items[stack->count++] = op->atom - (unsigned)DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		stack->items[stack->count++] = op->number;
	else if (op->atom == DW_OP_call_frame_cfa)
		stack->items[stack->count++] = evaluator->cfa;
	else if (stack->count && op->atom == DW_OP_deref)
		return load(evaluator, *top, top);
	else if (stack->count && op->atom == DW_OP_plus_uconst)
		*top += op->number;
	else if ((stack->count && op->atom == DW_OP_drop) ||
		 (stack->count > 1 && combine(op->atom, &stack->items[stack->count - 2], *top)))
		stack->count--;
	else
		return fail(evaluator, CFI_UNSUPPORTED, 0);
	return true;
}

/* A register's expression gives the address where it is saved or, after DW_OP_stack_value, its value. */
static bool evaluate(struct evaluator *evaluator, const struct cfi_rule *rule, bool is_cfa, uint64_t *value)
{
	const Dwarf_Op *ops = rule->ops;
	bool is_value = ops[rule->op_count - 1].atom == DW_OP_stack_value;
	struct operands stack = { 0 };

	for (int i = 0; i < rule->op_count - is_value; i++) {
		if (stack.count == MAX_OPERANDS)
			return fail(evaluator, CFI_UNSUPPORTED, 0);
		if (!operate(evaluator, &ops[i], &stack))
			return false;
	}
	if (!stack.count)
		return fail(evaluator, CFI_UNSUPPORTED, 0);
	*value = stack.items[stack.count - 1];
	return is_value || is_cfa || load(evaluator, *value, value);
}

static inline bool follow(struct evaluator *evaluator, const struct cfi_rule *rule, bool is_cfa,
			  uint64_t *value)
{
	switch (rule->kind) {
	case CFI_SAVED:
		return load(evaluator, evaluator->cfa + (uint64_t)rule->offset, value);
	case CFI_SUM:
		return sum(evaluator, rule->base, (uint64_t)rule->offset, value);
	case CFI_INDIRECT:
		if (!sum(evaluator, rule->base, (uint64_t)rule->slot_offset, value) ||
		    !load(evaluator, *value, value))
			return false;
		*value += (uint64_t)rule->offset;
		return true;
	case CFI_EXPRESSION:
		return evaluate(evaluator, rule, is_cfa, value);
	default:
		return fail(evaluator, CFI_UNSUPPORTED, 0);
	}
}

/* A register whose slot is below SP has been restored by the epilogue.  perf copies nothing there. */
static bool was_popped(const struct evaluator *evaluator)
{
	return evaluator->failure.outcome == CFI_LACKS_MEMORY &&
	       evaluator->failure.lacking < evaluator->registers->value[evaluator->snapshot->arch->sp];
}

struct cfi_result cfi_apply(const struct cfi_row *row, const struct snapshot *snapshot,
			    struct registers *registers)
{
	const struct arch *arch = snapshot->arch;
	struct evaluator evaluator = { .snapshot = snapshot, .registers = registers };
	uint64_t values[CFI_MAX_RULES];
	uint64_t kept = arch->preserved;
	unsigned found = 0; /* a bit for each rule */

	if (!follow(&evaluator, &row->cfa, true, &evaluator.cfa))
		return evaluator.failure;
	for (unsigned i = 0; i < row->rule_count; i++) {
		const struct cfi_rule *rule = &row->rules[i];

		if (follow(&evaluator, rule, false, &values[i]))
			found |= 1U << i;
		else if (rule->target == arch->pc || rule->target == arch->sp)
			return evaluator.failure;
		else if (!was_popped(&evaluator))
			kept &= ~REGISTER_BIT(rule->target);
	}
	registers->known &= kept;
	registers_set(registers, arch->sp, evaluator.cfa);
	for (unsigned i = 0; i < row->rule_count; i++) {
		if (found >> i & 1)
			registers_set(registers, row->rules[i].target, values[i]);
	}
	registers->value[arch->pc] &= ~arch->pointer_auth_bits;
	return (struct cfi_result){ .outcome = CFI_APPLIED };
}
