/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/step.h"

#include "unwind/libunwind.h"
#include "unwind/recover.h"

enum { MAX_STACK_SWITCHES = 16 };

struct cfi_result step_apply_rules(const struct walk *walk, struct registers *registers)
{
	struct unwinder *unwinder = walk->unwinder;
	const struct site *site = walk->site;
	bool may_use_libunwind = unwinder->engine != UNWIND_LIBDW && site->rules == SITE_RULES_CFI;

	if (may_use_libunwind && unwinder->engine == UNWIND_LIBUNWIND && libunwind_covers(walk))
		return libunwind_apply(&unwinder->libunwind, walk, registers);
	if (site->row.outermost) {
		registers->value[walk->arch->pc] = 0;
		return (struct cfi_result){ .outcome = CFI_APPLIED };
	}

	struct cfi_result result = cfi_apply(&site->row, walk->snapshot, registers);

	if (result.outcome == CFI_UNSUPPORTED && may_use_libunwind && libunwind_covers(walk))
		return libunwind_apply(&unwinder->libunwind, walk, registers);
	return result;
}

/* A stack grows down, so a caller lies higher unless CFI or a signal leads to another stack. */
static enum step enter_caller(struct walk *walk, const struct registers *caller, bool interrupted, bool may_switch)
{
	uint64_t sp = caller->value[walk->arch->sp];
	bool switches = sp < walk_sp(walk) || (sp == walk_sp(walk) && !walk->interrupted);

	if (switches && (!may_switch || walk->switches == MAX_STACK_SWITCHES))
		return STEP_DECLINED;
	if (!walk_enter(walk, caller, interrupted))
		return STEP_DECLINED;
	walk->switches += switches;
	return STEP_MOVED;
}

static enum step step_over_signal(struct walk *walk)
{
	uint64_t address = walk_sp(walk) + walk->site->context_offset;
	const unsigned char *context = snapshot_peek(walk->snapshot, address, code_context_size(walk->arch));
	struct registers registers;

	if (!context) {
		walk->missed = address + code_context_size(walk->arch);
		return STEP_LOST;
	}
	if (!code_read_context(walk->arch, context, &registers))
		return STEP_DECLINED;
	return enter_caller(walk, &registers, true, true);
}

static enum step step_by_row(struct walk *walk)
{
	const struct site *site = walk->site;
	bool trusted = site->rules == SITE_RULES_CFI;
	struct registers caller = walk->registers;
	struct cfi_result result = step_apply_rules(walk, &caller);

	if (result.outcome == CFI_LACKS_REGISTER)
		return recover_register(walk, (unsigned)result.lacking);
	if (result.outcome == CFI_LACKS_MEMORY) {
		walk->missed = result.lacking;
		return trusted ? STEP_LOST : STEP_DECLINED;
	}
	if (result.outcome != CFI_APPLIED)
		return STEP_DECLINED;

	/* A fiber may mark its end with a null return address.  In a leaf that more likely comes of wrong CFI. */
	if (trusted && !caller.value[walk->arch->pc] && (site->row.outermost || !walk->interrupted))
		return STEP_ROOT;
	if (!trusted && !recover_is_believable(walk, &caller))
		return STEP_DECLINED;
	return enter_caller(walk, &caller, site->row.signal, trusted);
}

enum step step_by_rules(struct walk *walk)
{
	struct site *site = walk->site;

	if (site->kind == SITE_SIGNAL_RETURN)
		return step_over_signal(walk);
	if (site->kind == SITE_FIBER_EXIT)
		return STEP_ROOT;
	site_seek_rules(site, walk->arch, walk->snapshot->tid);

	enum step step = site->rules == SITE_RULES_NONE ? STEP_DECLINED : step_by_row(walk);

	if (step != STEP_DECLINED || site->rules == SITE_RULES_CFI)
		return step;
	return site_is_start(site) ? STEP_ROOT : recover_by_frame_pointer(walk);
}
