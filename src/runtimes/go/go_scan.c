/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_scan.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "runtimes/go/go_batch.h"
#include "unwind/walk.h"

/* Batches start small, since the stacks may be deep. */
enum { FIRST_BATCH = 16 };

/* By how much a census on a busy machine may outlast its budget. */
#define LATENESS_NS (100 * NS_PER_MS)

struct go_census {
	struct unwind_process *process;
	struct unwind_thread *thread; /* stands for every parked goroutine */
	unsigned char *bytes;	      /* for its snapshots */
	uint64_t random;
};

struct go_census *go_census_create(struct unwind_process *process)
{
	struct go_census *census = xcalloc(1, sizeof(*census));

	census->process = process;
	census->thread = unwind_thread_create(process, process->pid);
	census->random = (uint64_t)clock_now_ns();
	return census;
}

void go_census_destroy(struct go_census *census)
{
	unwind_thread_destroy(census->thread);
	free(census->bytes);
	free(census);
}

bool go_census_is_possible(const struct go_census *census)
{
	return go_process_runtime(census->process->go);
}

static struct go_pc_info info_of(struct go_census *census, const struct unwind_frame *frame)
{
	return go_pc_cache_find(&census->process->go->pc_cache, frame->image, frame->address);
}

bool go_census_is_on_thread(struct go_census *census, const struct unwind_result *stack)
{
	bool in_go = false;

	for (size_t i = 0; i < stack->count; i++) {
		enum go_role role = info_of(census, &stack->frames[i]).role;

		if (role == GO_ROLE_SCHEDULER)
			return false;
		if (role == GO_ROLE_GOEXIT || role == GO_ROLE_CGOCALLBACK)
			return true;
		in_go |= role != GO_ROLE_NONE;
	}
	return in_go && !stack->complete;
}

static bool is_all_runtime(struct go_census *census, const struct unwind_result *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (!info_of(census, &stack->frames[i]).in_runtime)
			return false;
	return stack->complete;
}

/* Unwinds a goroutine as if it were a thread that stood in the call by which it parked. */
static struct unwind_result unwind_copy(struct go_census *census, const struct go_batch *batch,
					const struct go_copy *copy)
{
	const struct go_g *g = &copy->state.goroutine;
	struct snapshot snapshot = {
		.pid = census->process->pid,
		.tid = batch->job.tid,
		.origin = SNAPSHOT_BLOCKED,
		.arch = arch_for_word_size(sizeof(uint64_t)),
		.maps = batch->maps,
		.bytes = census->bytes,
	};

	registers_set(&snapshot.registers, snapshot.arch->sp, g->saved_sp);
	registers_set(&snapshot.registers, snapshot.arch->pc, g->saved_pc - (g->saved_pc != g->start_pc));
	go_state_store(&copy->state, &snapshot);
	snapshot_add(&snapshot, copy->stack.address, copy->stack.bytes, copy->stack.size);
	if (copy->g0_stack.size)
		snapshot_add(&snapshot, copy->g0_stack.address, copy->g0_stack.bytes, copy->g0_stack.size);
	return unwind(census->thread, &snapshot);
}

static const char *reason_of(const struct go_layout *layout, const struct go_g *g)
{
	if (g->status == GO_RUNNABLE || g->status == GO_PREEMPTED)
		return NULL;
	return g->reason < GO_MAX_REASONS && layout->reasons[g->reason][0] ? layout->reasons[g->reason] :
									     GO_UNKNOWN_REASON;
}

struct visit {
	struct go_census_result result;
	int64_t budget_ns, deadline_ns;
	void (*found)(void *context, const struct go_parked *parked);
	void *context;
};

static void visit_copy(struct go_census *census, const struct go_batch *batch, const struct go_copy *copy,
		       const struct visit *visit)
{
	struct go_parked parked = { .reason = reason_of(&batch->job.runtime.layout, &copy->state.goroutine) };
	struct unwind_result stack;

	if (!go_g_is_parked(&copy->state.goroutine))
		return;
	if (copy->stack.size) {
		stack = unwind_copy(census, batch, copy);
		parked.stack = &stack;
		if (parked.reason && is_all_runtime(census, &stack))
			return;
	}
	visit->found(visit->context, &parked);
}

/* Returns the size for the next batch: what should fit in the rest of the budget. */
static size_t visit_batch(struct go_census *census, const struct go_batch *batch, struct visit *visit,
			  int64_t start_ns)
{
	struct go_census_result *result = &visit->result;

	for (size_t i = 0; i < batch->count; i++)
		visit_copy(census, batch, &batch->copies[i], visit);
	result->population = batch->cursor.population;
	result->visited += batch->count;
	result->cpu_ns += batch->job.cpu_ns + clock_thread_cpu_ns() - start_ns;
	if (result->cpu_ns >= visit->budget_ns || clock_now_ns() >= visit->deadline_ns)
		return 0;
	uint64_t each_ns = (uint64_t)result->cpu_ns / result->visited + 1;
	uint64_t affordable = (uint64_t)(visit->budget_ns - result->cpu_ns) / each_ns;

	return MIN(MAX(affordable, FIRST_BATCH), result->population - result->visited);
}

struct go_census_result go_census_take(struct go_census *census, int64_t budget_ns,
				       void (*found)(void *context, const struct go_parked *parked),
				       void *context)
{
	const struct go_runtime *runtime = go_process_locate(census->process->go);
	struct visit visit = {
		.budget_ns = budget_ns,
		.deadline_ns = clock_now_ns() + budget_ns + LATENESS_NS,
		.found = found,
		.context = context,
	};
	struct go_scan_cursor cursor = { .next = random_next(&census->random) };
	size_t count = runtime ? FIRST_BATCH : 0;
	bool stuck = false;

	if (!census->bytes)
		census->bytes = xmalloc(SNAPSHOT_MAX_BYTES);
	while (count) {
		int64_t start_ns = clock_thread_cpu_ns();
		struct go_batch *batch = go_batch_take(census->process->go, runtime, cursor, count);

		stuck = !batch;
		if (stuck)
			break;
		cursor = batch->cursor;
		count = batch->count ? visit_batch(census, batch, &visit, start_ns) : 0;
		go_batch_destroy(batch);
	}
	if (!visit.result.visited)
		visit.result.outcome = stuck ? GO_CENSUS_STUCK : GO_CENSUS_GONE;
	return visit.result;
}
