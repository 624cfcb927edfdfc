/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/window.h"

#include "base/alloc.h"
#include "profile/schema.h"
#include "profile/timeline.h"

/* A thread that has time in the stretch. */
struct member {
	thread_id source; /* the key */
	bool woke;
	int64_t end_us;
};

struct reference {
	enum entry_kind kind;
	uint32_t id;
};

struct copy {
	struct reference source; /* the key */
	uint32_t id;
};

struct excerpt {
	const struct profile *source;
	struct profile *target;
	int64_t from_us, to_us;
	struct table copies, members;
	struct table thread_serials, process_serials;
	ARRAY(struct reference) wanted;
	int64_t samples, running_us;
};

struct excerpt *excerpt_create(const struct profile *source, struct profile *target, int64_t from_us,
			       int64_t to_us)
{
	struct excerpt *excerpt = xmalloc(sizeof(*excerpt));

	*excerpt = (struct excerpt){ .source = source, .target = target, .from_us = from_us, .to_us = to_us };
	table_init(&excerpt->copies, sizeof(struct reference), sizeof(struct copy));
	table_init(&excerpt->members, sizeof(thread_id), sizeof(struct member));
	table_init(&excerpt->thread_serials, sizeof(uint32_t), sizeof(uint32_t));
	table_init(&excerpt->process_serials, sizeof(uint32_t), sizeof(uint32_t));
	return excerpt;
}

void excerpt_destroy(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	array_deinit(&excerpt->wanted);
	table_deinit(&excerpt->process_serials);
	table_deinit(&excerpt->thread_serials);
	table_deinit(&excerpt->members);
	table_deinit(&excerpt->copies);
	free(excerpt);
}

/* Turns an id of the source's into the target's, or else asks for the entry to be copied. */
static bool translate(struct excerpt *excerpt, enum entry_kind kind, uint64_t *id)
{
	struct reference reference = { kind, (uint32_t)*id };
	const struct copy *copy = table_find(&excerpt->copies, &reference);

	if (copy)
		*id = copy->id;
	else if (*id)
		array_push(&excerpt->wanted, reference);
	return copy || !*id;
}

/* False if entries that it refers to have to be copied first. */
static bool try_copy(struct excerpt *excerpt, struct reference reference, uint32_t *id)
{
	const struct schema *schema = &schemas[reference.kind];
	uint64_t values[SCHEMA_MOST_MEMBERS];
	bool ready = true;

	if (reference.kind == ENTRY_STRING) {
		*id = profile_add_string(excerpt->target, profile_string(excerpt->source, reference.id));
		return true;
	}
	schema_get(excerpt->source, reference.kind, reference.id, values);
	for (size_t i = 0; i < schema->member_count; i++)
		if (schema->members[i].holds < ENTRY_KINDS)
			ready &= translate(excerpt, schema->members[i].holds, &values[i]);
	if (ready)
		*id = schema_add(excerpt->target, reference.kind, values);
	return ready;
}

/* Without recursion, as stacks can be very deep. */
static uint32_t copy_entry(struct excerpt *excerpt, enum entry_kind kind, uint32_t source_id)
{
	uint64_t known = source_id;
	uint32_t id = 0;

	if (translate(excerpt, kind, &known))
		return (uint32_t)known;
	while (excerpt->wanted.count > 0) {
		struct reference next = *array_last(&excerpt->wanted);

		if (try_copy(excerpt, next, &id)) {
			((struct copy *)table_put(&excerpt->copies, &next, NULL))->id = id;
			excerpt->wanted.count--;
		}
	}
	return id;
}

static struct member *member_for(struct excerpt *excerpt, thread_id id)
{
	bool added;
	struct member *member = table_put(&excerpt->members, &id, &added);

	if (added) {
		const struct thread *thread = profile_thread(excerpt->source, id);

		table_put(&excerpt->thread_serials, &thread->serial, NULL);
		table_put(&excerpt->process_serials, &thread->process_serial, NULL);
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

void excerpt_add_span(struct excerpt *excerpt, const struct span *span, bool catch_up)
{
	struct span part = *span;

	if (!clip(&part, catch_up ? INT64_MIN : excerpt->from_us, excerpt->to_us))
		return;

	struct member *member = member_for(excerpt, span->thread);

	member->woke |= !part.wait_us || part.start_us + part.length_us - part.wait_us > excerpt->from_us;
	part.thread = copy_entry(excerpt, ENTRY_THREAD, span->thread);
	part.activity = copy_entry(excerpt, ENTRY_ACTIVITY, span->activity);
	/* Time that came too late for its own stretch pushes the thread's later spans along. */
	part.start_us = MAX(part.start_us - excerpt->from_us, member->end_us);
	if (!profile_thread_overlaps(excerpt->source, span->thread))
		member->end_us = part.start_us + part.length_us;
	excerpt->samples += part.samples;
	if (profile_activity(excerpt->source, span->activity)->state == STATE_RUNNING)
		excerpt->running_us += part.weight_us;
	excerpt->target->statuses.items[part.thread].now = part.activity;
	profile_admit_span(excerpt->target, &part);
}

static void update_figures(struct excerpt *excerpt, const struct summary *before)
{
	const struct summary *now = &excerpt->source->summary;
	struct summary *summary = &excerpt->target->summary;
	/* What the end of a run adds comes with no time, and goes to its last moment. */
	int64_t start_us = MIN(before->duration_us, MAX(now->duration_us - 1, 0));
	struct slice gain = { .start_us = start_us, .length_us = MAX(now->duration_us - start_us, 1) };

	for (size_t i = 0; i < summary_field_count; i++) {
		int64_t value = summary_get(now, i);

		if (summary_fields[i].accrues) {
			gain.weight_us = value - summary_get(before, i);
			value = MAX(summary_get(summary, i) +
					    slice_weight_within(&gain, excerpt->from_us, excerpt->to_us),
				    0);
		}
		summary_set(summary, i, value);
	}
	summary->start_unix_us += excerpt->from_us;
	summary->least_wait_us = profile_least_wait_us(excerpt->source);
	summary->samples = excerpt->samples;
	summary->sampled_cpu_us = excerpt->running_us;
	/* The kernel's count is known only for the whole run. */
	summary->kernel_cpu_us =
		excerpt->from_us > 0 || excerpt->to_us < now->duration_us ? 0 : now->kernel_cpu_us;
	summary->threads = excerpt->thread_serials.count;
	summary->processes = excerpt->process_serials.count;
}

static void update_deadlocks(struct excerpt *excerpt)
{
	const struct profile *source = excerpt->source;
	struct profile *target = excerpt->target;

	target->deadlocks.count = 0;
	for (size_t first = 0, end = 0; first < source->deadlocks.count; first = end) {
		const struct deadlock_member *members = source->deadlocks.items;
		int64_t closed_us = 0;

		for (; end < source->deadlocks.count && members[end].cycle == members[first].cycle; end++)
			closed_us = MAX(closed_us, members[end].since_us);
		for (size_t i = first; i < end && closed_us < excerpt->to_us; i++) {
			struct deadlock_member member = members[i];

			member.thread = copy_entry(excerpt, ENTRY_THREAD, member.thread);
			member.activity = copy_entry(excerpt, ENTRY_ACTIVITY, member.activity);
			member.since_us = MAX(member.since_us - excerpt->from_us, 0);
			array_push(&target->deadlocks, member);
		}
	}
}

void excerpt_update(struct excerpt *excerpt, const struct summary *before)
{
	const struct profile *source = excerpt->source;
	struct profile *target = excerpt->target;

	update_figures(excerpt, before);
	update_deadlocks(excerpt);
	target->summary.title = copy_entry(excerpt, ENTRY_STRING, source->summary.title);
	target->summary.capture = copy_entry(excerpt, ENTRY_STRING, source->summary.capture);
	for (size_t i = 0; i < source->summary.notes.count; i++)
		profile_add_note(target, profile_string(source, source->summary.notes.items[i]));
	table_each(const struct member, member, &excerpt->members)
		if (member->woke && source->statuses.items[member->source].ran)
			target->statuses.items[copy_entry(excerpt, ENTRY_THREAD, member->source)].ran = true;
}
