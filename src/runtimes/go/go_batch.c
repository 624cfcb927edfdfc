/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Each goroutine's g is read three times.  The first read only says which memory to copy.  The second is
 * the sample, and the stack and a third read follow it in the same system call.  If the first were the
 * sample, a short wait would seldom last until its stack had been copied, and long waits would be favoured.
 */
#include "runtimes/go/go_batch.h"

#include <string.h>

#include "base/alloc.h"
#include "process/memory.h"

enum { ROUNDS = 3, MAX_STACK_BYTES = 1 << 20 };

/* Copied below a goroutine's SP, in case it parks deeper between the first read and the second. */
enum { SPARE_BYTES = 1024 };

#define GOLDEN_FRACTION 0.61803399

enum { READ_BEFORE, READ_STACK, READ_AFTER, READS_EACH };

struct batch_scratch {
	struct scatter_read reads[READS_EACH * GO_BATCH_MAX];
	struct go_copy *pending[GO_BATCH_MAX];
	size_t pending_count;
	unsigned char g_bytes[]; /* room for two reads of each g */
};

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* A stride of the golden ratio spreads most evenly, and one coprime with the population visits everything. */
static void begin_scan(struct go_scan_cursor *cursor, uint64_t population)
{
	cursor->population = population;
	cursor->next %= population;
	cursor->stride = (uint64_t)((double)population * GOLDEN_FRACTION);
	while (common_divisor(population, cursor->stride) != 1)
		cursor->stride++;
}

/* runtime.allgs never shrinks, but it moves as it grows, so its address is read for each batch. */
static bool read_addresses(struct go_batch *batch, struct batch_scratch *scratch)
{
	struct go_scan_cursor *cursor = &batch->cursor;
	struct {
		uint64_t items, length;
	} all;

	if (memory_read(batch->job.tid, batch->job.runtime.all_g, &all, sizeof(all)) != sizeof(all) ||
	    !all.length || all.length > UINT32_MAX)
		return false;
	if (!cursor->population)
		begin_scan(cursor, all.length);
	batch->count = MIN(batch->count, cursor->population);
	for (size_t i = 0; i < batch->count; i++) {
		scratch->reads[i] = (struct scatter_read){
			.address = all.items + cursor->next * sizeof(uint64_t),
			.buffer = &batch->copies[i].state.goroutine.address,
			.size = sizeof(uint64_t),
		};
		cursor->next = (cursor->next + cursor->stride) % cursor->population;
	}
	memory_read_scattered(batch->job.tid, scratch->reads, batch->count);
	return true;
}

static struct scatter_read plan_g(const struct go_batch *batch, struct batch_scratch *scratch, size_t slot,
				  const struct go_copy *copy)
{
	size_t size = batch->job.runtime.layout.g_bytes;

	return (struct scatter_read){ .address = copy->state.goroutine.address,
				      .buffer = scratch->g_bytes + slot * size,
				      .size = size };
}

static struct go_g parse_g(const struct go_batch *batch, const struct scatter_read *read)
{
	return read->done ? go_parse_g(&batch->job.runtime, read->address, read->buffer) : (struct go_g){ 0 };
}

static void read_first(struct go_batch *batch, struct batch_scratch *scratch)
{
	for (size_t i = 0; i < batch->count; i++)
		scratch->reads[i] = plan_g(batch, scratch, i, &batch->copies[i]);
	memory_read_scattered(batch->job.tid, scratch->reads, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		batch->copies[i].state.goroutine = parse_g(batch, &scratch->reads[i]);
		if (scratch->reads[i].done)
			scratch->pending[scratch->pending_count++] = &batch->copies[i];
	}
}

static struct scatter_read plan_stack(struct go_copy *copy)
{
	const struct go_g *g = &copy->state.goroutine;
	struct go_stack_copy *stack = &copy->stack;
	uint64_t sp = go_g_holds(g, g->saved_sp) ? g->saved_sp : g->stack_high;

	stack->address = sp - MIN(SPARE_BYTES, sp - g->stack_low);
	stack->size = go_g_is_dead(g) ? 0 : MIN(g->stack_high - stack->address, MAX_STACK_BYTES);
	stack->bytes = xreallocarray(stack->bytes, stack->size + 1, 1);
	return (struct scatter_read){ .address = stack->address,
				      .buffer = stack->bytes,
				      .size = stack->size };
}

/* Takes one goroutine's reads.  False if it changed meanwhile, and needs another round. */
static bool accept_reads(const struct go_batch *batch, struct go_copy *copy, const struct scatter_read *reads,
			 bool first_round)
{
	struct go_g before = parse_g(batch, &reads[READ_BEFORE]), after = parse_g(batch, &reads[READ_AFTER]);
	struct go_g *g = &copy->state.goroutine;
	bool covered = reads[READ_STACK].done && before.stack_high == g->stack_high &&
		       before.saved_sp - copy->stack.address < copy->stack.size;

	/* A goroutine that was parked in the first round counts as parked, even if it runs in a later one. */
	if (first_round || go_g_is_parked(&before))
		*g = before;
	if (go_g_is_parked(&before) && covered && before.status != GO_COPYSTACK &&
	    !memcmp(&before, &after, sizeof(before)))
		return true;
	copy->stack.size = 0;
	return !go_g_is_parked(g);
}

static void read_round(struct go_batch *batch, struct batch_scratch *scratch, bool first_round)
{
	size_t count = scratch->pending_count;

	for (size_t i = 0; i < count; i++) {
		struct scatter_read *reads = &scratch->reads[READS_EACH * i];

		reads[READ_BEFORE] = plan_g(batch, scratch, 2 * i, scratch->pending[i]);
		reads[READ_STACK] = plan_stack(scratch->pending[i]);
		reads[READ_AFTER] = plan_g(batch, scratch, 2 * i + 1, scratch->pending[i]);
	}
	memory_read_scattered(batch->job.tid, scratch->reads, READS_EACH * count);
	scratch->pending_count = 0;
	for (size_t i = 0; i < count; i++)
		if (!accept_reads(batch, scratch->pending[i], &scratch->reads[READS_EACH * i], first_round))
			scratch->pending[scratch->pending_count++] = scratch->pending[i];
}

/* A goroutine that parks in a callback keeps its thread, and the C frames are on that thread's stack. */
static void read_c_frames(const struct go_batch *batch, struct go_copy *copy)
{
	const struct go_runtime *runtime = &batch->job.runtime;
	struct go_stack_copy *stack = &copy->g0_stack;
	struct go_state *state = &copy->state;
	pid_t tid = batch->job.tid;
	struct go_g again;
	struct go_m m;

	if (!go_read_m(runtime, tid, state->goroutine.locked_m, &m) ||
	    (!m.c_calls && !go_g_is_foreign(&state->goroutine)) || !go_read_g(runtime, tid, m.g0, &state->g0))
		return;
	stack->address = state->g0.saved_sp;
	stack->size = MIN(go_state_g0_bytes(state, batch->maps, stack->address), MAX_STACK_BYTES);
	stack->bytes = xmalloc(stack->size + 1);
	stack->size = memory_read(tid, stack->address, stack->bytes, stack->size);
	if (!go_read_g(runtime, tid, state->goroutine.address, &again) ||
	    memcmp(&again, &state->goroutine, sizeof(again)) != 0)
		stack->size = 0;
}

static void run_batch(struct go_job *job)
{
	struct go_batch *batch = (struct go_batch *)job;
	AUTO_FREE struct batch_scratch *scratch =
		xmalloc(sizeof(*scratch) + 2 * batch->count * job->runtime.layout.g_bytes);

	scratch->pending_count = 0;
	if (!read_addresses(batch, scratch)) {
		batch->count = 0;
		return;
	}
	read_first(batch, scratch);
	for (unsigned round = 0; round < ROUNDS && scratch->pending_count; round++)
		read_round(batch, scratch, round == 0);
	for (struct go_copy *copy = batch->copies; copy < batch->copies + batch->count; copy++) {
		copy->state.text = job->runtime.text;
		copy->state.text_end = job->runtime.text_end;
		if (copy->stack.size)
			read_c_frames(batch, copy);
	}
}

static void destroy_job(void *job)
{
	go_batch_destroy(job);
}

struct go_batch *go_batch_take(struct go_process *process, const struct go_runtime *runtime,
			       struct go_scan_cursor cursor, size_t count)
{
	count = MIN(count, GO_BATCH_MAX);
	struct go_batch *batch = xcalloc(1, sizeof(*batch) + count * sizeof(batch->copies[0]));

	batch->job = (struct go_job){ .run = run_batch, .destroy = destroy_job, .runtime = *runtime };
	batch->maps = maps_hold(address_space_maps(process->space));
	batch->cursor = cursor;
	batch->count = count;
	return go_process_run(process, &batch->job) ? batch : NULL;
}

void go_batch_destroy(struct go_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		free(batch->copies[i].stack.bytes);
		free(batch->copies[i].g0_stack.bytes);
	}
	maps_release(batch->maps);
	free(batch);
}
