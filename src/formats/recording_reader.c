/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/recording_reader.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "formats/recording_wire.h"
#include "profile/memo.h"
#include "profile/window.h"

/* wprof(5) documents these limits. */
enum { MAX_ENTRIES = 20000000, MAX_DEPTH = 2000000, MAX_NOTES = 1000, MAX_DEADLOCK_MEMBERS = 1000000 };

struct recording_reader {
	struct infile *file;
	struct profile *profile;
	struct window *window; /* NULL if all is wanted */
	struct error *error;
	ARRAY(uint32_t) ids[ENTRY_KINDS]; /* the profile's ids, indexed by the recording's */
	ARRAY(int64_t) ends_us;		  /* by thread */
	struct span_history history;
	recording_bytes records;
	int64_t total_us, end_us;
	bool head_only, has_summary, complete;
};

bool recording_recognise(const char *bytes, size_t count)
{
	/* A transfer in text mode changes the line ends in the magic, so only what precedes them counts. */
	return count && memcmp(bytes, RECORDING_MAGIC, MIN(count, strcspn(RECORDING_MAGIC, "\r"))) == 0;
}

/* The functions that take a record put only the cause in the error.  report_damage adds where it is. */

static bool translate(struct recording_reader *reader, enum entry_kind kind, uint64_t *id)
{
	if (*id >= reader->ids[kind].count)
		return error_set(reader->error, "a record refers to %s %" PRIu64 ", which is not defined",
				 schemas[kind].name, *id);
	*id = reader->ids[kind].items[*id];
	return true;
}

static bool define(struct recording_reader *reader, enum entry_kind kind, uint32_t id)
{
	if (reader->ids[kind].count > MAX_ENTRIES)
		return error_set(reader->error, "it has more than %d %s records, which is the limit",
				 MAX_ENTRIES, schemas[kind].name);
	array_push(&reader->ids[kind], id);
	return true;
}

static bool take_string(struct recording_reader *reader, const struct record *record)
{
	if (record->size > RECORDING_MAX_STRING_BYTES)
		return error_set(reader->error, "a string is longer than the limit of 1 MiB");

	AUTO_FREE char *text = memcpy(xcalloc(record->size + 1, 1), record->body, record->size);

	return define(reader, ENTRY_STRING, profile_add_string(reader->profile, text));
}

static bool check_activity(struct recording_reader *reader, activity_id id)
{
	if (profile_activity(reader->profile, id)->state >= STATE_COUNT)
		return error_set(reader->error, "a thread is in an unknown state");
	if (profile_activity_depth(reader->profile, id) > MAX_DEPTH)
		return error_set(reader->error, "a stack has more than %d frames, which is the limit",
				 MAX_DEPTH);
	return true;
}

static bool take_entry(struct recording_reader *reader, enum entry_kind kind, uint64_t *numbers)
{
	const struct schema *schema = &schemas[kind];

	for (size_t i = 0; i < schema->member_count; i++)
		if (schema->members[i].holds < ENTRY_KINDS &&
		    !translate(reader, schema->members[i].holds, &numbers[i]))
			return false;

	uint32_t id = schema_add(reader->profile, kind, numbers);

	return (kind != ENTRY_ACTIVITY || check_activity(reader, id)) && define(reader, kind, id);
}

static bool is_time(int64_t us)
{
	return us >= 0 && us <= PROFILE_MOST_US;
}

/* Checks the invariants of spans that the rest of wprof relies on. */
static bool check_span(struct recording_reader *reader, const struct span *span)
{
	int64_t *end_us = memo_at(&reader->ends_us, span->thread);

	if (!is_time(span->start_us) || !is_time(span->length_us) || !is_time(span->wait_us) ||
	    !is_time(span->weight_us) || !is_time(span->start_us + span->length_us) ||
	    !is_time(reader->total_us + MAX(span->weight_us, span->length_us)))
		return error_set(reader->error, "a time is negative, or past the limit of 285 years");
	if (span->start_us < *end_us && !profile_thread_overlaps(reader->profile, span->thread))
		return error_set(reader->error, "a thread's spans are out of order");
	*end_us = span->start_us + span->length_us;
	reader->end_us = MAX(reader->end_us, *end_us);
	reader->total_us += MAX(span->weight_us, span->length_us);
	return true;
}

static bool take_span(struct recording_reader *reader, const uint64_t *numbers)
{
	struct span span;

	if (!recording_decode_span(&reader->history, numbers, reader->ids[ENTRY_THREAD].count, &span))
		return error_set(reader->error, "a span's thread is not defined");

	uint64_t activity = span.activity;

	if (!translate(reader, ENTRY_ACTIVITY, &activity))
		return false;
	span.activity = (activity_id)activity;
	span.thread = reader->ids[ENTRY_THREAD].items[span.thread];
	if (!check_span(reader, &span))
		return false;
	profile_add_span(reader->profile, &span);
	return true;
}

static bool take_status(struct recording_reader *reader, uint64_t *numbers)
{
	if (!translate(reader, ENTRY_THREAD, &numbers[0]) || !translate(reader, ENTRY_ACTIVITY, &numbers[2]))
		return false;
	profile_set_status(reader->profile, (thread_id)numbers[0], (activity_id)numbers[2], numbers[1] & 1);
	return true;
}

static bool take_summary(struct recording_reader *reader, uint64_t *numbers)
{
	struct summary *summary = &reader->profile->summary, before = *summary;

	if (!translate(reader, ENTRY_STRING, &numbers[0]) || !translate(reader, ENTRY_STRING, &numbers[1]))
		return false;
	summary->title = (string_id)numbers[0];
	summary->capture = (string_id)numbers[1];
	for (size_t i = 0; i < summary_field_count; i++) {
		if (numbers[2 + i] > PROFILE_MOST_US)
			return error_set(reader->error, "a figure of the summary is out of range");
		summary_set(summary, i, (int64_t)numbers[2 + i]);
	}
	if (reader->window)
		window_update(reader->window, &before);
	reader->has_summary = true;
	return true;
}

static bool take_note(struct recording_reader *reader, uint64_t *numbers)
{
	if (!translate(reader, ENTRY_STRING, &numbers[0]))
		return false;
	if (reader->profile->summary.notes.count < MAX_NOTES)
		profile_add_note(reader->profile, profile_string(reader->profile, (string_id)numbers[0]));
	return true;
}

static bool take_labels(struct recording_reader *reader, uint64_t *numbers)
{
	if (!translate(reader, ENTRY_STRING, &numbers[0]))
		return false;
	reader->profile->summary.labels = (string_id)numbers[0];
	return true;
}

static bool take_deadlock_member(struct recording_reader *reader, uint64_t *numbers)
{
	if (!translate(reader, ENTRY_THREAD, &numbers[1]) || !translate(reader, ENTRY_ACTIVITY, &numbers[2]))
		return false;
	if (MAX(numbers[3], numbers[4]) > PROFILE_MOST_US ||
	    reader->profile->deadlocks.count == MAX_DEADLOCK_MEMBERS)
		return error_set(reader->error, "a deadlock is out of range");

	struct deadlock_member member = { (uint32_t)numbers[0], (thread_id)numbers[1],
					  (activity_id)numbers[2], (int64_t)numbers[3], (int64_t)numbers[4] };

	array_push(&reader->profile->deadlocks, member);
	return true;
}

static bool take_wake_event(struct recording_reader *reader, uint64_t *numbers)
{
	if (!translate(reader, ENTRY_THREAD, &numbers[2]) || !translate(reader, ENTRY_THREAD, &numbers[4]) ||
	    !translate(reader, ENTRY_ACTIVITY, &numbers[5]))
		return false;
	if (numbers[1] > PROFILE_MOST_US)
		return error_set(reader->error, "the time of a wake is out of range");
	profile_add_wake_event(reader->profile,
			       &(struct wake_event){ (int64_t)numbers[1], (uint32_t)numbers[0],
						     (thread_id)numbers[2], (thread_id)numbers[4],
						     (activity_id)numbers[5], (uint32_t)numbers[3] });
	return true;
}

static bool take_numbers(struct recording_reader *reader, unsigned kind, uint64_t *numbers)
{
	switch (kind) {
	case RECORD_SPAN:
		return take_span(reader, numbers);
	case RECORD_STATUS:
		return take_status(reader, numbers);
	case RECORD_SUMMARY:
		return take_summary(reader, numbers);
	case RECORD_NOTE:
		return take_note(reader, numbers);
	case RECORD_DEADLOCKS:
		reader->profile->deadlocks.count = 0;
		return true;
	case RECORD_DEADLOCK_MEMBER:
		return take_deadlock_member(reader, numbers);
	case RECORD_LABELS:
		return take_labels(reader, numbers);
	case RECORD_WAKE_EVENT:
		return take_wake_event(reader, numbers);
	case RECORD_END:
		reader->complete = true;
		return true;
	default:
		return take_entry(reader, kind, numbers);
	}
}

static bool take_record(struct recording_reader *reader, const struct record *record)
{
	uint64_t numbers[RECORDING_MAX_NUMBERS];

	if (record->kind == ENTRY_STRING)
		return take_string(reader, record);
	/* Unknown kinds of record are skipped, so that a later wprof can add optional ones. */
	if (record->kind >= ENTRY_KINDS && (record->kind < RECORD_SPAN || record->kind >= RECORD_KINDS))
		return true;
	if (!recording_get_numbers(record, numbers))
		return error_set(reader->error, "a number is malformed");
	return take_numbers(reader, (unsigned)record->kind, numbers);
}

static bool take_records(struct recording_reader *reader)
{
	const unsigned char *at = reader->records.items, *end = at + reader->records.count;
	struct record record;

	while (at < end) {
		if (!recording_get_record(&at, end, &record))
			return error_set(reader->error, "a record runs past the end of its block");
		if (!take_record(reader, &record))
			return false;
	}
	return true;
}

/* Prefixes the error with the file's name and the offset of the damage. */
static bool report_damage(struct recording_reader *reader, uint64_t offset)
{
	AUTO_FREE char *cause = xstrdup(reader->error->message);
	AUTO_FREE char *fix =
		xasprintf("; what comes before opens if you cut it out with head -c %" PRIu64, offset);

	return error_set(reader->error, "%s is damaged at byte %" PRIu64 ": %s%s", infile_name(reader->file),
			 offset, cause, reader->total_us ? fix : "");
}

static bool read_header(struct recording_reader *reader)
{
	const char *name = infile_name(reader->file);
	size_t count;
	const char *bytes = infile_peek(reader->file, RECORDING_HEADER_SIZE, &count, reader->error);

	if (!bytes)
		return false;
	if (count < RECORDING_HEADER_SIZE)
		return error_set(reader->error, "%s is cut short at byte %zu, inside its header", name,
				 count);
	if (memcmp(bytes, RECORDING_MAGIC, RECORDING_MAGIC_SIZE) != 0)
		return error_set(reader->error,
				 "%s is damaged in its header, as by a transfer as text: copy it again",
				 name);

	int version = (unsigned char)bytes[RECORDING_MAGIC_SIZE] |
		      (unsigned char)bytes[RECORDING_MAGIC_SIZE + 1] << 8;

	if (version != RECORDING_VERSION)
		return error_set(
			reader->error,
			"%s is a recording of version %d, and this wprof reads version %d: use a newer wprof",
			name, version, RECORDING_VERSION);
	infile_skip(reader->file, RECORDING_HEADER_SIZE);
	return true;
}

/* For a recording that was cut short.  Its last summary is newer than its last span, so it is scaled back. */
static void end_early(struct recording_reader *reader)
{
	struct summary *summary = &reader->profile->summary, before = *summary;

	for (size_t i = 0; i < summary_field_count && before.duration_us > reader->end_us; i++)
		if (summary_fields[i].accrues)
			summary_set(summary, i,
				    (int64_t)((__int128_t)summary_get(summary, i) * reader->end_us /
					      before.duration_us));
	summary->duration_us = reader->end_us;
	profile_add_note(reader->profile, RECORDING_CUT_NOTE);
	if (reader->window)
		window_update(reader->window, &before);
}

/* The end of a thread's last span, under any of its names. */
struct last_seen {
	uint64_t serial; /* the key */
	int64_t us;
};

static int64_t *last_seen_us(struct table *table, const struct profile *profile, thread_id thread)
{
	struct last_seen *seen =
		table_put(table, &(uint64_t){ profile_thread(profile, thread)->serial }, NULL);

	return &seen->us;
}

/*
 * wprof 0.1.0, whose recordings have no labels, did not record the end of a deadlock.  If one of its threads
 * was last seen more than a second before the end of the run, it ended then.
 */
static void infer_deadlock_ends(struct recording_reader *reader)
{
	struct profile *profile = reader->profile;
	struct deadlock_member *members = profile->deadlocks.items;
	struct table seen;

	table_init(&seen, offsetof(struct last_seen, us), sizeof(struct last_seen));
	for (thread_id thread = 0; thread < reader->ends_us.count; thread++) {
		int64_t *us = last_seen_us(&seen, profile, thread);

		*us = MAX(*us, reader->ends_us.items[thread]);
	}
	for (struct deadlock deadlock = { 0 }; profile_next_deadlock(profile, &deadlock);
	     members += deadlock.count) {
		int64_t until_us = INT64_MAX;

		for (size_t i = 0; i < deadlock.count; i++)
			until_us = MIN(until_us, *last_seen_us(&seen, profile, members[i].thread));
		if (deadlock.until_us || until_us <= deadlock.since_us ||
		    profile->summary.duration_us - until_us <= US_PER_S)
			continue;
		for (size_t i = 0; i < deadlock.count; i++)
			members[i].until_us = until_us;
	}
	table_deinit(&seen);
	if (reader->window)
		window_update(reader->window, &profile->summary);
}

static bool expect_end(struct recording_reader *reader)
{
	size_t count;

	if (!infile_peek(reader->file, 1, &count, reader->error))
		return false;
	if (!count)
		return true;
	error_set(reader->error, "more follows the end of the recording");
	return report_damage(reader, infile_offset(reader->file));
}

static bool read_blocks(struct recording_reader *reader)
{
	while (!reader->complete) {
		uint64_t offset = infile_offset(reader->file);
		enum block_result result = recording_get_block(reader->file, &reader->records, reader->error);

		if (result == BLOCK_UNREADABLE)
			return false;
		if (result == BLOCK_CUT) {
			end_early(reader);
			return true;
		}
		if (result == BLOCK_DAMAGED || !take_records(reader))
			return report_damage(reader, offset);
		if (reader->head_only && reader->has_summary)
			return true;
	}
	if (!reader->profile->summary.labels)
		infer_deadlock_ends(reader);
	return expect_end(reader);
}

static bool read_file(struct recording_reader reader)
{
	for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
		array_push(&reader.ids[kind], 0);

	bool done = read_header(&reader) && read_blocks(&reader);

	for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
		array_deinit(&reader.ids[kind]);
	array_deinit(&reader.ends_us);
	array_deinit(&reader.history.by_thread);
	array_deinit(&reader.records);
	return done;
}

bool recording_read_head(struct infile *file, struct profile *profile, struct error *error)
{
	return read_file((struct recording_reader){ file, profile, .error = error, .head_only = true });
}

bool recording_read(struct infile *file, struct profile *profile, int64_t from_us, int64_t to_us,
		    struct error *error)
{
	if (!from_us && to_us == INT64_MAX)
		return read_file((struct recording_reader){ file, profile, .error = error });

	struct profile *whole = profile_create();
	struct window *window = window_create_listening(whole, profile, from_us, to_us);
	bool done = read_file((struct recording_reader){ file, whole, window, error });

	if (done && !whole->summary.timeless && from_us >= MAX(whole->summary.duration_us, 1))
		done = error_set(error, "%s lasts %s: choose an earlier --from", infile_name(file),
				 text_duration(whole->summary.duration_us).text);
	window_destroy(window);
	profile_destroy(whole);
	return done;
}
