/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/recording_writer.h"

#include <string.h>

#include "base/alloc.h"
#include "formats/format.h"
#include "formats/recording_wire.h"
#include "profile/memo.h"
#include "profile/timeline.h"

/* A block ends at about this size, or at a flush. */
enum { BLOCK_BYTES = 256 << 10 };

struct recording_writer {
	const struct profile *profile;
	struct profile *listened; /* `profile` if the writer listens to it, else NULL */
	recording_bytes records, blocks;
	bool has_time;

	/* What has been written so far: */
	uint32_t entry_counts[ENTRY_KINDS];
	struct span_history history;
	ARRAY(struct thread_status) statuses;
	ARRAY(struct deadlock_member) deadlocks;
	size_t note_count, wake_event_count;
	string_id labels;
};

static void end_block(struct recording_writer *writer)
{
	if (writer->records.count)
		recording_put_block(&writer->blocks, writer->records.items, writer->records.count);
	writer->records.count = 0;
}

static recording_bytes *next_record(struct recording_writer *writer)
{
	if (writer->records.count >= BLOCK_BYTES)
		end_block(writer);
	return &writer->records;
}

static void put_entry(struct recording_writer *writer, enum entry_kind kind, uint32_t id)
{
	if (kind == ENTRY_STRING) {
		const char *text = profile_string(writer->profile, id);

		recording_put_bytes(next_record(writer), kind, text,
				    strnlen(text, RECORDING_MAX_STRING_BYTES));
	} else {
		uint64_t values[SCHEMA_MAX_MEMBERS];

		schema_get(writer->profile, kind, id, values);
		recording_put_numbers(next_record(writer), kind, values, schemas[kind].member_count);
	}
}

static void put_new_entries(struct recording_writer *writer)
{
	for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
		while (writer->entry_counts[kind] < schema_count(writer->profile, kind))
			put_entry(writer, kind, writer->entry_counts[kind]++);
}

static void put_span(void *context, const struct span *span)
{
	struct recording_writer *writer = context;
	uint64_t numbers[RECORDING_SPAN_NUMBERS];

	if (span->thread >= writer->entry_counts[ENTRY_THREAD] ||
	    span->activity >= writer->entry_counts[ENTRY_ACTIVITY])
		put_new_entries(writer);
	recording_encode_span(&writer->history, span, numbers);
	recording_put_numbers(next_record(writer), RECORD_SPAN, numbers, COUNT_OF(numbers));
	writer->has_time = true;
}

static void put_statuses(struct recording_writer *writer)
{
	for (thread_id thread = 0; thread < writer->profile->statuses.count; thread++) {
		const struct thread_status *status = &writer->profile->statuses.items[thread];
		struct thread_status *written = memo_at(&writer->statuses, thread);
		uint64_t numbers[] = { thread, status->ran, status->now };

		if (status->ran != written->ran || status->now != written->now)
			recording_put_numbers(next_record(writer), RECORD_STATUS, numbers, COUNT_OF(numbers));
		*written = *status;
	}
}

static void put_wake_events(struct recording_writer *writer)
{
	for (; writer->wake_event_count < writer->profile->wake_events.count; writer->wake_event_count++) {
		const struct wake_event *event =
			&writer->profile->wake_events.items[writer->wake_event_count];
		uint64_t numbers[] = { event->kind,  (uint64_t)event->time_ns, event->thread, event->place,
				       event->waker, event->activity };

		recording_put_numbers(next_record(writer), RECORD_WAKE_EVENT, numbers, COUNT_OF(numbers));
	}
}

static bool deadlocks_changed(const struct recording_writer *writer)
{
	if (writer->deadlocks.count != writer->profile->deadlocks.count)
		return true;
	for (size_t i = 0; i < writer->deadlocks.count; i++) {
		const struct deadlock_member *a = &writer->deadlocks.items[i],
					     *b = &writer->profile->deadlocks.items[i];

		if (a->cycle != b->cycle || a->thread != b->thread || a->activity != b->activity ||
		    a->since_us != b->since_us || a->until_us != b->until_us)
			return true;
	}
	return false;
}

static void put_deadlocks(struct recording_writer *writer)
{
	recording_put_numbers(next_record(writer), RECORD_DEADLOCKS, NULL, 0);
	writer->deadlocks.count = 0;
	for (size_t i = 0; i < writer->profile->deadlocks.count; i++) {
		const struct deadlock_member *member = &writer->profile->deadlocks.items[i];
		uint64_t numbers[] = { member->cycle, member->thread, member->activity,
				       (uint64_t)MAX(member->since_us, 0), (uint64_t)member->until_us };

		recording_put_numbers(next_record(writer), RECORD_DEADLOCK_MEMBER, numbers,
				      COUNT_OF(numbers));
		array_push(&writer->deadlocks, *member);
	}
}

static void put_summary(struct recording_writer *writer)
{
	struct summary summary = writer->profile->summary;
	uint64_t numbers[RECORDING_MAX_NUMBERS] = { summary.title, summary.capture };

	/* A listening writer gets every span, but a timeline has only those that passed --min-wait. */
	if (!writer->listened)
		summary.min_wait_us = profile_min_wait_us(writer->profile);
	for (; writer->note_count < summary.notes.count; writer->note_count++)
		recording_put_numbers(next_record(writer), RECORD_NOTE,
				      &(uint64_t){ summary.notes.items[writer->note_count] }, 1);
	if (summary.labels != writer->labels)
		recording_put_numbers(next_record(writer), RECORD_LABELS, &(uint64_t){ summary.labels }, 1);
	writer->labels = summary.labels;
	for (size_t i = 0; i < summary_field_count; i++)
		numbers[2 + i] = (uint64_t)MAX(summary_get(&summary, i), 0);
	recording_put_numbers(next_record(writer), RECORD_SUMMARY, numbers, COUNT_OF(numbers));
}

static struct recording_writer *create(const struct profile *profile)
{
	struct recording_writer *writer = xcalloc(1, sizeof(*writer));

	writer->profile = profile;
	for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
		writer->entry_counts[kind] = 1;
	recording_put_header(&writer->blocks);
	return writer;
}

struct recording_writer *recording_writer_create(struct profile *profile)
{
	struct recording_writer *writer = create(profile);

	writer->listened = profile;
	profile_listen(profile,
		       (struct profile_listener){ .on_span = put_span, .context = writer, .raw = true });
	return writer;
}

void recording_writer_destroy(struct recording_writer *writer)
{
	if (!writer)
		return;
	if (writer->listened)
		profile_unlisten(writer->listened, writer);
	array_deinit(&writer->deadlocks);
	array_deinit(&writer->statuses);
	array_deinit(&writer->history.by_thread);
	array_deinit(&writer->blocks);
	array_deinit(&writer->records);
	free(writer);
}

bool recording_writer_has_time(const struct recording_writer *writer)
{
	return writer->has_time;
}

const unsigned char *recording_writer_flush(struct recording_writer *writer, bool last, size_t *size)
{
	put_new_entries(writer);
	put_statuses(writer);
	put_wake_events(writer);
	if (deadlocks_changed(writer))
		put_deadlocks(writer);
	put_summary(writer);
	if (last)
		recording_put_numbers(next_record(writer), RECORD_END, NULL, 0);
	end_block(writer);
	*size = writer->blocks.count;
	writer->blocks.count = 0;
	return writer->blocks.items;
}

/* For a recording made after the fact, as the live view saves one: writes spans from the timeline. */
static void put_slices(struct recording_writer *writer, const struct timeline *timeline, thread_id thread)
{
	bool exact = !timeline_resolution_us(timeline) && !profile_thread_overlaps(writer->profile, thread);
	struct span span = { .thread = thread };
	size_t count;
	const struct slice *slices = timeline_slices(timeline, thread, &count);

	for (size_t i = 0; i < count; i++) {
		uint32_t state = profile_activity(writer->profile, slices[i].activity)->state;
		bool waits = exact && state != STATE_RUNNING && state != STATE_CPU_WAIT;

		span.activity = slices[i].activity;
		span.start_us = slices[i].start_us;
		span.length_us = slices[i].length_us;
		span.weight_us = slices[i].weight_us;
		span.samples = slices[i].samples;
		span.same_wait = waits && slices[i].same_wait;
		span.wait_us = waits ? (span.same_wait ? span.wait_us : 0) + span.length_us : 0;
		put_span(writer, &span);
	}
}

static void put_totals(struct recording_writer *writer)
{
	table_each(const struct total, total, &writer->profile->totals) {
		struct span span = {
			.thread = total->thread,
			.activity = total->activity,
			.weight_us = total->us,
			.samples = (uint32_t)MIN(total->samples, UINT32_MAX),
		};

		put_span(writer, &span);
	}
}

static bool write_recording(FILE *out, const struct format_input *input, struct error *error)
{
	const struct profile *profile = query_profile(input->query);

	if (!input->timeline && !profile->summary.timeless)
		return error_set(error, "the times of this run were not kept: record it with -o FILE.wprof");

	struct recording_writer *writer = create(profile);

	if (profile->summary.timeless)
		put_totals(writer);
	else
		for (thread_id thread = 0; thread < profile->threads.count; thread++)
			put_slices(writer, input->timeline, thread);

	size_t size;
	const unsigned char *bytes = recording_writer_flush(writer, true, &size);

	fwrite(bytes, 1, size, out);
	recording_writer_destroy(writer);
	return true;
}

const struct format format_recording = {
	.name = "recording",
	.endings = { ".wprof" },
	.binary = true,
	.wants_timeline = true,
	.shows_waits = true,
	.shows_gains = true,
	.shows_labels = true,
	.write = write_recording,
};
