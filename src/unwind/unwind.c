/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/unwind.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "symbols/image_cache.h"
#include "unwind/libunwind.h"
#include "unwind/stack_copy.h"
#include "unwind/step.h"

/* In words examined: enough for a scan of the largest snapshot. */
enum { SEARCH_BUDGET = 2 << 20, LOWEST_CODE_ADDRESS = 0x10000 };

/* Generated code can change, so what was learnt from reading it is dropped this often. */
#define GENERATION_NS (5 * NS_PER_S)
enum { GENERATION_TIME_BITS = 24 };

struct unwinder *unwinder_create(struct symbols *symbols, enum unwind_engine engine,
				 const struct runtime_ops *const *runtimes)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->symbols = symbols;
	unwinder->engine = engine;
	unwinder->libunwind = libunwind_create();
	unwinder->runtimes = runtimes;
	array_reserve(&unwinder->frames, UNWIND_MAX_FRAMES); /* walk_to_root adds frames unchecked */
	pc_cache_init(&unwinder->pc_cache);
	script_frames_init(&unwinder->script_frames);
	late_reader_init(&unwinder->reader);
	strings_init(&unwinder->notes);
	if (engine == UNWIND_LIBUNWIND && arch_native()->pointer_auth_bits)
		unwinder_note(unwinder,
			      "libunwind misreads this CPU's signed return addresses, so libdw was used");
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	libunwind_destroy(unwinder->libunwind);
	pc_cache_deinit(&unwinder->pc_cache);
	script_frames_deinit(&unwinder->script_frames);
	late_reader_deinit(&unwinder->reader);
	strings_deinit(&unwinder->notes);
	array_deinit(&unwinder->frames);
	free(unwinder);
}

void unwinder_forget(struct unwinder *unwinder)
{
	pc_cache_deinit(&unwinder->pc_cache);
	pc_cache_init(&unwinder->pc_cache);
	image_cache_free_dead(image_cache_of(unwinder->symbols));
}

const char *unwinder_take_note(struct unwinder *unwinder)
{
	if (unwinder->notes_taken + 1 == strings_count(&unwinder->notes))
		return NULL;
	return strings_text(&unwinder->notes, ++unwinder->notes_taken);
}

int64_t unwinder_last_read_ns(const struct unwinder *unwinder)
{
	return unwinder->reader.last_read_ns;
}

struct unwind_process *unwind_process_create(struct unwinder *unwinder, pid_t pid)
{
	struct unwind_process *process = xcalloc(1, sizeof(*process));

	process->unwinder = unwinder;
	process->pid = pid;
	process->space = address_space_create(unwinder->symbols, pid);
	for (const struct runtime_ops *const *ops = unwinder->runtimes; *ops; ops++)
		array_push(&process->runtimes, (struct runtime){ *ops, (*ops)->create(process) });
	return process;
}

void unwind_process_destroy(struct unwind_process *process)
{
	array_each(runtime, &process->runtimes)
		runtime->ops->destroy(runtime->process);
	array_deinit(&process->runtimes);
	address_space_destroy(process->space);
	free(process);
}

struct unwind_thread *unwind_thread_create(struct unwind_process *process)
{
	struct unwind_thread *thread = xcalloc(1, sizeof(*thread) + process->runtimes.count * sizeof(void *));

	thread->process = process;
	array_each(runtime, &process->runtimes)
		if (runtime->ops->thread_bytes)
			thread->runtime_threads[runtime - process->runtimes.items] =
				xcalloc(1, runtime->ops->thread_bytes);
	return thread;
}

void unwind_thread_destroy(struct unwind_thread *thread)
{
	for (size_t i = 0; i < thread->process->runtimes.count; i++)
		free(thread->runtime_threads[i]);
	free(thread);
}

static void *runtime_thread(const struct unwind_thread *thread, const struct runtime *runtime)
{
	return thread->runtime_threads[runtime - thread->process->runtimes.items];
}

void unwind_copy_stack(struct unwind_thread *thread, struct snapshot *snapshot)
{
	bool copied = snapshot->origin == SNAPSHOT_PERF;

	array_each(runtime, &thread->process->runtimes)
		if (runtime->ops->copy_stacks)
			copied |= runtime->ops->copy_stacks(runtime->process, runtime_thread(thread, runtime),
							    snapshot);
	if (!copied)
		stack_copy(&thread->hints, snapshot);
	array_each(runtime, &thread->process->runtimes)
		if (runtime->ops->copy_from_stack)
			runtime->ops->copy_from_stack(runtime->process, snapshot);
	snapshot->falls_short =
		snapshot->origin == SNAPSHOT_PERF && stack_copy_falls_short(&thread->hints, snapshot);
}

void unwind_finish_copy(struct unwind_thread *thread, struct snapshot *snapshot)
{
	array_each(runtime, &thread->process->runtimes)
		if (runtime->ops->finish_copy)
			runtime->ops->finish_copy(runtime->process, snapshot);
}

bool unwind_process_needs_stop(const struct unwind_process *process)
{
	array_each(runtime, &process->runtimes)
		if (runtime->ops->needs_stop && runtime->ops->needs_stop(runtime->process))
			return true;
	return false;
}

enum stop_advice unwind_advise_stop(struct unwind_thread *thread, pid_t tid)
{
	array_each(runtime, &thread->process->runtimes) {
		enum stop_advice advice =
			runtime->ops->advise_stop ?
				runtime->ops->advise_stop(runtime->process, runtime_thread(thread, runtime),
							  tid) :
				STOP_NEEDLESS;

		if (advice != STOP_NEEDLESS)
			return advice;
	}
	return STOP_NEEDLESS;
}

bool unwind_explain_wait(struct unwind_thread *thread, const struct snapshot *snapshot,
			 struct runtime_wait *wait)
{
	uint64_t futex = snapshot->syscall.args[0];

	if (!snapshot->syscall.abi || snapshot->syscall.traits->object != SYSCALL_ON_FUTEX)
		return false;
	array_each(runtime, &thread->process->runtimes) {
		*wait = (struct runtime_wait){ .process = runtime->process };
		if (runtime->ops->explain_wait &&
		    runtime->ops->explain_wait(runtime->process, runtime_thread(thread, runtime), snapshot,
					       futex, wait))
			return true;
	}
	return false;
}

const char *unwind_thread_name(struct unwind_thread *thread)
{
	const char *name = NULL;

	array_each(runtime, &thread->process->runtimes)
		if (!name && runtime->ops->thread_name)
			name = runtime->ops->thread_name(runtime->process, runtime_thread(thread, runtime));
	return name;
}

static uint64_t frame_address(const struct walk *walk)
{
	if (walk->pc_info->kind == PC_SIGNAL_RETURN || walk->pc_info->kind == PC_FIBER_EXIT)
		return walk->pc_info->address;
	return walk_address(walk) - (!walk->depth && walk->pc_is_exact && walk->snapshot->syscall.abi);
}

static void select_runtime(struct walk *walk, const struct runtime *runtime)
{
	walk->runtime_process = runtime->process;
	walk->runtime_thread = runtime_thread(walk->thread, runtime);
}

/* Offers the current frame to each runtime's `step`, or to its `resume`, until one takes it. */
static enum step step_by_runtime(struct walk *walk, bool resume)
{
	array_each(runtime, &walk->thread->process->runtimes) {
		enum step (*take)(struct walk *) = resume ? runtime->ops->resume : runtime->ops->step;

		select_runtime(walk, runtime);

		enum step step = take ? take(walk) : STEP_DECLINED;

		if (step == STEP_MOVED && !walk_enter(walk, &walk->registers, walk->pc_is_exact))
			return STEP_LOST;
		if (step != STEP_DECLINED)
			return step;
	}
	return STEP_DECLINED;
}

/* A return address outside all code may mean that the maps are too old, so new ones are asked for. */
static enum step resume_past_failure(struct walk *walk)
{
	if (walk->unmapped_pc >= LOWEST_CODE_ADDRESS && (!walk->pc_info || walk->pc_info->has_cfi))
		walk_set_retry(walk, RETRY_MAPS);

	enum step step = walk->pc_info ? step_by_runtime(walk, true) : STEP_DECLINED;

	return step == STEP_DECLINED ? step_by_scan(walk) : step;
}

static enum step take_step(struct walk *walk)
{
	walk->missed = walk->unmapped_pc = 0;
	walk->missed_state = false;

	const struct image *image = walk->location.image;
	size_t count = walk->unwinder->frames.count;
	bool of_runtime = image->name_table || image->generated || image->script_runtime;
	enum step step = of_runtime ? step_by_runtime(walk, false) : STEP_DECLINED;

	if (step == STEP_DECLINED)
		step = step_by_rules(walk);
	if (step == STEP_DECLINED)
		step = resume_past_failure(walk);
	if (step == STEP_LOST || walk->unwinder->frames.count > count)
		walk->outran_snapshot |= walk->missed || walk->missed_state;
	return step;
}

static bool walk_to_root(struct walk *walk)
{
	frame_list *frames = &walk->unwinder->frames;
	enum step step =
		walk_enter(walk, &walk->snapshot->registers, true) ? STEP_MOVED : resume_past_failure(walk);

	for (; step == STEP_MOVED && frames->count < UNWIND_MAX_FRAMES - 1; walk->depth++) {
		walk->unwinder->places[frames->count] = (struct frame_place){ walk_sp(walk), walk_pc(walk) };
		frames->items[frames->count++] =
			(struct unwind_frame){ walk->location.image, .address = frame_address(walk) };
		walk->location.image->frame_count++;
		walk->met_generated_code |= walk->location.image->generated;
		step = take_step(walk);
	}
	if (step == STEP_MOVED)
		walk->missed = 0;
	return step == STEP_ROOT;
}

static void name_frames(struct walk *walk)
{
	frame_list *frames = &walk->unwinder->frames;
	size_t kept = 0;

	array_each(runtime, &walk->thread->process->runtimes) {
		select_runtime(walk, runtime);
		if (runtime->ops->name_frames)
			runtime->ops->name_frames(runtime, walk);
	}
	array_each(frame, frames)
		if (frame->image || !kept || frames->items[kept - 1].image)
			frames->items[kept++] = *frame;
	frames->count = kept;
}

struct unwind_result unwind(struct unwind_thread *thread, const struct snapshot *snapshot)
{
	struct unwinder *unwinder = thread->process->unwinder;
	struct walk walk = {
		.unwinder = unwinder,
		.thread = thread,
		.snapshot = snapshot,
		.arch = snapshot->arch,
		.space = thread->process->space,
		.registers = snapshot->registers,
		.pc_is_exact = true,
	};

	address_space_update(walk.space, snapshot->maps, snapshot->tid);
	late_reader_begin(&unwinder->reader, thread->process->pid, snapshot->tid);
	script_frames_trim(&unwinder->script_frames);
	array_each(runtime, &thread->process->runtimes) {
		select_runtime(&walk, runtime);
		if (runtime->ops->begin_walk)
			runtime->ops->begin_walk(&walk);
	}
	walk.generation = address_space_version(walk.space) << GENERATION_TIME_BITS ^
			  (uint64_t)(clock_read_ns(CLOCK_MONOTONIC_COARSE) / GENERATION_NS);
	pc_cache_trim(&unwinder->pc_cache);
	unwinder->frames.count = 0;
	unwinder->search_budget = SEARCH_BUDGET;

	walk.complete = walk_to_root(&walk);
	if (walk.complete)
		stack_copy_note_complete(&thread->hints, &walk);
	else if (walk.missed && stack_copy_note_truncated(&thread->hints, &walk) && walk.retry != RETRY_MAPS)
		walk.retry = RETRY_MEMORY;
	name_frames(&walk);
	return (struct unwind_result){ unwinder->frames.items, unwinder->frames.count, walk.complete,
				       walk.retry,
				       walk.outran_snapshot && snapshot->origin == SNAPSHOT_PERF };
}

size_t unwind_describe(struct unwinder *unwinder, const struct unwind_frame *frame,
		       struct source_frame *frames, size_t limit)
{
	if (!frame->runtime)
		return symbols_describe(unwinder->symbols, frame->image, frame->address, frames, limit);
	frame->image->described_count++;
	return frame->runtime->ops->describe(frame->runtime->process, frame->cookie, frames, limit);
}

const runtime_list *unwind_process_runtimes(const struct unwind_process *process)
{
	return &process->runtimes;
}

struct address_space *unwind_process_space(const struct unwind_process *process)
{
	return process->space;
}
