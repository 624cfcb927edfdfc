/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/pprof_reader.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "formats/pprof_wire.h"
#include "formats/proto_reader.h"
#include "formats/stack_parser.h"
#include "profile/run_labels.h"

/* wprof(5) documents these limits. */
enum { MOST_MIB = 256, MOST_ENTRIES = 20000000, MOST_STEPS = 200000000, LONGEST_STRING = 16384 };
enum { MOST_TYPES = 64, MOST_COMMENTS = 100, MOST_ROOTS = 2 };

struct pprof_string {
	struct proto_bytes bytes;
	string_id id; /* 0 until it is used */
};

/* A mapping, a function or a location, which is decoded when a sample needs it. */
struct pprof_entry {
	uint64_t field, id; /* the key */
	struct proto_bytes bytes;
	uint32_t first_word, word_count; /* of a location, innermost first */
};

struct pprof_type {
	const char *name, *unit;
};

/* A thread or, with neither `tid` nor `name`, a process. */
struct pprof_task {
	string_id host, name;
	uint32_t pid, tid;
};

struct pprof_reader {
	struct infile *file;
	struct profile *profile;
	struct error *error;
	struct stack_parser parser;
	struct proto_bytes message;
	uint64_t numbers[PROFILE_DOC_URL]; /* the message's own */

	ARRAY(struct pprof_string) strings;
	ARRAY(struct proto_bytes) type_bytes;
	ARRAY(uint64_t) comments;
	struct proto_bytes period_type;
	struct table entries, threads, processes;
	uint64_t main_mapping;
	ARRAY(struct stack_word) words;

	struct pprof_type types[MOST_TYPES];
	int time_index, cpu_index, count_index; /* among a sample's values; -1 if there is none */
	int64_t time_ns, cpu_ns;		/* what one of those stands for */
	bool is_delay;				/* all of the time is waiting */

	struct run_labels shared;
	uint64_t steps;
	int64_t total_us, remainder_ns;
	bool damaged; /* something is malformed, or refers to what is not there */
};

bool pprof_recognise(const char *bytes, size_t count)
{
	static const unsigned nested = 1 << PROFILE_SAMPLE_TYPE | 1 << PROFILE_SAMPLE | 1 << PROFILE_MAPPING |
				       1 << PROFILE_LOCATION | 1 << PROFILE_FUNCTION | 1 << PROFILE_STRING |
				       1 << PROFILE_PERIOD_TYPE;
	struct proto_bytes start = { (const unsigned char *)bytes, (const unsigned char *)bytes + count };
	struct proto_field field;
	bool has_field_one = memchr(bytes, 1 << 3 | WIRE_VARINT, count); /* a backspace, which text lacks */
	int fields = 0;

	for (; fields < 4 && proto_next_field(&start, &field); fields++)
		if (field.number > PROFILE_DOC_URL ||
		    (field.number != PROFILE_COMMENT &&
		     field.wire_type != (nested >> field.number & 1 ? WIRE_BYTES : WIRE_VARINT)))
			return false;
	return has_field_one && fields >= 2;
}

static string_id string_at(struct pprof_reader *reader, uint64_t index)
{
	if (index >= reader->strings.count) {
		reader->damaged = true;
		return 0;
	}

	struct pprof_string *string = &reader->strings.items[index];

	if (!string->id && string->bytes.at != string->bytes.end) {
		AUTO_FREE char *text =
			xasprintf("%.*s", (int)MIN(string->bytes.end - string->bytes.at, LONGEST_STRING),
				  (const char *)string->bytes.at);

		string->id = profile_add_string(reader->profile, text);
	}
	return string->id;
}

static const char *text_at(struct pprof_reader *reader, uint64_t index)
{
	return profile_string(reader->profile, string_at(reader, index));
}

/* Each use of an entry's bytes counts as work, since many others may refer to one large entry. */
static void get_varints(struct pprof_reader *reader, struct proto_bytes bytes, uint64_t *values,
			unsigned count)
{
	reader->steps += (uint64_t)(bytes.end - bytes.at) / 16;
	reader->damaged |= !proto_get_varints(bytes, values, count);
}

static bool is_sound(const struct pprof_reader *reader)
{
	return !reader->damaged && reader->steps <= MOST_STEPS;
}

static void index_entry(struct pprof_reader *reader, const struct proto_field *field)
{
	uint64_t values[LOCATION_ID + 1];

	get_varints(reader, field->bytes, values, COUNT_OF(values));

	struct pprof_entry key = { field->number, values[LOCATION_ID] };

	((struct pprof_entry *)table_put(&reader->entries, &key, NULL))->bytes = field->bytes;
	if (field->number == PROFILE_MAPPING)
		reader->main_mapping = reader->main_mapping ?: key.id;
}

/* Fields come in any order, so all that samples refer to is found first. */
static void index_fields(struct pprof_reader *reader)
{
	struct proto_bytes rest = reader->message;
	struct proto_field field;
	uint64_t comment;

	get_varints(reader, rest, reader->numbers, COUNT_OF(reader->numbers));
	while (is_sound(reader) && proto_next_field(&rest, &field)) {
		if (field.number == PROFILE_STRING)
			array_push(&reader->strings, (struct pprof_string){ field.bytes });
		else if (field.number == PROFILE_SAMPLE_TYPE && reader->type_bytes.count < MOST_TYPES)
			array_push(&reader->type_bytes, field.bytes);
		else if (field.number == PROFILE_PERIOD_TYPE)
			reader->period_type = field.bytes;
		else if (field.number >= PROFILE_MAPPING && field.number <= PROFILE_FUNCTION)
			index_entry(reader, &field);
		while (field.number == PROFILE_COMMENT && reader->comments.count < MOST_COMMENTS &&
		       proto_next_varint(&field.bytes, &comment))
			array_push(&reader->comments, comment);
		if (MAX(reader->strings.count, reader->entries.count) > MOST_ENTRIES)
			reader->steps = MOST_STEPS + 1;
	}
}

static struct pprof_type read_type(struct pprof_reader *reader, struct proto_bytes bytes)
{
	uint64_t values[VALUE_TYPE_UNIT + 1];

	get_varints(reader, bytes, values, COUNT_OF(values));
	return (struct pprof_type){ text_at(reader, values[VALUE_TYPE_NAME]),
				    text_at(reader, values[VALUE_TYPE_UNIT]) };
}

/* 0 if it is no unit of time. */
static int64_t unit_ns(const char *unit)
{
	static const char *const names[][2] = { { "nanosecond*", "ns" },
						{ "microsecond*", "us" },
						{ "millisecond*", "ms" },
						{ "second*", "s" } };
	int64_t ns = 1;

	for (size_t i = 0; i < COUNT_OF(names); i++, ns *= 1000)
		if (text_glob(names[i][0], unit) || strcmp(names[i][1], unit) == 0)
			return ns;
	return 0;
}

/* The time between two samples, or 0. */
static int64_t period_ns(struct pprof_reader *reader)
{
	uint64_t period = reader->numbers[PROFILE_PERIOD];

	return reader->period_type.at && period <= INT32_MAX ?
		       (int64_t)period * unit_ns(read_type(reader, reader->period_type).unit) :
		       0;
}

/* Wall-clock time if there is any, else the last kind of time, else a count of samples. */
static bool choose_type(struct pprof_reader *reader, int64_t us_per_sample)
{
	struct pprof_type *types = reader->types;
	int time = -1;

	for (int i = 0; i < (int)reader->type_bytes.count; i++) {
		types[i] = read_type(reader, reader->type_bytes.items[i]);
		if (unit_ns(types[i].unit) && (time < 0 || strcmp(types[time].name, "wall") != 0))
			time = i;
		if (unit_ns(types[i].unit) && strcmp(types[i].name, "cpu") == 0)
			reader->cpu_index = i;
		if (text_glob("sample*", types[i].name) || reader->type_bytes.count == 1)
			reader->count_index = strcmp(types[i].unit, "count") == 0 ? i : reader->count_index;
	}
	reader->damaged |= !reader->type_bytes.count;
	if (reader->damaged)
		return true;
	reader->time_index = time < 0 ? reader->count_index : time;
	if (time >= 0)
		reader->time_ns = unit_ns(types[time].unit);
	else if (reader->count_index >= 0)
		reader->time_ns = us_per_sample > 1 ? us_per_sample * NS_PER_US : period_ns(reader);
	reader->cpu_ns = reader->cpu_index < 0 ? 0 : unit_ns(types[reader->cpu_index].unit);
	reader->is_delay = time >= 0 && strcmp(types[time].name, "delay") == 0;

	const struct pprof_type *last = &types[reader->type_bytes.count - 1];

	return reader->time_ns ||
	       error_set(reader->error, "%s is a pprof profile of %.40s in %.40s, and not of time: %s",
			 infile_name(reader->file), last->name, last->unit,
			 reader->count_index < 0 ? "open it with go tool pprof" :
						   "to take each as a sample, add --unit samples");
}

static struct pprof_entry *find_entry(struct pprof_reader *reader, unsigned field, uint64_t id)
{
	struct pprof_entry *entry = table_find(&reader->entries, &(struct pprof_entry){ field, id });

	reader->damaged |= !entry;
	return entry;
}

/* Fills the frame's module, and makes its address one within that. */
static void read_mapping(struct pprof_reader *reader, uint64_t id, struct frame *frame)
{
	const struct pprof_entry *entry = id ? find_entry(reader, PROFILE_MAPPING, id) : NULL;
	uint64_t values[MAPPING_BUILD_ID + 1];

	if (!entry)
		return;
	get_varints(reader, entry->bytes, values, COUNT_OF(values));

	struct module module = { string_at(reader, values[MAPPING_FILE]),
				 string_at(reader, values[MAPPING_BUILD_ID]), id == reader->main_mapping };

	frame->module = module.path ? profile_add_module(reader->profile, &module) : 0;
	if (frame->address)
		frame->address += values[MAPPING_OFFSET] - values[MAPPING_START];
}

/* A word with no place in any code may be a thread's name or a wait, so it gets no frame yet. */
static void add_word(struct pprof_reader *reader, string_id name, struct frame frame)
{
	const char *text = profile_string(reader->profile, name);

	reader->steps += strlen(text) / 16 + 1;
	array_push(&reader->words,
		   (struct stack_word){ text, frame.address || frame.file ?
						      stack_parser_frame(&reader->parser, text, frame) :
						      0 });
}

static string_id name_by_address(struct pprof_reader *reader, const struct frame *frame)
{
	const char *path =
		profile_string(reader->profile, profile_module(reader->profile, frame->module)->path);
	AUTO_FREE char *name =
		xasprintf("[%s+0x%" PRIx64 "]", *path ? basename(path) : "unknown", frame->address);

	return profile_add_string(reader->profile, name);
}

static void add_line(struct pprof_reader *reader, struct proto_bytes bytes, struct frame frame)
{
	uint64_t line[LINE_NUMBER + 1], function[FUNCTION_FILE + 1];

	get_varints(reader, bytes, line, COUNT_OF(line));

	const struct pprof_entry *entry = find_entry(reader, PROFILE_FUNCTION, line[LINE_FUNCTION]);

	if (!entry)
		return;
	get_varints(reader, entry->bytes, function, COUNT_OF(function));
	frame.file = string_at(reader, function[FUNCTION_FILE]);
	frame.line = line[LINE_NUMBER] <= INT32_MAX ? (uint32_t)line[LINE_NUMBER] : 0;
	add_word(reader, string_at(reader, function[FUNCTION_NAME]) ?: name_by_address(reader, &frame),
		 frame);
}

/* Its lines are listed innermost first, and so are its words. */
static void read_location(struct pprof_reader *reader, struct pprof_entry *location)
{
	struct proto_bytes rest = location->bytes, previous = { 0 };
	uint64_t values[LOCATION_ADDRESS + 1];
	struct proto_field field;

	get_varints(reader, rest, values, COUNT_OF(values));

	struct frame frame = { .address = values[LOCATION_ADDRESS], .flags = FRAME_INLINED };

	read_mapping(reader, values[LOCATION_MAPPING], &frame);
	location->first_word = (uint32_t)reader->words.count;
	while (is_sound(reader) && reader->words.count < MOST_ENTRIES && proto_next_field(&rest, &field)) {
		if (field.number != LOCATION_LINE)
			continue;
		if (previous.at)
			add_line(reader, previous, frame);
		previous = field.bytes;
	}
	frame.flags = 0;
	if (previous.at)
		add_line(reader, previous, frame);
	else
		add_word(reader, name_by_address(reader, &frame), frame);
	location->word_count = (uint32_t)reader->words.count - location->first_word;
	if (reader->words.count >= MOST_ENTRIES)
		reader->steps = MOST_STEPS + 1;
}

static void add_locations(struct pprof_reader *reader, struct proto_bytes ids)
{
	for (uint64_t id; is_sound(reader) && proto_next_varint(&ids, &id);) {
		struct pprof_entry *location = find_entry(reader, PROFILE_LOCATION, id);

		if (!location)
			return;
		if (!location->word_count)
			read_location(reader, location);
		for (uint32_t i = 0; i < location->word_count; i++) {
			struct stack_word word = reader->words.items[location->first_word + i];

			/* A word that has no frame is parsed again at each use. */
			reader->steps += word.frame ? 0 : strlen(word.text) / 16;
			array_push(&reader->parser.words, word);
		}
		reader->steps += reader->parser.words.count > STACK_PARSER_MOST_FRAMES ? MOST_STEPS :
											 location->word_count;
	}
	reader->damaged |= is_sound(reader) && ids.at != ids.end;
}

struct pprof_sample {
	int64_t values[MOST_TYPES];
	size_t value_count;
	struct thread thread;
	struct run_labels labels;
};

static void read_tag(struct pprof_reader *reader, struct proto_bytes bytes, struct pprof_sample *sample)
{
	uint64_t tag[TAG_NUMBER + 1];

	get_varints(reader, bytes, tag, COUNT_OF(tag));

	const char *key = text_at(reader, tag[TAG_KEY]);
	string_id text = string_at(reader, tag[TAG_TEXT]);

	if (strcmp(key, "thread") == 0)
		sample->thread.name = text;
	else if (strcmp(key, "process") == 0)
		sample->thread.process_name = text;
	else if (strcmp(key, "tid") == 0)
		sample->thread.tid = (uint32_t)tag[TAG_NUMBER];
	else if (strcmp(key, "pid") == 0)
		sample->thread.pid = (uint32_t)tag[TAG_NUMBER];
	else if (strnlen(key, RUN_LABEL_KEY_SIZE) < RUN_LABEL_KEY_SIZE)
		run_labels_set(&sample->labels, key, profile_string(reader->profile, text));
}

/* Leaves the stack in the parser's words. */
static void decode_sample(struct pprof_reader *reader, struct proto_bytes bytes, struct pprof_sample *sample)
{
	struct proto_field field;
	uint64_t value;

	reader->parser.words.count = 0;
	while (is_sound(reader) && proto_next_field(&bytes, &field)) {
		if (field.number == SAMPLE_LOCATIONS)
			add_locations(reader, field.bytes);
		else if (field.number == SAMPLE_TAG)
			read_tag(reader, field.bytes, sample);
		while (field.number == SAMPLE_VALUES && sample->value_count < MOST_TYPES &&
		       proto_next_varint(&field.bytes, &value))
			sample->values[sample->value_count++] = (int64_t)value;
	}
	reader->damaged |= is_sound(reader) &&
			   (bytes.at != bytes.end || sample->value_count != reader->type_bytes.count);

	struct stack_word *words = reader->parser.words.items;

	for (size_t low = 0, high = reader->parser.words.count; low + 1 < high; low++, high--) {
		struct stack_word inner = words[low];

		words[low] = words[high - 1];
		words[high - 1] = inner;
	}
}

/* How many of the first words --group made.  If no tag names the thread, the first word may. */
static size_t take_roots(struct pprof_reader *reader, struct thread *thread)
{
	const struct stack_word *words = reader->parser.words.items;
	size_t count = reader->parser.words.count;

	if (!thread->name) {
		if (!count || words->frame || !stack_parser_may_name_thread(words->text))
			return 0;
		thread->name = profile_add_string(reader->profile, words->text);
		return 1;
	}

	const char *name = profile_string(reader->profile, thread->name);
	AUTO_FREE char *with_id = xasprintf("%s-%" PRIu32, name, thread->tid);

	reader->steps += strlen(name) / 16;
	/* In a frame, a name's semicolons have become colons. */
	for (char *at = with_id; (at = strchr(at, ';'));)
		*at = ':';
	for (size_t i = MIN(count, MOST_ROOTS); i-- > 0;)
		if (!words[i].frame && !words->frame &&
		    (strcmp(words[i].text, with_id) == 0 ||
		     (strlen(words[i].text) == strlen(name) && text_starts_with(with_id, words[i].text))))
			return i + 1;
	return 0;
}

static thread_id add_thread(struct pprof_reader *reader, struct pprof_sample *sample)
{
	struct thread *thread = &sample->thread;
	string_id host = profile_add_string(reader->profile, run_labels_get(&sample->labels, RUN_LABEL_HOST));
	struct pprof_task own = { host, thread->tid ? 0 : thread->name, thread->pid, thread->tid };

	if (!reader->threads.count)
		reader->shared = sample->labels;
	run_labels_keep_shared(&reader->shared, &sample->labels);
	thread->serial = table_intern(&reader->threads, &own) + 1;
	if (thread->pid)
		thread->process_serial =
			table_intern(&reader->processes, &(struct pprof_task){ host, .pid = thread->pid }) +
			1;
	thread->process_name = thread->process_name ?: thread->name;
	thread->labels = run_labels_intern(&sample->labels, reader->profile);
	return profile_add_thread(reader->profile, thread);
}

/* What is rounded off is carried on, so that the sum is exact. */
static bool add_time(struct pprof_reader *reader, struct span span, __int128_t ns)
{
	if (ns < 0)
		return error_set(reader->error,
				 "%s has negative values, as a comparison does: "
				 "to compare, give -i and --diff a file each",
				 infile_name(reader->file));
	ns += reader->remainder_ns;
	if (ns / NS_PER_US > INFILE_MOST_US - reader->total_us)
		return error_set(reader->error,
				 "%s: the times add up to more than 285 years, which is the limit",
				 infile_name(reader->file));
	span.weight_us = (int64_t)(ns / NS_PER_US);
	reader->remainder_ns = (int64_t)(ns % NS_PER_US);
	reader->total_us += span.weight_us;
	if (span.weight_us) {
		reader->profile->summary.samples += span.samples;
		profile_add_span(reader->profile, &span);
	}
	return true;
}

/* Where no frame says that a thread waited, the types of the values may. */
static bool add_sample(struct pprof_reader *reader, struct pprof_sample *sample)
{
	size_t roots = take_roots(reader, &sample->thread);
	struct span span = { add_thread(reader, sample), stack_parser_activity(&reader->parser, roots) };
	struct activity activity = *profile_activity(reader->profile, span.activity);
	__int128_t ns = (__int128_t)sample->values[reader->time_index] * reader->time_ns, waiting_ns = 0;

	if (reader->count_index >= 0)
		span.samples = (uint32_t)CLAMP(sample->values[reader->count_index], 0, UINT32_MAX);
	if (activity.state == STATE_RUNNING && reader->is_delay)
		waiting_ns = ns;
	else if (activity.state == STATE_RUNNING && reader->cpu_index >= 0)
		waiting_ns = MAX(ns - (__int128_t)sample->values[reader->cpu_index] * reader->cpu_ns, 0);
	if (!add_time(reader, span, ns - waiting_ns))
		return false;
	if (!waiting_ns)
		return true;
	activity.state = STATE_BLOCKED;
	span.activity = profile_add_activity(reader->profile, &activity);
	span.samples = waiting_ns == ns ? span.samples : 0;
	return add_time(reader, span, waiting_ns);
}

static bool read_samples(struct pprof_reader *reader)
{
	struct proto_bytes rest = reader->message;
	struct proto_field field;

	while (is_sound(reader) && proto_next_field(&rest, &field)) {
		if (field.number != PROFILE_SAMPLE)
			continue;

		struct pprof_sample sample = { 0 };

		decode_sample(reader, field.bytes, &sample);
		if (is_sound(reader) && !add_sample(reader, &sample))
			return false;
	}
	return true;
}

/* wprof's own first comment is its title, and the others are its filters and notes. */
static void set_summary(struct pprof_reader *reader)
{
	struct profile *profile = reader->profile;
	struct summary *summary = &profile->summary;
	int64_t sample_ns = period_ns(reader);
	bool own = reader->type_bytes.count == 3 && strcmp(reader->types[2].name, "wall") == 0;

	summary->start_unix_us =
		(int64_t)MIN(reader->numbers[PROFILE_TIME] / NS_PER_US, (uint64_t)INFILE_MOST_US);
	summary->duration_us =
		(int64_t)MIN(reader->numbers[PROFILE_DURATION] / NS_PER_US, (uint64_t)INFILE_MOST_US);
	summary->rate_hz = sample_ns ? (NS_PER_S + sample_ns / 2) / sample_ns : 0;
	summary->processes = reader->processes.count;
	summary->threads = reader->processes.count ? reader->threads.count : 0;
	summary->labels = run_labels_intern(&reader->shared, profile);
	array_each(comment, &reader->comments)
		if (own && comment == reader->comments.items)
			summary->title = string_at(reader, *comment);
		else if (own)
			profile_add_note(profile, text_at(reader, *comment));
	if (reader->is_delay)
		profile_add_note(profile, PPROF_DELAY_NOTE);
	else if (reader->cpu_index < 0 && !reader->parser.saw_wait)
		profile_add_note(profile, PPROF_NO_STATES_NOTE);
}

static bool read_message(struct pprof_reader *reader, int64_t us_per_sample)
{
	const char *name = infile_name(reader->file);
	size_t size;
	const char *bytes = infile_peek(reader->file, (MOST_MIB << 20) + 1, &size, reader->error);

	if (!bytes)
		return false;
	if (size > MOST_MIB << 20)
		return error_set(reader->error, "%s unpacks to more than %d MiB, which is the limit", name,
				 MOST_MIB);
	reader->message =
		(struct proto_bytes){ (const unsigned char *)bytes, (const unsigned char *)bytes + size };
	index_fields(reader);
	if (is_sound(reader) && !(choose_type(reader, us_per_sample) && read_samples(reader)))
		return false;
	if (is_sound(reader))
		set_summary(reader);
	if (reader->damaged)
		return error_set(reader->error,
				 "%s is a pprof profile that is damaged or cut short: copy it again", name);
	return is_sound(reader) ||
	       error_set(reader->error, "%s has more frames than the limits in wprof(5)", name);
}

bool pprof_read(struct infile *file, struct profile *profile, int64_t us_per_sample,
		struct query_options *shown, struct error *error)
{
	struct pprof_reader reader = {
		file, profile, error, { profile, shown }, .cpu_index = -1, .count_index = -1
	};

	table_init(&reader.entries, offsetof(struct pprof_entry, bytes), sizeof(struct pprof_entry));
	table_init(&reader.threads, sizeof(struct pprof_task), sizeof(struct pprof_task));
	table_init(&reader.processes, sizeof(struct pprof_task), sizeof(struct pprof_task));
	profile->summary.timeless = true;
	profile->summary.title = profile_add_string(profile, infile_name(file));

	bool done = read_message(&reader, us_per_sample);

	table_deinit(&reader.processes);
	table_deinit(&reader.threads);
	table_deinit(&reader.entries);
	array_deinit(&reader.words);
	array_deinit(&reader.comments);
	array_deinit(&reader.type_bytes);
	array_deinit(&reader.strings);
	array_deinit(&reader.parser.words);
	return done;
}
