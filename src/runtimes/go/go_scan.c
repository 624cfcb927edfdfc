/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_scan.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "runtimes/go/go_batch.h"
#include "unwind/unwind.h"

/* Batches start small, since the stacks may be deep. */
enum { FIRST_BATCH = 16 };

/* On a busy machine, a scan ends when its wall time exceeds its budget of CPU time by this much. */
#define LATENESS_NS (100 * NS_PER_MS)

struct go_scan {
	struct go_process *process;
	struct unwind_thread *thread; /* every parked goroutine is unwound as this thread */
	struct runtime_scan result;
	int64_t budget_ns, deadline_ns;
	void (*found)(void *context, const struct runtime_task *task);
	void *context;
};

static bool is_present(void *process)
{
	return go_process_runtime(process);
}

static struct go_pc_info info_of(struct go_process *process, const struct unwind_frame *frame)
{
	return go_pc_cache_find(&process->pc_cache, frame->image, frame->address);
}

static bool is_on_thread(void *process, const struct unwind_result *stack)
{
	bool in_go = false;

	for (size_t i = 0; i < stack->count; i++) {
		enum go_role role = info_of(process, &stack->frames[i]).role;

		if (role == GO_ROLE_SCHEDULER)
			return false;
		if (role == GO_ROLE_GOEXIT || role == GO_ROLE_CGOCALLBACK)
			return true;
		in_go |= role != GO_ROLE_NONE;
	}
	return in_go && !stack->complete;
}

/* Such a goroutine is one of the runtime's idle helpers, which Go's own listings leave out too. */
static bool is_all_runtime(struct go_process *process, const struct unwind_result *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (!info_of(process, &stack->frames[i]).in_runtime)
			return false;
	return stack->complete;
}

/* Unwinds a goroutine as if it were a thread that is blocked in the call by which it parked. */
static struct unwind_result unwind_copy(struct go_scan *scan, const struct go_batch *batch,
					const struct go_copy *copy)
{
	const struct go_g *g = &copy->state.goroutine;
	struct snapshot snapshot = {
		.pid = scan->process->pid,
		.tid = batch->job.tid,
		.origin = SNAPSHOT_BLOCKED,
		.arch = arch_native(),
		.maps = batch->maps,
		.bytes = scan->process->scan_bytes,
	};

	registers_set(&snapshot.registers, snapshot.arch->sp, g->saved_sp);
	registers_set(&snapshot.registers, snapshot.arch->pc, g->saved_pc - (g->saved_pc != g->start_pc));
	go_g_restore_link(g, snapshot.arch, &snapshot.registers);
	go_state_store(&copy->state, &snapshot);
	snapshot_add(&snapshot, copy->stack.address, copy->stack.bytes, copy->stack.size);
	if (copy->g0_stack.size)
		snapshot_add(&snapshot, copy->g0_stack.address, copy->g0_stack.bytes, copy->g0_stack.size);
	return unwind(scan->thread, &snapshot);
}

static const char *reason_of(const struct go_layout *layout, const struct go_g *g)
{
	if (g->status == GO_RUNNABLE || g->status == GO_PREEMPTED)
		return NULL;
	return g->reason < GO_MAX_REASONS && layout->reasons[g->reason][0] ? layout->reasons[g->reason] :
									     RUNTIME_UNKNOWN_REASON;
}

static void visit_copy(struct go_scan *scan, const struct go_batch *batch, const struct go_copy *copy)
{
	const struct go_g *g = &copy->state.goroutine;
	struct runtime_task parked = { .reason = reason_of(&batch->job.runtime.layout, g) };
	struct unwind_result stack;

	if (!go_g_is_parked(g))
		return;
	if (copy->stack.size) {
		stack = unwind_copy(scan, batch, copy);
		parked.stack = &stack;
		if (parked.reason && is_all_runtime(scan->process, &stack))
			return;
	}
	scan->found(scan->context, &parked);
}

/* Reports a batch's goroutines, and returns how many more should fit in the rest of the budget. */
static size_t visit_batch(struct go_scan *scan, const struct go_batch *batch, int64_t start_ns)
{
	struct runtime_scan *result = &scan->result;

	for (size_t i = 0; i < batch->count; i++)
		visit_copy(scan, batch, &batch->copies[i]);
	result->population = batch->cursor.population;
	result->visited += batch->count;
	result->cpu_ns += batch->job.cpu_ns + clock_thread_cpu_ns() - start_ns;
	if (result->cpu_ns >= scan->budget_ns || clock_now_ns() >= scan->deadline_ns)
		return 0;
	uint64_t each_ns = (uint64_t)result->cpu_ns / result->visited + 1;
	uint64_t affordable = (uint64_t)(scan->budget_ns - result->cpu_ns) / each_ns;

	return MIN(MAX(affordable, FIRST_BATCH), result->population - result->visited);
}

static struct runtime_scan scan_goroutines(void *self, int64_t budget_ns,
					   void (*found)(void *context, const struct runtime_task *task),
					   void *context)
{
	struct go_process *process = self;
	const struct go_runtime *runtime = go_process_locate(process);
	struct go_scan scan = {
		.process = process,
		.thread = unwind_thread_create(process->unwind),
		.budget_ns = budget_ns,
		.deadline_ns = clock_now_ns() + budget_ns + LATENESS_NS,
		.found = found,
		.context = context,
	};
	uint64_t seed = (uint64_t)scan.deadline_ns;
	struct go_scan_cursor cursor = { .next = random_next(&seed) };
	size_t count = runtime ? FIRST_BATCH : 0;
	bool stuck = false;

	if (!process->scan_bytes)
		process->scan_bytes = xmalloc(SNAPSHOT_MAX_BYTES);
	while (count) {
		int64_t start_ns = clock_thread_cpu_ns();
		struct go_batch *batch = go_batch_take(process, runtime, cursor, count);

		stuck = !batch;
		if (stuck)
			break;
		cursor = batch->cursor;
		count = batch->count ? visit_batch(&scan, batch, start_ns) : 0;
		go_batch_destroy(batch);
	}
	unwind_thread_destroy(scan.thread);
	if (!scan.result.visited)
		scan.result.outcome = stuck ? RUNTIME_SCAN_STUCK : RUNTIME_SCAN_GONE;
	return scan.result;
}

const struct runtime_task_ops go_scan_ops = { "goroutine", is_present, is_on_thread, scan_goroutines };
