/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/merge.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/copier.h"
#include "profile/memo.h"
#include "profile/run_labels.h"

/* A gap between two parts is kept up to this length. */
#define GAP_US US_PER_S

/* A thread or a process, which is the same in each part that has it. */
struct merged_task {
	string_id host;
	uint32_t pid, tid, flags;
	string_id name; /* only where there are no ids */
	uint32_t is_process;

	uint32_t serial;
	uint32_t part; /* the latest that had it */
};

struct profile_merge {
	struct profile *target;
	struct table tasks;
	struct strings hosts;
	uint32_t thread_count, process_count;
	ARRAY(const char *) labels;
	ARRAY(int64_t) part_ends_us;   /* in the target's time, as are the other times */
	ARRAY(int64_t) thread_ends_us; /* by the target's thread: the end of its latest span */
	int64_t origin_unix_us; /* the clock at the target's time 0, plus the gaps that were left out */
	int64_t total_us;
	struct summary sums;
	struct run_labels shared;
	bool titles_differ, has_gaps;

	/* The part that is being read: */
	struct profile *part;
	struct copier *copier;
	int64_t offset_us;
	thread_id threads_copied;
};

struct profile_merge *merge_create(struct profile *target, bool timeless)
{
	struct profile_merge *merge = xcalloc(1, sizeof(*merge));

	merge->target = target;
	table_init(&merge->tasks, offsetof(struct merged_task, serial), sizeof(struct merged_task));
	strings_init(&merge->hosts);
	target->summary.timeless = timeless;
	target->summary.attached = true;
	return merge;
}

void merge_add_label(struct profile_merge *merge, const char *label)
{
	array_push(&merge->labels, label);
}

/* A task that two parts have at the same time becomes two, as one thread's spans must not overlap. */
static uint32_t serial_of(struct profile_merge *merge, struct merged_task key, uint32_t *count)
{
	bool added;
	struct merged_task *task = table_put(&merge->tasks, &key, &added);
	bool overlaps = !added && task->part < merge->part_ends_us.count &&
			merge->part_ends_us.items[task->part] > merge->offset_us;

	if (overlaps && key.host)
		profile_add_note(merge->target, MERGE_OVERLAP_NOTE);
	if (added || overlaps)
		task->serial = ++*count;
	task->part = (uint32_t)merge->part_ends_us.count;
	return task->serial;
}

static void set_serials(struct profile_merge *merge, struct thread *thread, string_id host)
{
	struct merged_task process = { host, thread->pid, .is_process = true };
	struct merged_task own = { host, thread->pid, thread->tid, thread->flags,
				   thread->pid ? 0 : thread->name };

	if (thread->flags & THREAD_MERGED || profile_is_external(thread))
		return;
	thread->process_serial = thread->pid ? serial_of(merge, process, &merge->process_count) : 0;
	thread->serial = thread->flags & THREAD_TASKS ? profile_task_serial(thread->process_serial) :
							serial_of(merge, own, &merge->thread_count);
}

static void copy_thread(struct profile_merge *merge, thread_id id)
{
	const struct schema *schema = &schemas[ENTRY_THREAD];
	struct thread thread = *profile_thread(merge->part, id);
	struct run_labels labels;

	for (size_t i = 0; i < schema->member_count; i++)
		if (schema->members[i].holds < ENTRY_KINDS)
			copier_renumber(merge->copier, schema->members[i].holds,
					(uint32_t *)((char *)&thread + schema->members[i].offset));
	run_labels_of(&labels, merge->part, id);

	string_id host = strings_intern(&merge->hosts, run_labels_get(&labels, RUN_LABEL_HOST));

	array_each(label, &merge->labels)
		run_labels_parse(&labels, *label);
	thread.labels = run_labels_intern(&labels, merge->target);
	set_serials(merge, &thread, host);
	copier_assign(merge->copier, ENTRY_THREAD, id, profile_add_thread(merge->target, &thread));
}

/* Activities refer to threads, so this comes before any other use of the copier. */
static void copy_new_threads(struct profile_merge *merge)
{
	while (merge->threads_copied + 1 < merge->part->threads.count)
		copy_thread(merge, ++merge->threads_copied);
}

static void on_span(void *context, const struct span *span)
{
	struct profile_merge *merge = context;
	struct span copy = *span;

	merge->total_us += MAX(span->weight_us, span->length_us);
	if (merge->total_us > PROFILE_MOST_US)
		return;
	copy_new_threads(merge);
	if (merge->target->summary.timeless)
		copy = (struct span){ span->thread, span->activity, .weight_us = span->weight_us,
				      .samples = span->samples };
	copier_renumber(merge->copier, ENTRY_THREAD, &copy.thread);
	copier_renumber(merge->copier, ENTRY_ACTIVITY, &copy.activity);

	int64_t *end_us = memo_at(&merge->thread_ends_us, copy.thread);

	copy.start_us = MAX(copy.start_us + merge->offset_us, *end_us);
	if (!profile_thread_overlaps(merge->target, copy.thread))
		*end_us = copy.start_us + copy.length_us;
	profile_add_span(merge->target, &copy);
}

static void place_part(struct profile_merge *merge, int64_t start_unix_us)
{
	int64_t covered_us = merge->target->summary.duration_us;

	if (!merge->part_ends_us.count)
		merge->origin_unix_us = start_unix_us;
	if (start_unix_us - merge->origin_unix_us > covered_us + GAP_US) {
		merge->origin_unix_us = start_unix_us - covered_us;
		merge->has_gaps = true;
	}
	merge->offset_us = MAX(start_unix_us - merge->origin_unix_us, 0);
}

struct profile *merge_begin_part(struct profile_merge *merge, int64_t start_unix_us, const char *labels)
{
	struct profile *part = merge->part = profile_create();

	part->forward_only = true;
	part->summary.labels = profile_add_string(part, labels);
	profile_listen(part, (struct profile_listener){ .on_span = on_span, .context = merge });
	merge->copier = copier_create(part, merge->target);
	merge->threads_copied = 0;
	if (!merge->target->summary.timeless)
		place_part(merge, start_unix_us);
	return part;
}

/* The deadlock of an earlier part that lasted to its end, if this member's goes on from there. */
static const struct deadlock_member *find_continued(const struct profile_merge *merge,
						    const struct deadlock_member *member)
{
	const struct profile *target = merge->target;

	array_each(old, &target->deadlocks)
		if (old->until_us < 0 && member->since_us + old->until_us <= GAP_US &&
		    profile_thread(target, old->thread)->serial ==
			    profile_thread(target, member->thread)->serial)
			return old;
	return NULL;
}

/* Until merge_finish, a deadlock that outlasts its part has the part's end, negated, as its `until_us`. */
static void copy_deadlocks(struct profile_merge *merge)
{
	int64_t part_end_us = MAX(merge->offset_us + merge->part->summary.duration_us, 1);

	array_each(member, &merge->part->deadlocks) {
		copier_renumber(merge->copier, ENTRY_THREAD, &member->thread);
		copier_renumber(merge->copier, ENTRY_ACTIVITY, &member->activity);
		member->since_us += merge->offset_us;
		member->until_us += member->until_us ? merge->offset_us : -part_end_us;
	}
	for (struct deadlock deadlock = { 0 }; profile_next_deadlock(merge->part, &deadlock);) {
		const struct deadlock_member *old = find_continued(merge, deadlock.members);

		if (!old) {
			profile_add_deadlock(merge->target, deadlock.members, deadlock.count);
			continue;
		}
		array_each(member, &merge->target->deadlocks)
			if (member->cycle == old->cycle)
				member->until_us = deadlock.until_us;
	}
}

static void end_deadlocks(struct profile *target)
{
	array_each(member, &target->deadlocks)
		if (member->until_us < 0)
			member->until_us = target->summary.duration_us + member->until_us > GAP_US ?
						   -member->until_us :
						   0;
}

static void add_texts(struct profile_merge *merge)
{
	const struct summary *part = &merge->part->summary;
	struct summary *summary = &merge->target->summary;
	string_id title = copier_copy(merge->copier, ENTRY_STRING, part->title);
	struct run_labels labels;

	run_labels_of(&labels, merge->part, 0);
	if (!merge->part_ends_us.count) {
		summary->title = title;
		summary->capture = copier_copy(merge->copier, ENTRY_STRING, part->capture);
		merge->shared = labels;
	}
	merge->titles_differ |= title != summary->title;
	run_labels_keep_shared(&merge->shared, &labels);
	array_each(note, &part->notes)
		profile_add_note(merge->target, profile_string(merge->part, *note));
	if (summary->timeless && !part->timeless)
		profile_add_note(merge->target, MERGE_TIMELESS_NOTE);
}

static void add_figures(struct profile_merge *merge)
{
	const struct summary *part = &merge->part->summary;
	struct summary *summary = &merge->target->summary;

	for (size_t i = 0; i < summary_field_count; i++) {
		int64_t sum;

		if (summary_fields[i].accrues &&
		    !__builtin_add_overflow(summary_get(&merge->sums, i), summary_get(part, i), &sum))
			summary_set(&merge->sums, i, sum);
	}
	summary->rate_hz = MIN(summary->rate_hz ?: part->rate_hz, part->rate_hz ?: summary->rate_hz);
	summary->self_peak_rss_kb = MAX(summary->self_peak_rss_kb, part->self_peak_rss_kb);
	summary->min_wait_us = MAX(summary->min_wait_us, part->min_wait_us);
	summary->attached &= part->attached;
	summary->waker_method = summary->waker_method ?: part->waker_method;
	if (!summary->timeless)
		summary->duration_us = MAX(summary->duration_us, merge->offset_us + part->duration_us);
}

bool merge_end_part(struct profile_merge *merge)
{
	const struct profile *part = merge->part;

	copy_new_threads(merge);
	for (thread_id thread = 1; thread < part->threads.count; thread++)
		profile_set_status(
			merge->target, copier_find(merge->copier, ENTRY_THREAD, thread),
			copier_copy(merge->copier, ENTRY_ACTIVITY, part->statuses.items[thread].now),
			part->statuses.items[thread].ran);
	if (!merge->target->summary.timeless)
		copy_deadlocks(merge);
	add_texts(merge);
	add_figures(merge);
	array_push(&merge->part_ends_us,
		   merge->target->summary.timeless ? 0 : merge->offset_us + part->summary.duration_us);
	copier_destroy(merge->copier);
	profile_destroy(merge->part);
	return MAX(merge->total_us, merge->target->summary.duration_us) <= PROFILE_MOST_US;
}

static void set_figures(struct profile_merge *merge)
{
	struct summary *summary = &merge->target->summary;
	int64_t duration_us = summary->duration_us;
	int64_t *ticks[] = { &summary->ticks, &summary->ticks_missed, &summary->ticks_late,
			     &summary->ticks_thinned };

	for (size_t i = 0; i < summary_field_count; i++)
		if (summary_fields[i].accrues)
			summary_set(summary, i, summary_get(&merge->sums, i));
	/* Ticks give the rate that was reached, so those of parts that lie side by side are averaged. */
	for (size_t i = 0; i < COUNT_OF(ticks) && summary->duration_us > duration_us; i++)
		*ticks[i] = (int64_t)((__int128_t)*ticks[i] * duration_us / summary->duration_us);
	summary->duration_us = duration_us;
	summary->start_unix_us = merge->has_gaps ? 0 : merge->origin_unix_us;
	summary->processes = merge->process_count;
	summary->threads = merge->process_count ? merge->thread_count : 0;
}

static void set_title(struct profile_merge *merge)
{
	uint32_t hosts = strings_count(&merge->hosts) - 1;
	struct profile *target = merge->target;
	const char *shared = merge->titles_differ ? "" : profile_string(target, target->summary.title);
	AUTO_FREE char *title =
		xasprintf("%s%s%s%s%s", shared, *shared ? ", " : "",
			  text_counted((int64_t)merge->part_ends_us.count, "file").text,
			  hosts > 1 ? " from " : "", hosts > 1 ? text_counted(hosts, "host").text : "");

	target->summary.title = profile_add_string(target, title);
}

void merge_finish(struct profile_merge *merge)
{
	set_figures(merge);
	end_deadlocks(merge->target);
	set_title(merge);
	merge->target->summary.labels = run_labels_intern(&merge->shared, merge->target);
	if (merge->has_gaps)
		profile_add_note(merge->target, MERGE_GAPS_NOTE);
	array_deinit(&merge->thread_ends_us);
	array_deinit(&merge->part_ends_us);
	strings_deinit(&merge->hosts);
	array_deinit(&merge->labels);
	table_deinit(&merge->tasks);
	free(merge);
}
