/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/profile.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "profile/memo.h"
#include "profile/stall_log.h"

enum { STRING_OVERHEAD_BYTES = 64, SPARE_THREAD_NAMES = 10000 };

/* wprof(5) documents these limits. */
static const struct profile_limits default_limits = {
	.string_bytes = 256 << 20,
	.frames = 2000000,
	.stacks = 8000000,
	.activities = 2000000,
	.threads = 500000,
	.totals = 2000000,
	.steps = 200000000,
};

/* Recursive, because the functions that write call each other, and listeners call them too. */
struct profile_lock {
	pthread_mutex_t mutex;
};

/* A writer excludes readers in the same way as they exclude it. */
#define WRITING(profile) PROFILE_READING(profile)

const struct profile *profile_begin_reading(const struct profile *profile)
{
	pthread_mutex_lock(&profile->lock->mutex);
	return profile;
}

void profile_end_reading(const struct profile *const *profile)
{
	pthread_mutex_unlock(&(*profile)->lock->mutex);
}

/* Makes a table whose entry 0 is all zeroes. */
static void init_interned(struct table *table, size_t size)
{
	AUTO_FREE void *none = xcalloc(1, size);

	table_init(table, size, size);
	table_intern(table, none);
}

struct profile *profile_create(void)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->lock = xmemdup(&(struct profile_lock){ PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP },
				sizeof(*profile->lock));
	strings_init(&profile->strings);
	init_interned(&profile->modules, sizeof(struct module));
	init_interned(&profile->frames, sizeof(struct frame));
	init_interned(&profile->stacks, sizeof(struct stack));
	init_interned(&profile->activities, sizeof(struct activity));
	init_interned(&profile->threads, sizeof(struct thread));
	array_resize(&profile->statuses, 1);
	table_init(&profile->totals, offsetof(struct total, us), sizeof(struct total));
	array_resize(&profile->stack_depths, 1);
	array_resize(&profile->activity_depths, 1);
	profile->limits = default_limits;
	profile->stalls = stall_log_create();
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	array_deinit(&profile->listeners);
	array_deinit(&profile->activity_depths);
	array_deinit(&profile->stack_depths);
	array_each(held, &profile->held)
		array_deinit(held);
	array_deinit(&profile->held);
	stall_log_destroy(profile->stalls);
	array_deinit(&profile->summary.notes);
	array_deinit(&profile->wake_events);
	array_deinit(&profile->deadlocks);
	table_deinit(&profile->totals);
	array_deinit(&profile->statuses);
	table_deinit(&profile->threads);
	table_deinit(&profile->activities);
	table_deinit(&profile->stacks);
	table_deinit(&profile->frames);
	table_deinit(&profile->modules);
	strings_deinit(&profile->strings);
	free(profile->lock);
	free(profile);
}

void profile_add_note(struct profile *profile, const char *note)
{
	WRITING(profile);
	string_id id = strings_intern(&profile->strings, note);

	array_each(known, &profile->summary.notes)
		if (*known == id)
			return;
	array_push(&profile->summary.notes, id);
	array_each(listener, &profile->listeners)
		if (listener->on_note)
			listener->on_note(listener->context, note);
}

void profile_add_notef(struct profile *profile, const char *format, ...)
{
	char note[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	profile_add_note(profile, note);
}

void profile_set_figures(struct profile *profile, const struct summary *figures)
{
	WRITING(profile);
	for (size_t i = 0; i < summary_field_count; i++)
		summary_set(&profile->summary, i, summary_get(figures, i));
}

void profile_set_status(struct profile *profile, thread_id thread, activity_id now, bool ran)
{
	WRITING(profile);
	profile->statuses.items[thread].now = now;
	profile->statuses.items[thread].ran |= ran;
}

uint32_t profile_add_deadlock(struct profile *profile, const struct deadlock_member *members, size_t count)
{
	WRITING(profile);
	uint32_t cycle = profile->next_cycle++;

	for (size_t i = 0; i < count; i++) {
		array_push(&profile->deadlocks, members[i]);
		array_last(&profile->deadlocks)->cycle = cycle;
	}
	return cycle;
}

void profile_end_deadlock(struct profile *profile, uint32_t cycle, int64_t until_us)
{
	WRITING(profile);
	array_each(member, &profile->deadlocks)
		if (member->cycle == cycle)
			member->until_us = MAX(until_us, MAX(member->since_us, 1));
}

bool profile_next_deadlock(const struct profile *profile, struct deadlock *deadlock)
{
	size_t first = deadlock->members ?
			       (size_t)(deadlock->members - profile->deadlocks.items) + deadlock->count :
			       0;

	if (first == profile->deadlocks.count)
		return false;

	const struct deadlock_member *members = &profile->deadlocks.items[first];

	*deadlock = (struct deadlock){ members, .until_us = members->until_us };
	while (first + deadlock->count < profile->deadlocks.count &&
	       members[deadlock->count].cycle == members->cycle) {
		deadlock->since_us = MAX(deadlock->since_us, members[deadlock->count].since_us);
		deadlock->count++;
	}
	return true;
}

void profile_add_wake_event(struct profile *profile, const struct wake_event *event)
{
	WRITING(profile);
	if (profile->wake_events.count < WAKE_EVENTS_MOST)
		array_push(&profile->wake_events, *event);
}

static void overflow(struct profile *profile)
{
	if (!profile->overflowed)
		profile_add_note(profile, PROFILE_OVERFLOW_NOTE);
	profile->overflowed = true;
}

/* Whether the key is in the table or can be put there. */
static bool has_room(struct profile *profile, const struct table *table, size_t limit, const void *key)
{
	if (table->count < limit || table_find(table, key))
		return true;
	overflow(profile);
	return false;
}

static string_id other_string(struct profile *profile)
{
	return strings_intern(&profile->strings, MARKER_OTHER);
}

/* Marker frames are few, so the limit on frames does not apply to them. */
static frame_id marker_frame(struct profile *profile, const char *marker)
{
	struct frame frame = { .function = strings_intern(&profile->strings, marker), .flags = FRAME_MARKER };

	return table_intern(&profile->frames, &frame);
}

static stack_id intern_stack(struct profile *profile, stack_id caller, frame_id frame)
{
	stack_id id = table_intern(&profile->stacks, &(struct stack){ caller, frame });

	if (id == profile->stack_depths.count)
		array_push(&profile->stack_depths, profile->stack_depths.items[caller] + 1);
	return id;
}

static activity_id intern_activity(struct profile *profile, const struct activity *activity)
{
	size_t depth = 1 + profile_activity_depth(profile, activity->cause) +
		       profile_activity_depth(profile, activity->wake) +
		       profile->stack_depths.items[activity->stack] +
		       profile->stack_depths.items[activity->kernel_stack];
	activity_id id = table_intern(&profile->activities, activity);

	if (id == profile->activity_depths.count)
		array_push(&profile->activity_depths, depth);
	return id;
}

/* The stand-in for an activity that is over a limit.  It keeps only the state and the reason. */
static activity_id other_activity(struct profile *profile, const struct activity *activity)
{
	struct activity other = {
		.stack = intern_stack(profile, 0, marker_frame(profile, MARKER_OTHER)),
		.state = activity->state,
		.reason = activity->reason,
		.flags = activity->flags,
	};

	return intern_activity(profile, &other);
}

string_id profile_add_string(struct profile *profile, const char *text)
{
	WRITING(profile);
	uint32_t count = strings_count(&profile->strings);
	string_id id;

	if (profile->string_bytes >= profile->limits.string_bytes) {
		if (strings_find(&profile->strings, text, &id))
			return id;
		overflow(profile);
		return other_string(profile);
	}
	id = strings_intern(&profile->strings, text);
	if (id == count)
		profile->string_bytes += strlen(text) + STRING_OVERHEAD_BYTES;
	return id;
}

module_id profile_add_module(struct profile *profile, const struct module *module)
{
	WRITING(profile);
	return has_room(profile, &profile->modules, profile->limits.frames, module) ?
		       table_intern(&profile->modules, module) :
		       0;
}

frame_id profile_add_frame(struct profile *profile, const struct frame *frame)
{
	WRITING(profile);
	if (has_room(profile, &profile->frames, profile->limits.frames, frame))
		return table_intern(&profile->frames, frame);
	return marker_frame(profile, MARKER_OTHER);
}

stack_id profile_add_stack(struct profile *profile, stack_id caller, frame_id frame)
{
	WRITING(profile);
	if (has_room(profile, &profile->stacks, profile->limits.stacks, &(struct stack){ caller, frame }))
		return intern_stack(profile, caller, frame);

	/* At the limit, the callers that are already interned stay, and one marker replaces the rest. */
	frame_id other = marker_frame(profile, MARKER_OTHER);

	return profile_stack(profile, caller)->frame == other ? caller : intern_stack(profile, caller, other);
}

activity_id profile_add_activity(struct profile *profile, const struct activity *activity)
{
	WRITING(profile);
	struct activity key = *activity;

	/* Folded files and older recordings label a resource without saying its kind. */
	if (!key.resource.kind || key.resource.kind >= RESOURCE_KINDS)
		key.resource.kind = resource_kind_from_label(profile_string(profile, key.resource.label));
	if (has_room(profile, &profile->activities, profile->limits.activities, &key))
		return intern_activity(profile, &key);

	/* At the limit, the same activity without its resource, blocker and kernel frames may be there. */
	key = (struct activity){ key.stack, key.state, key.reason, .flags = key.flags };
	return table_find(&profile->activities, &key) ? intern_activity(profile, &key) :
							other_activity(profile, &key);
}

static thread_id merged_thread(struct profile *profile, const struct thread *thread)
{
	struct thread merged = {
		.name = thread->name,
		.process_name = thread->process_name,
		.flags = thread->flags | THREAD_MERGED,
	};

	/* Some programs number their threads, so merging by name has a limit too. */
	if (!has_room(profile, &profile->threads, profile->limits.threads + SPARE_THREAD_NAMES, &merged))
		merged.name = merged.process_name = other_string(profile);
	return table_intern(&profile->threads, &merged);
}

thread_id profile_add_thread(struct profile *profile, const struct thread *thread)
{
	WRITING(profile);
	thread_id id = has_room(profile, &profile->threads, profile->limits.threads, thread) ?
			       table_intern(&profile->threads, thread) :
			       merged_thread(profile, thread);

	array_resize(&profile->statuses, profile->threads.count);
	return id;
}

stack_id profile_add_marker(struct profile *profile, stack_id caller, const char *marker)
{
	WRITING(profile);
	return profile_add_stack(profile, caller, marker_frame(profile, marker));
}

size_t profile_activity_depth(const struct profile *profile, activity_id id)
{
	return profile->activity_depths.items[id];
}

int64_t profile_total_us(const struct profile *profile)
{
	int64_t us = 0;

	table_each(const struct total, total, &profile->totals)
		us += total->us;
	return us;
}

static struct total *total_for(struct profile *profile, const struct span *span)
{
	struct total key = { .thread = span->thread, .activity = span->activity };
	struct total *total = table_find(&profile->totals, &key);

	if (total)
		return total;
	if (profile->totals.count < profile->limits.totals && profile->steps < profile->limits.steps) {
		profile->steps += profile_activity_depth(profile, span->activity);
	} else {
		overflow(profile);
		key.activity = other_activity(profile, profile_activity(profile, span->activity));
	}
	return table_put(&profile->totals, &key, NULL);
}

static void notify_span(const struct profile *profile, const struct span *span, bool raw)
{
	array_each(listener, &profile->listeners)
		if (listener->on_span && listener->raw == raw)
			listener->on_span(listener->context, span);
}

static void observe_span(struct profile *profile, const struct span *span)
{
	if (profile_activity(profile, span->activity)->state == STATE_RUNNING)
		profile->statuses.items[span->thread].ran = true;
	if (!profile->forward_only && !profile_thread_overlaps(profile, span->thread))
		stall_log_add(profile->stalls, profile, span);
	notify_span(profile, span, true);
}

static void count_span(struct profile *profile, const struct span *span)
{
	struct span entered = *span;

	if (!profile->forward_only) {
		struct total *total = total_for(profile, span);

		total->us += span->weight_us;
		total->samples += span->samples;
		total->longest_wait_us = MAX(total->longest_wait_us, span->wait_us);
		entered.activity = total->activity;
	}
	notify_span(profile, &entered, false);
}

static void hold_span(held_spans *held, const struct span *span)
{
	struct span *last = held->count ? array_last(held) : NULL;

	if (!last || last->activity != span->activity || last->start_us + last->length_us != span->start_us) {
		array_push(held, *span);
		return;
	}
	last->length_us += span->length_us;
	last->weight_us += span->weight_us;
	last->samples += span->samples;
	last->wait_us = span->wait_us;
}

/* --min-wait: holds back the spans of each wait until it has lasted long enough, and drops all others. */
static void filter_span(struct profile *profile, const struct span *span)
{
	held_spans *held = memo_at(&profile->held, span->thread);

	if (!span->same_wait)
		held->count = 0;
	if (span->wait_us >= profile->min_wait_us) {
		array_each(earlier, held)
			count_span(profile, earlier);
		held->count = 0;
		count_span(profile, span);
	} else if (span->wait_us && !profile_thread_overlaps(profile, span->thread)) {
		hold_span(held, span);
	}
}

void profile_add_span(struct profile *profile, const struct span *span)
{
	WRITING(profile);
	observe_span(profile, span);
	if (profile->min_wait_us)
		filter_span(profile, span);
	else
		count_span(profile, span);
}

void profile_admit_span(struct profile *profile, const struct span *span)
{
	WRITING(profile);
	observe_span(profile, span);
	count_span(profile, span);
}

void profile_settle(struct profile *profile, int64_t settled_us)
{
	WRITING(profile);
	array_each(listener, &profile->listeners)
		if (listener->on_settle)
			listener->on_settle(listener->context, settled_us);
}

void profile_listen(struct profile *profile, struct profile_listener listener)
{
	WRITING(profile);
	array_push(&profile->listeners, listener);
}

void profile_unlisten(struct profile *profile, const void *context)
{
	WRITING(profile);
	for (size_t i = profile->listeners.count; i-- > 0;)
		if (profile->listeners.items[i].context == context)
			array_swap_out(&profile->listeners, i);
}
