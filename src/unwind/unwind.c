/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/unwind.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "runtimes/go/go_step.h"
#include "symbols/symtab.h"
#include "unwind/fallback.h"
#include "unwind/stack_copy.h"
#include "unwind/step.h"

/* In words examined: enough for a scan of the largest snapshot. */
enum { SEARCH_BUDGET = 2 << 20, LOWEST_CODE_ADDRESS = 0x10000 };

/* For how long what was read of generated code is believed. */
#define GENERATION_NS (5 * NS_PER_S)

struct unwinder *unwinder_create(struct symbols *symbols, enum unwind_engine engine)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->symbols = symbols;
	unwinder->engine = engine;
	pc_cache_init(&unwinder->pc_cache);
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	libunwind_deinit(&unwinder->libunwind);
	pc_cache_deinit(&unwinder->pc_cache);
	array_deinit(&unwinder->frames);
	free(unwinder);
}

struct unwind_process *unwind_process_create(struct unwinder *unwinder, pid_t pid)
{
	struct unwind_process *process = xcalloc(1, sizeof(*process));

	process->unwinder = unwinder;
	process->pid = pid;
	process->space = address_space_create(unwinder->symbols, pid);
	process->go = go_process_create(pid, process->space);
	return process;
}

void unwind_process_destroy(struct unwind_process *process)
{
	go_process_destroy(process->go);
	address_space_destroy(process->space);
	free(process);
}

struct unwind_thread *unwind_thread_create(struct unwind_process *process, pid_t tid)
{
	struct unwind_thread *thread = xcalloc(1, sizeof(*thread));

	thread->process = process;
	thread->tid = tid;
	return thread;
}

void unwind_thread_destroy(struct unwind_thread *thread)
{
	free(thread);
}

void unwind_copy_stack(struct unwind_thread *thread, struct snapshot *snapshot)
{
	if (snapshot->origin == SNAPSHOT_PERF)
		go_thread_copy_late(&thread->go, thread->process->go, snapshot);
	else if (!go_thread_copy(&thread->go, thread->process->go, snapshot))
		stack_copy(&thread->hints, snapshot);
}

static uint64_t frame_address(const struct walk *walk)
{
	if (walk->location.image->jit)
		return address_space_name_jit_code(walk->space, walk_address(walk));
	if (walk->pc_info->kind == PC_SIGNAL_RETURN || walk->pc_info->kind == PC_FIBER_EXIT)
		return walk->pc_info->address;
	return walk_address(walk) - (!walk->depth && walk->pc_is_exact && walk->snapshot->syscall.abi);
}

/* Go's steps only set the registers. */
static enum step settle(struct walk *walk, enum step step)
{
	return step == STEP_MOVED && !walk_enter(walk, &walk->registers, walk->pc_is_exact) ? STEP_LOST :
											      step;
}

/* Where a return address lay in no code, the maps may just be too old. */
static enum step resume_past_failure(struct walk *walk)
{
	if (walk->unmapped_pc >= LOWEST_CODE_ADDRESS && (!walk->pc_info || walk->pc_info->has_cfi))
		walk_set_retry(walk, RETRY_MAPS);

	enum step step = walk->pc_info ? settle(walk, go_step_resume(walk)) : STEP_DECLINED;

	return step == STEP_DECLINED ? fallback_by_scan(walk) : step;
}

static enum step take_step(struct walk *walk)
{
	walk->missed = walk->unmapped_pc = 0;

	enum step step = walk->location.image->go ? settle(walk, go_step(walk)) : STEP_DECLINED;

	if (step == STEP_DECLINED)
		step = step_by_rules(walk);
	return step == STEP_DECLINED ? resume_past_failure(walk) : step;
}

static bool walk_to_root(struct walk *walk)
{
	frame_list *frames = &walk->unwinder->frames;
	enum step step =
		walk_enter(walk, &walk->snapshot->registers, true) ? STEP_MOVED : resume_past_failure(walk);

	for (; step == STEP_MOVED && frames->count < UNWIND_MAX_FRAMES - 1; walk->depth++) {
		array_push(frames, (struct unwind_frame){ walk->location.image, frame_address(walk) });
		walk->location.image->frame_count++;
		step = take_step(walk);
	}
	if (step == STEP_MOVED)
		walk->missed = 0;
	return step == STEP_ROOT;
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
	go_process_update(thread->process->go, snapshot->tid);
	walk.generation = address_space_version(walk.space) << 24 ^
			  (uint64_t)(clock_read_ns(CLOCK_MONOTONIC_COARSE) / GENERATION_NS);
	pc_cache_trim(&unwinder->pc_cache);
	unwinder->frames.count = 0;
	unwinder->search_budget = SEARCH_BUDGET;

	bool complete = walk_to_root(&walk);

	if (complete)
		stack_copy_note_complete(&thread->hints, &walk);
	else if (walk.missed && stack_copy_note_truncated(&thread->hints, &walk) && walk.retry != RETRY_MAPS)
		walk.retry = RETRY_MEMORY;
	return (struct unwind_result){ unwinder->frames.items, unwinder->frames.count, complete, walk.retry };
}

struct address_space *unwind_process_space(const struct unwind_process *process)
{
	return process->space;
}
