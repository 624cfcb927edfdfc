/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/window.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/copier.h"
#include "profile/timeline.h"

/* A thread that has time in the window. */
struct window_thread {
	thread_id id;	  /* in the target; the key */
	thread_id source; /* 0 from a compaction until its next span */
	bool woke;
	int64_t end_us;
};

struct window {
	const struct profile *source;
	struct profile *target;
	int64_t from_us, to_us;
	struct copier *copier;
	struct table threads;
	struct table thread_serials, process_serials;
	int64_t samples, running_us;
	size_t wake_events_seen;
};

struct window *window_create(const struct profile *source, struct profile *target, int64_t from_us,
			     int64_t to_us)
{
	struct window *window = xmalloc(sizeof(*window));

	*window = (struct window){ .source = source, .target = target, .from_us = from_us, .to_us = to_us };
	window->copier = copier_create(source, target);
	table_init(&window->threads, sizeof(thread_id), sizeof(struct window_thread));
	table_init(&window->thread_serials, sizeof(uint32_t), sizeof(uint32_t));
	table_init(&window->process_serials, sizeof(uint32_t), sizeof(uint32_t));
	return window;
}

void window_destroy(struct window *window)
{
	if (!window)
		return;
	table_deinit(&window->process_serials);
	table_deinit(&window->thread_serials);
	table_deinit(&window->threads);
	copier_destroy(window->copier);
	free(window);
}

static struct window_thread *thread_for(struct window *window, thread_id id)
{
	bool added;
	thread_id copy = copier_copy(window->copier, ENTRY_THREAD, id);
	struct window_thread *known = table_put(&window->threads, &copy, &added);

	known->source = id;
	if (added) {
		const struct thread *thread = profile_thread(window->source, id);

		table_put(&window->thread_serials, &thread->serial, NULL);
		table_put(&window->process_serials, &thread->process_serial, NULL);
	}
	return known;
}

/* False if none of the span lies in the range. */
static bool clip(struct span *span, int64_t from_us, int64_t to_us)
{
	struct slice whole = { .start_us = span->start_us, .length_us = MAX(span->length_us, 1) };
	int64_t end_us = span->start_us + span->length_us;

	if (whole.start_us >= to_us || whole.start_us + whole.length_us <= from_us)
		return false;
	whole.weight_us = span->weight_us;
	span->weight_us = slice_weight_within(&whole, from_us, to_us);
	whole.weight_us = span->samples;
	span->samples = (uint32_t)slice_weight_within(&whole, from_us, to_us);
	span->start_us = MAX(span->start_us, from_us);
	span->length_us = MIN(end_us, to_us) - span->start_us;
	if (span->wait_us && end_us > to_us)
		span->wait_us = MAX(span->wait_us - (end_us - to_us), 1);
	return true;
}

void window_add_span(struct window *window, const struct span *span, bool catch_up)
{
	struct span part = *span;

	if (!clip(&part, catch_up ? INT64_MIN : window->from_us, window->to_us))
		return;

	struct window_thread *known = thread_for(window, span->thread);

	known->woke |= !part.wait_us || part.start_us + part.length_us - part.wait_us > window->from_us;
	part.thread = known->id;
	part.activity = copier_copy(window->copier, ENTRY_ACTIVITY, span->activity);
	/* A span that missed its own window starts this one, and moves the thread's later spans back. */
	part.start_us = MAX(part.start_us - window->from_us, known->end_us);
	if (!profile_thread_overlaps(window->source, span->thread))
		known->end_us = part.start_us + part.length_us;
	window->samples += part.samples;
	if (profile_activity(window->source, span->activity)->state == STATE_RUNNING)
		window->running_us += part.weight_us;
	profile_set_status(window->target, part.thread, part.activity, false);
	profile_admit_span(window->target, &part);
}

static void on_span(void *window, const struct span *span)
{
	window_add_span(window, span, false);
}

struct window *window_create_listening(struct profile *source, struct profile *target, int64_t from_us,
				       int64_t to_us)
{
	struct window *window = window_create(source, target, from_us, to_us);

	source->forward_only = true;
	/* --min-wait goes by the whole length of a wait, so it is applied before the window cuts that. */
	source->min_wait_us = target->min_wait_us;
	profile_listen(source, (struct profile_listener){ .on_span = on_span, .context = window });
	return window;
}

static void update_figures(struct window *window, const struct summary *before)
{
	const struct summary *now = &window->source->summary;
	struct summary *summary = &window->target->summary;
	/* Figures that grow after the last tick are counted in the run's last microsecond. */
	int64_t start_us = MIN(before->duration_us, MAX(now->duration_us - 1, 0));
	struct slice gain = { .start_us = start_us, .length_us = MAX(now->duration_us - start_us, 1) };

	for (size_t i = 0; i < summary_field_count; i++) {
		int64_t value = summary_get(now, i);

		if (summary_fields[i].accrues) {
			gain.weight_us = value - summary_get(before, i);
			value = MAX(summary_get(summary, i) +
					    slice_weight_within(&gain, window->from_us, window->to_us),
				    0);
		}
		summary_set(summary, i, value);
	}
	summary->start_unix_us += window->from_us;
	summary->attached |= window->from_us > 0;
	summary->min_wait_us = profile_min_wait_us(window->source);
	summary->samples = window->samples;
	summary->sampled_cpu_us = window->running_us;
	/* The kernel's count of CPU time is known only for the whole run. */
	summary->kernel_cpu_us =
		window->from_us > 0 || window->to_us < now->duration_us ? 0 : now->kernel_cpu_us;
	summary->threads = window->thread_serials.count;
	summary->processes = window->process_serials.count;
}

static bool overlaps(const struct window *window, const struct deadlock *deadlock)
{
	return deadlock->since_us < window->to_us &&
	       (!deadlock->until_us || deadlock->until_us > window->from_us);
}

static void update_deadlocks(struct window *window)
{
	struct profile *target = window->target;

	target->deadlocks.count = 0;
	for (struct deadlock deadlock = { 0 }; profile_next_deadlock(window->source, &deadlock);) {
		for (size_t i = 0; i < deadlock.count && overlaps(window, &deadlock); i++) {
			struct deadlock_member member = deadlock.members[i];

			member.thread = copier_copy(window->copier, ENTRY_THREAD, member.thread);
			member.activity = copier_copy(window->copier, ENTRY_ACTIVITY, member.activity);
			member.since_us = MAX(member.since_us - window->from_us, 0);
			member.until_us = member.until_us && member.until_us < window->to_us ?
						  member.until_us - window->from_us :
						  0;
			array_push(&target->deadlocks, member);
		}
	}
}

/* The edges of traced stretches are moved into the window, so that a stretch that it cuts stays one. */
static void update_wake_events(struct window *window)
{
	int64_t from_ns = MIN(window->from_us, INT64_MAX / NS_PER_US) * NS_PER_US;
	int64_t to_ns = MIN(window->to_us, INT64_MAX / NS_PER_US) * NS_PER_US;

	while (window->wake_events_seen < window->source->wake_events.count) {
		struct wake_event event = window->source->wake_events.items[window->wake_events_seen++];

		if (event.kind > WAKE_EVENT_TRACE_ENDS &&
		    (event.time_ns <= from_ns || event.time_ns >= to_ns))
			continue;
		event.time_ns = CLAMP(event.time_ns, from_ns, to_ns) - from_ns;
		copier_renumber(window->copier, ENTRY_THREAD, &event.thread);
		copier_renumber(window->copier, ENTRY_THREAD, &event.waker);
		copier_renumber(window->copier, ENTRY_ACTIVITY, &event.activity);
		profile_add_wake_event(window->target, &event);
	}
}

void window_update(struct window *window, const struct summary *before)
{
	const struct profile *source = window->source;
	struct profile *target = window->target;

	update_figures(window, before);
	update_deadlocks(window);
	update_wake_events(window);
	target->summary.title = copier_copy(window->copier, ENTRY_STRING, source->summary.title);
	target->summary.capture = copier_copy(window->copier, ENTRY_STRING, source->summary.capture);
	target->summary.labels = copier_copy(window->copier, ENTRY_STRING, source->summary.labels);
	for (size_t i = 0; i < source->summary.notes.count; i++)
		profile_add_note(target, profile_string(source, source->summary.notes.items[i]));
	table_each(const struct window_thread, known, &window->threads)
		if (known->woke && source->statuses.items[known->source].ran)
			target->statuses.items[known->id].ran = true;
}

void window_forget_ids(struct window *window)
{
	copier_destroy(window->copier);
	window->copier = copier_create(window->source, window->target);
	table_each(struct window_thread, known, &window->threads)
		known->source = 0;
}
