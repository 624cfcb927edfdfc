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
	struct table members;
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
	table_init(&window->members, sizeof(thread_id), sizeof(struct window_thread));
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
	table_deinit(&window->members);
	copier_destroy(window->copier);
	free(window);
}

static struct window_thread *member_for(struct window *window, thread_id id)
{
	bool added;
	thread_id copy = copier_copy(window->copier, ENTRY_THREAD, id);
	struct window_thread *member = table_put(&window->members, &copy, &added);

	member->source = id;
	if (added) {
		const struct thread *thread = profile_thread(window->source, id);

		table_put(&window->thread_serials, &thread->serial, NULL);
		table_put(&window->process_serials, &thread->process_serial, NULL);
	}
	return member;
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

	struct window_thread *member = member_for(window, span->thread);

	member->woke |= !part.wait_us || part.start_us + part.length_us - part.wait_us > window->from_us;
	part.thread = member->id;
	part.activity = copier_copy(window->copier, ENTRY_ACTIVITY, span->activity);
	/* A span that missed its own window starts this one, and moves the thread's later spans back. */
	part.start_us = MAX(part.start_us - window->from_us, member->end_us);
	if (!profile_thread_overlaps(window->source, span->thread))
		member->end_us = part.start_us + part.length_us;
	window->samples += part.samples;
	if (profile_activity(window->source, span->activity)->state == STATE_RUNNING)
		window->running_us += part.weight_us;
	profile_set_status(window->target, part.thread, part.activity, false);
	profile_admit_span(window->target, &part);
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

/* Whether a deadlock existed at some time in the window.  An `until_us` of 0 means that it has not ended. */
static bool overlaps(const struct window *window, int64_t since_us, int64_t until_us)
{
	return since_us < window->to_us && (!until_us || until_us > window->from_us);
}

static void update_deadlocks(struct window *window)
{
	const struct profile *source = window->source;
	struct profile *target = window->target;

	target->deadlocks.count = 0;
	for (size_t first = 0, end = 0; first < source->deadlocks.count; first = end) {
		const struct deadlock_member *members = source->deadlocks.items;
		int64_t closed_us = 0;

		for (; end < source->deadlocks.count && members[end].cycle == members[first].cycle; end++)
			closed_us = MAX(closed_us, members[end].since_us);
		for (size_t i = first; i < end && overlaps(window, closed_us, members[first].until_us); i++) {
			struct deadlock_member member = members[i];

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
	table_each(const struct window_thread, member, &window->members)
		if (member->woke && source->statuses.items[member->source].ran)
			target->statuses.items[member->id].ran = true;
}

void window_forget_ids(struct window *window)
{
	copier_destroy(window->copier);
	window->copier = copier_create(window->source, window->target);
	table_each(struct window_thread, member, &window->members)
		member->source = 0;
}
