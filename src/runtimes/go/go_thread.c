/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_thread.h"

#include <string.h>

#include "base/macros.h"
#include "runtimes/go/go_cpu.h"

/*
 * How many ms the sampler thread tries, from the head of runtime.allm, where new ones are.  The collector
 * thread searches the rest.
 */
enum { NEWEST_MS = 12 };

/* Copied below an SP: C's red zone, or the frame of a function that recorded only its caller's SP. */
enum { BELOW_BYTES = 128 };

enum { SMALL_STACK_BYTES = 32 << 10, MAX_GOROUTINE_BYTES = 2 << 20 };

struct thread_read {
	const struct go_runtime *runtime;
	struct snapshot *snapshot;
	struct go_m m;
	struct go_state state;
};

/* Reads the m at an address, and its goroutine.  False if it is not this thread's. */
static bool try_m(struct thread_read *reading, struct go_thread *thread, uint64_t address)
{
	struct go_g *goroutine = &reading->state.goroutine;
	pid_t tid = reading->snapshot->tid;
	struct go_m *m = &reading->m;

	if (!go_read_m(reading->runtime, tid, address, m) || m->tid != (uint64_t)thread->inner_tid)
		return false;
	if (!go_read_g(reading->runtime, tid, m->current_g ? m->current_g : m->locked_g, goroutine))
		*goroutine = (struct go_g){ 0 };
	if (go_g_is_dead(goroutine)) {
		if (go_g_is_foreign(goroutine))
			return false;
		*goroutine = (struct go_g){ 0 };
	}
	thread->m = address;
	return true;
}

static bool try_register(struct thread_read *reading, struct go_thread *thread)
{
	const struct snapshot *snapshot = reading->snapshot;
	uint64_t pc = snapshot->registers.value[snapshot->arch->pc];
	struct go_g g;

	return pc >= reading->runtime->text && pc < reading->runtime->text_end &&
	       registers_has(&snapshot->registers, go_cpu.g) &&
	       go_read_g(reading->runtime, snapshot->tid, snapshot->registers.value[go_cpu.g], &g) &&
	       try_m(reading, thread, g.m);
}

static bool try_newest(struct thread_read *reading, struct go_thread *thread)
{
	pid_t tid = reading->snapshot->tid;
	uint64_t all_m = go_runtime_find_all_m(reading->runtime, tid), address = 0;

	thread->searched = all_m && go_read_word(tid, all_m, &address);
	for (unsigned i = 0; address && i < NEWEST_MS; i++) {
		reading->m.next = 0;
		if (try_m(reading, thread, address))
			return true;
		address = reading->m.next;
	}
	return false;
}

static bool find_m(struct thread_read *reading, struct go_thread *thread)
{
	const struct snapshot *snapshot = reading->snapshot;

	if (!thread->inner_tid)
		thread->inner_tid = go_runtime_tid(reading->runtime, snapshot->pid, snapshot->tid);
	if (!thread->inner_tid)
		return false;
	/* The list is not searched for a blocked thread, which can be sampled again once its m is known. */
	return try_m(reading, thread, thread->m) || try_register(reading, thread) ||
	       (!thread->searched && snapshot->origin != SNAPSHOT_BLOCKED && try_newest(reading, thread));
}

/* The lowest address of the goroutine's stack that a walk may reach. */
static uint64_t goroutine_start(const struct go_state *state, uint64_t sp)
{
	const struct go_g *g = &state->goroutine;
	const uint64_t marks[] = { g->saved_sp, g->call_sp, state->vdso_sp };
	uint64_t start = g->stack_high;

	if (go_g_holds(g, sp))
		return sp;
	/* SP is on a signal stack, so the goroutine may have been interrupted at any depth. */
	if (!go_g_holds(&state->g0, sp) && g->stack_high - g->stack_low <= SMALL_STACK_BYTES)
		return g->stack_low;
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (go_g_holds(g, marks[i]))
			start = MIN(start, marks[i]);
	return start;
}

static void copy_goroutine(const struct go_state *state, struct snapshot *snapshot, uint64_t sp)
{
	const struct go_g *g = &state->goroutine;
	uint64_t start = goroutine_start(state, sp);

	if (!go_g_holds(g, start))
		return;
	start -= MIN(BELOW_BYTES, start - g->stack_low);
	snapshot_copy(snapshot, start, MIN(g->stack_high - start, MAX_GOROUTINE_BYTES));
}

static void copy_g0(const struct go_state *state, struct snapshot *snapshot, uint64_t from)
{
	from -= BELOW_BYTES;
	snapshot_copy(snapshot, from, go_state_g0_bytes(state, snapshot->maps, from));
}

static bool copy_stacks(struct thread_read *reading)
{
	struct snapshot *snapshot = reading->snapshot;
	struct go_state *state = &reading->state;
	uint64_t sp = snapshot->registers.value[snapshot->arch->sp];
	bool on_goroutine = go_g_holds(&state->goroutine, sp);
	bool foreign = go_g_is_foreign(&state->goroutine);
	bool under_c = reading->m.c_calls || foreign;

	state->vdso_sp = reading->m.vdso_sp;
	state->vdso_pc = reading->m.vdso_pc;
	if (!on_goroutine || under_c)
		go_read_g(reading->runtime, snapshot->tid, reading->m.g0, &state->g0);
	go_state_store(state, snapshot);
	copy_goroutine(state, snapshot, sp);

	if (go_g_holds(&state->g0, sp)) {
		copy_g0(state, snapshot, sp);
		return true;
	}
	if (under_c && state->g0.saved_sp)
		copy_g0(state, snapshot, state->g0.saved_sp);
	return on_goroutine;
}

/* Whether the thread is in the same call of C as at the previous read, which this one then replaces. */
static bool is_in_same_call(const struct thread_read *reading, struct go_thread *thread)
{
	const struct go_g *g = &reading->state.goroutine;
	bool same = reading->m.c_calls && g->call_sp && reading->m.c_calls_made == thread->c_calls_made &&
		    memcmp(g, &thread->caller, sizeof(*g)) == 0;

	thread->c_calls_made = reading->m.c_calls_made;
	thread->caller = *g;
	return same;
}

/*
 * After a sample by perf the thread has run on.  Its goroutine is only known to be unchanged if
 * it has been in one call of C since before the sample.
 */
static void copy_late(struct thread_read *reading, struct go_thread *thread)
{
	struct snapshot *snapshot = reading->snapshot;
	struct go_state *state = &reading->state;

	if (!is_in_same_call(reading, thread) ||
	    go_g_holds(&state->goroutine, snapshot->registers.value[snapshot->arch->sp]))
		return;
	copy_goroutine(state, snapshot, state->goroutine.saved_sp);
	state->late = true;
	if (try_m(reading, thread, thread->m) && is_in_same_call(reading, thread))
		go_state_store(state, snapshot);
}

bool go_thread_copy(void *process, void *thread, struct snapshot *snapshot)
{
	const struct go_runtime *runtime = ((struct go_process *)process)->runtime;

	if (!runtime || !go_runtime_is_mapped(runtime, snapshot->maps))
		return false;

	struct thread_read reading = { runtime, snapshot, .state = { runtime->text, runtime->text_end } };

	if (!find_m(&reading, thread))
		return false;
	if (snapshot->origin != SNAPSHOT_PERF)
		return copy_stacks(&reading);
	copy_late(&reading, thread);
	return false;
}
