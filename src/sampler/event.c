/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/event.h"

#include <sys/eventfd.h>

#include "base/alloc.h"
#include "base/clock.h"

#define QUIET_NS NS_PER_S
#define QUIET_TICK_NS (50 * NS_PER_MS)

static bool has_sample(const struct event *event)
{
	return event->kind == EVENT_SAMPLE || event->kind == EVENT_STACK;
}

static size_t size_of(const struct event *event)
{
	const struct snapshot *snapshot = has_sample(event) ? event->sample.snapshot : NULL;

	return sizeof(*event) + (snapshot ? sizeof(*snapshot) + snapshot->byte_count : 0);
}

static void append(struct event_queue *queue, const struct event *event)
{
	struct event *copy = xmemdup(event, sizeof(*event));

	atomic_fetch_add(&queue->bytes, size_of(event));
	copy->next = atomic_load(&queue->newest);
	while (!atomic_compare_exchange_weak(&queue->newest, &copy->next, copy))
		continue;
}

static void push_tick(struct event_queue *queue, const struct event *event)
{
	if (!queue->only_ticks_since_ns || event->tick.last)
		queue->only_ticks_since_ns = event->time_ns;
	queue->latest = *event;
	queue->latest.tick.quiet = event->time_ns - queue->only_ticks_since_ns > QUIET_NS;
	if (queue->latest.tick.quiet && !event->probe_data &&
	    event->time_ns - queue->appended_ns < QUIET_TICK_NS)
		return;
	queue->appended_ns = event->time_ns;
	append(queue, &queue->latest);
}

void event_queue_push(struct event_queue *queue, const struct event *event)
{
	bool was_quiet = queue->latest.tick.quiet;

	if (event->kind == EVENT_TICK) {
		push_tick(queue, event);
		return;
	}
	if (was_quiet && queue->appended_ns != queue->latest.time_ns)
		append(queue, &queue->latest);
	queue->only_ticks_since_ns = 0;
	queue->latest.tick.quiet = false;
	append(queue, event);
	if (was_quiet)
		eventfd_write(queue->wake_fd, 1);
}

struct event *event_queue_take(struct event_queue *queue)
{
	struct event *oldest = NULL;

	for (struct event *event = atomic_exchange(&queue->newest, NULL), *older; event; event = older) {
		older = event->next;
		event->next = oldest;
		oldest = event;
	}
	return oldest;
}

struct event *event_destroy(struct event_queue *queue, struct event *event)
{
	struct event *next = event->next;

	atomic_fetch_sub(&queue->bytes, size_of(event));
	if (has_sample(event)) {
		snapshot_destroy(event->sample.snapshot);
		free(event->sample.kernel_frames);
	}
	free(event->probe_data);
	free(event->text);
	free(event);
	return next;
}
