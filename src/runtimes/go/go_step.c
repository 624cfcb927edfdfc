/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Most changes of stack come down to finding the SP that the frame had before the change, and taking the
 * ordinary step of go_frame.h from there.
 */
#include "runtimes/go/go_step.h"

#include "runtimes/go/go_cpu.h"
#include "runtimes/go/go_frame.h"
#include "runtimes/go/go_thread.h"
#include "symbols/symtab.h"

static struct go_process *process_of(const struct walk *walk)
{
	return walk->runtime_process;
}

static struct go_walk *go_of(const struct walk *walk)
{
	return &process_of(walk)->walk;
}

static bool on_goroutine(const struct walk *walk)
{
	return go_g_holds(&go_of(walk)->state.goroutine, walk_sp(walk));
}

static void begin(struct walk *walk)
{
	struct go_process *process = process_of(walk);
	struct go_thread *thread = walk->runtime_thread;
	struct go_walk *go = go_of(walk);

	*go = (struct go_walk){ .begun = true };
	go->has_state = go_state_load(&go->state, walk->snapshot);
	go->callback_sp = go->state.g0.saved_sp;
	go->beyond_pc = go->state.goroutine.call_pc;
	go->beyond_sp = go->state.goroutine.call_sp;
	if (go->has_state)
		return;

	go_process_detect(process, walk->location);

	uint64_t m = go_process_find_m(process, walk->snapshot->tid, thread->m);

	if (m) {
		thread->m = m;
		go->state_is_coming = walk->snapshot->origin != SNAPSHOT_PERF;
	}
}

/* Whether the snapshot's state is that of the current frame's runtime.  If it has none, asks for it. */
static bool need_any_state(struct walk *walk)
{
	if (go_of(walk)->state_is_coming)
		walk_set_retry(walk, RETRY_MEMORY);
	walk->missed_state |= !go_of(walk)->has_state;
	if (go_table_of(walk->location.image)->plugin)
		return go_of(walk)->has_state;
	return walk_pc(walk) >= go_of(walk)->state.text && walk_pc(walk) < go_of(walk)->state.text_end;
}

/* As need_any_state, but the state must be from the very moment of the sample. */
static bool need_state(struct walk *walk)
{
	walk->missed_state |= go_of(walk)->state.late;
	return need_any_state(walk) && !go_of(walk)->state.late;
}

static enum step resume_after_gap(struct walk *walk, uint64_t pc, uint64_t sp)
{
	/* On a thread that C created, the goroutine's goexit is no true root: C frames lie beyond it. */
	if (go_frame_info_at(walk, pc).role == GO_ROLE_GOEXIT || go_frame_resume(walk, pc, sp) != STEP_MOVED)
		return STEP_LOST;
	walk_add_gap(walk);
	return STEP_MOVED;
}

/* For a function that changes stacks, when there is no go_state.  One that has made a call has switched. */
static enum step leave_if_unswitched(struct walk *walk, const struct go_pc_info *info)
{
	return walk->pc_is_exact ? go_frame_leave_with_proof(walk, info) : STEP_LOST;
}

static enum step step_to_c(struct walk *walk, const struct go_pc_info *info)
{
	struct registers own = walk->registers;
	uint64_t address = walk_address(walk);

	if (go_frame_leave(walk, info) != STEP_MOVED)
		return STEP_LOST;
	go_cpu_restore_for_c(info, address, walk->snapshot, &own, &walk->registers);
	return STEP_MOVED;
}

/* Leaves the frame from the SP that the goroutine saved as it switched to g0. */
static enum step leave_from_saved_sp(struct walk *walk, const struct go_pc_info *info)
{
	const struct go_g *g = &go_of(walk)->state.goroutine;

	if (!go_g_holds(g, g->saved_sp) ||
	    go_frame_info_at(walk, g->saved_pc).role != GO_ROLE_SYSTEMSTACK_SWITCH)
		return STEP_LOST;
	return go_frame_leave_by_sp(walk, info, g->saved_sp);
}

/* asmcgocall itself was interrupted, on either side of its change of stack. */
static enum step step_interrupted_asmcgocall(struct walk *walk, const struct go_pc_info *info)
{
	enum { OWN_BYTES = 96 };
	const struct go_state *state = &go_of(walk)->state;

	if (need_state(walk) && state->goroutine.call_sp && state->g0.saved_sp - walk_sp(walk) <= OWN_BYTES)
		return leave_from_saved_sp(walk, info);
	return leave_if_unswitched(walk, info);
}

/* asmcgocall saves a depth in the goroutine's stack, not an address: a callback may move that stack. */
static enum step step_asmcgocall(struct walk *walk, const struct go_pc_info *info)
{
	const struct go_g *g = &go_of(walk)->state.goroutine;
	uint64_t address = walk_pc(walk) - walk->location.bias;
	struct go_cpu_return way = go_cpu_find_return(image_code_at(walk->location.image, address), address);
	uint64_t slot = walk_sp(walk) + way.offset, word, depth;

	if (on_goroutine(walk))
		return go_frame_leave(walk, info);
	if (walk->pc_is_exact)
		return step_interrupted_asmcgocall(walk, info);
	if (way.kind == GO_RETURN_UNKNOWN || !walk_word(walk, slot, &word))
		return STEP_LOST;
	if (way.kind == GO_RETURN_IN_PLACE)
		return go_frame_leave_by_sp(walk, info, word);
	if (!need_any_state(walk) || word != g->address ||
	    !walk_word(walk, walk_sp(walk) + way.depth_offset, &depth))
		return STEP_LOST;
	return go_frame_leave_by_sp(walk, info, g->stack_high - depth);
}

/* A frame of cgocallback on g0 holds the SP of the next one outwards. */
static enum step leave_callback_on_g0(struct walk *walk, const struct go_pc_info *info, uint64_t sp)
{
	if (sp == go_of(walk)->callback_sp &&
	    !walk_word(walk, sp + go_cpu.callback_offset, &go_of(walk)->callback_sp))
		go_of(walk)->callback_sp = 0;
	return go_frame_leave_by_sp(walk, info, sp);
}

/*
 * cgocallback has a frame on both stacks.  The one on the goroutine's has a made-up
 * return address, which leads past the C frames to the Go code that called them.
 */
static enum step step_cgocallback(struct walk *walk, const struct go_pc_info *info)
{
	uint64_t top = go_frame_top(walk, info, walk_sp(walk)), pc;
	struct go_walk *go = go_of(walk);

	if (!info->return_offset)
		return go_frame_leave(walk, info);
	if (!walk_word(walk, top - info->return_offset, &pc))
		return STEP_LOST;
	struct go_pc_info mark = go_frame_info_at(walk, pc);

	if (mark.role != GO_ROLE_SYSTEMSTACK_SWITCH && mark.role != GO_ROLE_GOEXIT)
		return leave_callback_on_g0(walk, info, walk_sp(walk));

	go->beyond_sp = go_frame_top(walk, &mark, top);
	if (mark.role != GO_ROLE_SYSTEMSTACK_SWITCH ||
	    !walk_word(walk, go->beyond_sp - mark.return_offset, &go->beyond_pc))
		go->beyond_sp = 0;
	if (need_state(walk) &&
	    go_frame_return_address(walk, info, go_frame_top(walk, info, go->callback_sp), &pc) &&
	    go_frame_info_at(walk, pc).role == GO_ROLE_CALLED_BY_C)
		return leave_callback_on_g0(walk, info, go->callback_sp);
	return resume_after_gap(walk, go->beyond_pc, go->beyond_sp);
}

/* systemstack, called on any stack but a goroutine's, jumps to its argument and leaves no frame. */
static enum step step_systemstack(struct walk *walk, const struct go_pc_info *info)
{
	if (!need_state(walk))
		return leave_if_unswitched(walk, info);
	if (walk_sp(walk) == go_of(walk)->state.g0.saved_sp)
		return leave_from_saved_sp(walk, info);
	return walk->pc_is_exact || on_goroutine(walk) ? go_frame_leave(walk, info) : STEP_LOST;
}

/* mcall and morestack.  Once their goroutine has left the thread, they are its root. */
static enum step step_mcall_or_morestack(struct walk *walk, const struct go_pc_info *info)
{
	const struct go_g *g = &go_of(walk)->state.goroutine;

	if (!need_state(walk)) {
		if (leave_if_unswitched(walk, info) == STEP_MOVED)
			return STEP_MOVED;
		return info->role == GO_ROLE_MCALL || go_of(walk)->scheduling ? STEP_ROOT : STEP_LOST;
	}
	if (on_goroutine(walk) && (walk->pc_is_exact || info->return_offset))
		return go_frame_leave(walk, info);
	if (!g->address || (go_of(walk)->scheduling && !g->locked_m))
		return STEP_ROOT;
	if (!go_g_holds(g, g->saved_sp) || go_frame_resume(walk, g->saved_pc, g->saved_sp) != STEP_MOVED)
		return STEP_LOST;
	go_g_restore_link(g, walk->arch, &walk->registers);
	return STEP_MOVED;
}

/* gogo switches to the goroutine's stack, and then jumps to its saved PC. */
static enum step step_gogo(struct walk *walk, const struct go_pc_info *info)
{
	const struct go_g *g = &go_of(walk)->state.goroutine;

	if (!need_state(walk))
		return STEP_LOST;
	if (!on_goroutine(walk))
		return go_frame_leave(walk, info);
	walk_move(walk, g->saved_pc, walk_sp(walk));
	go_g_restore_link(g, walk->arch, &walk->registers);
	walk->pc_is_exact = g->saved_pc == g->start_pc;
	return STEP_MOVED;
}

/*
 * The top of the frame that is calling the vdso, or 0.  A signal handler may have interrupted one such
 * frame and have another of its own, so the m's record is used only once.
 */
static uint64_t take_vdso_top(struct walk *walk)
{
	struct go_state *state = &go_of(walk)->state;
	uint64_t top = state->vdso_sp;
	bool in_handler = !on_goroutine(walk) && !go_g_holds(&state->g0, walk_sp(walk));

	if (in_handler && (go_g_holds(&state->goroutine, top) || go_g_holds(&state->g0, top)))
		return 0;
	state->vdso_sp = 0;
	return top;
}

/* Functions that call the vdso keep their own SP in a register meanwhile. */
static enum step step_vdso_caller(struct walk *walk, const struct go_pc_info *info)
{
	uint64_t top = need_state(walk) ? take_vdso_top(walk) : 0;

	if (top)
		return go_frame_leave_by_top(walk, info, top);
	if (!walk->pc_is_exact && registers_has(&walk->registers, go_cpu.scratch))
		return go_frame_leave_by_sp(walk, info, walk->registers.value[go_cpu.scratch]);
	return on_goroutine(walk) ? go_frame_leave(walk, info) : leave_if_unswitched(walk, info);
}

static enum step step_special(struct walk *walk, const struct go_pc_info *info)
{
	switch (info->role) {
	case GO_ROLE_ASMCGOCALL:
		return step_asmcgocall(walk, info);
	case GO_ROLE_CALLED_BY_C:
		return step_to_c(walk, info);
	case GO_ROLE_CGOCALLBACK:
		return step_cgocallback(walk, info);
	case GO_ROLE_SYSTEMSTACK:
		return step_systemstack(walk, info);
	case GO_ROLE_GOGO:
		return step_gogo(walk, info);
	case GO_ROLE_CALLS_VDSO:
		return step_vdso_caller(walk, info);
	case GO_ROLE_VFORK:
		return arch_has_link_register(walk->arch) ? STEP_LOST : go_frame_leave_vfork(walk, info);
	case GO_ROLE_CLONE:
		return go_frame_leave_with_proof(walk, info) == STEP_MOVED ? STEP_MOVED : STEP_ROOT;
	default:
		return go_frame_leave_with_proof(walk, info);
	}
}

/*
 * Without Go's table, the ELF symbol decides.  Only functions that never change stacks are left to the
 * native rules.
 */
static enum step step_without_table(struct walk *walk)
{
	const struct symbol *symbol = symtab_find_function(walk->location.image, walk_address(walk));

	switch (symbol ? go_pc_cache_role_of_symbol(symbol->name) : GO_ROLE_NONE) {
	case GO_ROLE_ORDINARY:
	case GO_ROLE_SCHEDULER:
		return STEP_DECLINED;
	case GO_ROLE_THREAD_ROOT:
	case GO_ROLE_GOEXIT:
	case GO_ROLE_MCALL:
		return STEP_ROOT;
	default:
		return STEP_LOST;
	}
}

enum step go_step(struct walk *walk)
{
	const struct go_table *table = go_table_of(walk->location.image);

	if (!table || walk->pc_info->kind == PC_SIGNAL_RETURN)
		return STEP_DECLINED;

	struct go_pc_info info =
		go_pc_cache_find(&process_of(walk)->pc_cache, walk->location.image, walk_address(walk));

	if (!go_of(walk)->begun)
		begin(walk);
	if (on_goroutine(walk))
		go_of(walk)->beyond_sp = 0;

	switch (info.role) {
	case GO_ROLE_NONE:
		return table->support_level == GO_LACKS_TABLE ? step_without_table(walk) : STEP_DECLINED;
	case GO_ROLE_THREAD_ROOT:
	case GO_ROLE_GOEXIT:
		return STEP_ROOT;
	case GO_ROLE_SCHEDULER:
		go_of(walk)->scheduling = true;
		return go_frame_leave(walk, &info);
	case GO_ROLE_ORDINARY:
		if (!info.return_offset && !walk->depth &&
		    !registers_has(&walk->registers, walk->arch->return_column))
			return go_frame_leave_without_link(walk, &info);
		return go_frame_leave(walk, &info);
	case GO_ROLE_INJECTED:
		return go_frame_leave(walk, &info);
	case GO_ROLE_MORESTACK:
	case GO_ROLE_MCALL:
		return step_mcall_or_morestack(walk, &info);
	default:
		if (walk->arch->word_size != GO_WORD)
			return leave_if_unswitched(walk, &info);
		return step_special(walk, &info);
	}
}

enum step go_step_resume(struct walk *walk)
{
	struct go_walk *go = go_of(walk);

	if (!go->begun)
		begin(walk);
	if (go->state_is_coming)
		walk_set_retry(walk, RETRY_MEMORY);
	walk->missed_state |= process_of(walk)->runtime && (!go->has_state || go->state.late);

	uint64_t vdso_top = take_vdso_top(walk);
	enum step step = vdso_top ? resume_after_gap(walk, go->state.vdso_pc, vdso_top) :
				    resume_after_gap(walk, go->beyond_pc, go->beyond_sp);

	return step == STEP_MOVED ? STEP_MOVED : STEP_DECLINED;
}
