/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/gain/wake_graph.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/memo.h"

/* A thread can be woken while it is still leaving its CPU, and so before the record of that. */
#define EARLY_WAKE_NS (20 * NS_PER_US)

enum { FREQUENT_BLOCKS = 20 }; /* from this many on, a thread waits often: see struct graph_tail */

/*
 * A step is a thread's running from one wait or wake to the next, or one sleep.  Its pieces all get one kind.
 * A mark says how a step begins or ends.  The last two are hashed with the other thread's name and the place.
 */
enum { MARK_TRACE_EDGE, MARK_SLEEP, MARK_WOKEN, MARK_WAKES };

struct thread_cursor {
	enum { CURSOR_UNKNOWN, CURSOR_RUNNING, CURSOR_READY, CURSOR_BLOCKED } state;
	bool in_stretch;
	int64_t since_ns, early_wake_ns;
	uint32_t last_piece, step, cpu;
	uint32_t blocks, last_block; /* how often it has blocked, and its last piece before that */
	activity_id wait_sample;     /* of the wait in progress */
};

/* Until the graph is complete, the `kind` of its pieces and samples is an index among the steps. */
struct graph_builder {
	struct wake_graph *graph;
	ARRAY(struct piece_kind) steps;
	ARRAY(struct thread_cursor) cursors;
	ARRAY(uint32_t) in_stretch;
	int64_t stretch_start_ns; /* -1 outside a traced stretch */
};

static uint32_t mix_marks(uint32_t a, uint32_t b, uint32_t c)
{
	return (uint32_t)hash_bytes((uint32_t[]){ a, b, c }, sizeof(uint32_t[3]));
}

static uint32_t add_step(struct graph_builder *builder, uint32_t thread, enum piece_type type,
			 uint32_t beginning)
{
	array_push(&builder->steps, (struct piece_kind){ thread, type, beginning, MARK_TRACE_EDGE });
	return (uint32_t)builder->steps.count - 1;
}

/* Returns the thread's index, which is also that of its cursor. */
static uint32_t enter_thread(struct graph_builder *builder, thread_id id)
{
	struct wake_graph *graph = builder->graph;
	uint32_t index = table_intern(&graph->threads, &profile_thread(graph->profile, id)->serial);

	wake_graph_thread(graph, index)->id = id;
	if (!memo_at(&builder->cursors, index)->in_stretch) {
		uint32_t step = add_step(builder, index, PIECE_RUNNING, MARK_TRACE_EDGE);

		builder->cursors.items[index] = (struct thread_cursor){ .in_stretch = true,
									.since_ns = builder->stretch_start_ns,
									.step = step,
									.cpu = UINT32_MAX };
		array_push(&builder->in_stretch, index);
	}
	return index;
}

/* Ends the thread's piece in progress.  The pointer lasts until the next piece is added. */
static struct graph_piece *add_piece(struct graph_builder *builder, uint32_t thread, enum piece_type type,
				     int64_t end_ns)
{
	struct wake_graph *graph = builder->graph;
	struct thread_cursor *cursor = &builder->cursors.items[thread];

	array_push(&graph->pieces,
		   (struct graph_piece){ cursor->since_ns, end_ns, type, thread, cursor->last_piece,
					 .kind = type == PIECE_RUNNING ? cursor->step : 0,
					 .cpu = cursor->cpu });
	cursor->last_piece = (uint32_t)graph->pieces.count - 1;
	cursor->since_ns = end_ns;
	return array_last(&graph->pieces);
}

static void end_step(struct graph_builder *builder, uint32_t thread, uint32_t mark)
{
	struct thread_cursor *cursor = &builder->cursors.items[thread];

	builder->steps.items[cursor->step].ending = mark;
	cursor->step = add_step(builder, thread, PIECE_RUNNING, mark);
}

/* A sleep's kind has the same beginning as the running step before it. */
static void end_sleep(struct graph_builder *builder, uint32_t thread, int64_t time_ns)
{
	struct thread_cursor *cursor = &builder->cursors.items[thread];
	uint32_t step = add_step(builder, thread, PIECE_SLEEP, builder->steps.items[cursor->step].beginning);
	struct graph_piece *piece = add_piece(builder, thread, PIECE_SLEEP, time_ns);
	/* However many ticks fall in a wait, it has one sample. */
	double ticks = piece_ns(piece) * (double)builder->graph->profile->summary.rate_hz / NS_PER_S;

	piece->kind = step;
	if (cursor->wait_sample)
		array_push(&builder->graph->samples,
			   (struct graph_sample){ step, cursor->wait_sample, MAX(ticks, 1) });
	end_step(builder, thread, MARK_SLEEP);
}

static string_id name_of(const struct graph_builder *builder, thread_id id)
{
	return profile_thread(builder->graph->profile, id)->name;
}

static void take_wake(struct graph_builder *builder, uint32_t thread, const struct wake_event *event)
{
	uint32_t waker = event->waker ? enter_thread(builder, event->waker) : 0, waker_piece = 0;
	struct thread_cursor *cursor = &builder->cursors.items[thread];

	if (event->waker) {
		add_piece(builder, waker, PIECE_RUNNING, event->time_ns);
		end_step(builder, waker,
			 mix_marks(MARK_WAKES, name_of(builder, event->thread), event->place));
		builder->cursors.items[waker].state = CURSOR_RUNNING;
		waker_piece = builder->cursors.items[waker].last_piece;
	}
	if (cursor->state == CURSOR_RUNNING)
		cursor->early_wake_ns = event->time_ns;
	if (cursor->state == CURSOR_RUNNING || cursor->state == CURSOR_READY)
		return;
	if (event->waker) {
		add_piece(builder, thread, PIECE_WOKEN, event->time_ns)->waker = waker_piece;
		end_step(builder, thread,
			 mix_marks(MARK_WOKEN, name_of(builder, event->waker), event->place));
	} else {
		end_sleep(builder, thread, event->time_ns);
	}
	cursor->state = CURSOR_READY;
}

static void take_switch(struct graph_builder *builder, uint32_t thread, const struct wake_event *event)
{
	struct thread_cursor *cursor = &builder->cursors.items[thread];
	bool woken = cursor->early_wake_ns && event->time_ns - cursor->early_wake_ns < EARLY_WAKE_NS;

	cursor->cpu = event->place;
	if (event->kind != WAKE_EVENT_SWITCH_IN) {
		add_piece(builder, thread, PIECE_RUNNING, event->time_ns);
		cursor->state = event->kind == WAKE_EVENT_BLOCKED && !woken ? CURSOR_BLOCKED : CURSOR_READY;
		if (cursor->state == CURSOR_BLOCKED) {
			cursor->blocks++;
			cursor->last_block = cursor->last_piece;
		}
	} else {
		if (cursor->state == CURSOR_READY || cursor->state == CURSOR_RUNNING)
			add_piece(builder, thread, PIECE_CPU_WAIT, event->time_ns);
		else
			end_sleep(builder, thread, event->time_ns);
		cursor->state = CURSOR_RUNNING;
	}
	cursor->wait_sample = 0;
	cursor->early_wake_ns = 0;
}

/* A thread that never leaves its CPU makes no event but its samples. */
static void take_sample(struct graph_builder *builder, uint32_t thread, activity_id activity)
{
	struct thread_cursor *cursor = &builder->cursors.items[thread];

	if (profile_activity(builder->graph->profile, activity)->state != STATE_RUNNING) {
		cursor->wait_sample = activity;
	} else if (cursor->state != CURSOR_BLOCKED) {
		array_push(&builder->graph->samples, (struct graph_sample){ cursor->step, activity, 1 });
		cursor->state = cursor->state ?: CURSOR_RUNNING;
	}
}

static void end_stretch(struct graph_builder *builder, int64_t time_ns)
{
	array_each(thread, &builder->in_stretch) {
		struct thread_cursor *cursor = &builder->cursors.items[*thread];

		if (cursor->state == CURSOR_RUNNING || cursor->state == CURSOR_READY)
			add_piece(builder, *thread,
				  cursor->state == CURSOR_READY ? PIECE_CPU_WAIT : PIECE_RUNNING, time_ns);
		if (cursor->blocks >= FREQUENT_BLOCKS)
			cursor->last_piece = cursor->last_block;
		if (cursor->last_piece)
			array_push(&builder->graph->tails,
				   (struct graph_tail){ cursor->last_piece, builder->stretch_start_ns });
		cursor->in_stretch = false;
	}
	builder->in_stretch.count = 0;
	builder->graph->traced_ns += (double)(time_ns - builder->stretch_start_ns);
	builder->stretch_start_ns = -1;
}

static void take_event(struct graph_builder *builder, const struct wake_event *event)
{
	if (builder->stretch_start_ns < 0) {
		if (event->kind == WAKE_EVENT_TRACE_BEGINS)
			builder->stretch_start_ns = event->time_ns;
	} else if (event->kind == WAKE_EVENT_TRACE_ENDS) {
		end_stretch(builder, event->time_ns);
	} else if (event->kind == WAKE_EVENT_SAMPLE) {
		take_sample(builder, enter_thread(builder, event->thread), event->activity);
	} else if (event->kind == WAKE_EVENT_WOKEN) {
		take_wake(builder, enter_thread(builder, event->thread), event);
	} else if (event->kind >= WAKE_EVENT_SWITCH_IN && event->kind <= WAKE_EVENT_BLOCKED) {
		take_switch(builder, enter_thread(builder, event->thread), event);
	}
}

static uint32_t kind_of(const struct graph_builder *builder, uint32_t step)
{
	return step ? table_intern(&builder->graph->kinds, &builder->steps.items[step]) : 0;
}

static void sum_up(const struct graph_builder *builder)
{
	struct wake_graph *graph = builder->graph;

	array_each(sample, &graph->samples)
		sample->kind = kind_of(builder, sample->kind);
	for (size_t i = 1; i < graph->pieces.count; i++) {
		struct graph_piece *piece = &graph->pieces.items[i];
		struct graph_thread *thread = wake_graph_thread(graph, piece->thread);

		piece->kind = kind_of(builder, piece->kind);
		((struct piece_kind *)table_at(&graph->kinds, piece->kind))->ns += piece_ns(piece);
		thread->running_ns += piece->type == PIECE_RUNNING ? piece_ns(piece) : 0;
		thread->cpu_wait_ns += piece->type == PIECE_CPU_WAIT ? piece_ns(piece) : 0;
		thread->wakeups += piece->type >= PIECE_SLEEP;
		thread->woken += piece->type == PIECE_WOKEN;
	}
}

static int compare_events(const void *left, const void *right)
{
	const struct wake_event *a = *(const struct wake_event *const *)left;
	const struct wake_event *b = *(const struct wake_event *const *)right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a, b);
}

void wake_graph_init(struct wake_graph *graph, const struct profile *profile)
{
	struct graph_builder builder = { graph, .stretch_start_ns = -1 };
	ARRAY(const struct wake_event *) events = { 0 };

	*graph = (struct wake_graph){ profile };
	table_init(&graph->threads, sizeof(uint32_t), sizeof(struct graph_thread));
	table_init(&graph->kinds, offsetof(struct piece_kind, ns), sizeof(struct piece_kind));
	table_intern(&graph->kinds, &(struct piece_kind){ .type = PIECE_WOKEN });
	array_resize(&graph->pieces, 1);
	array_resize(&builder.steps, 1);
	array_each(event, &profile->wake_events)
		array_push(&events, event);
	array_sort(&events, compare_events);
	array_each(event, &events)
		take_event(&builder, *event);
	if (builder.stretch_start_ns >= 0 && events.count)
		end_stretch(&builder, (*array_last(&events))->time_ns);
	sum_up(&builder);
	array_deinit(&events);
	array_deinit(&builder.in_stretch);
	array_deinit(&builder.cursors);
	array_deinit(&builder.steps);
}

void wake_graph_deinit(struct wake_graph *graph)
{
	array_deinit(&graph->samples);
	array_deinit(&graph->tails);
	array_deinit(&graph->pieces);
	table_deinit(&graph->kinds);
	table_deinit(&graph->threads);
}
