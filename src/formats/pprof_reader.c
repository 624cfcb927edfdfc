/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/pprof_reader.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "formats/pprof_stacks.h"
#include "formats/pprof_values.h"
#include "profile/run_labels.h"

enum {
	MOST_MIB = 256, /* wprof(5) documents this limit */
	MOST_ROOTS = 2,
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
	struct pprof_index index;
	struct pprof_stacks stacks;
	struct pprof_values values;

	struct table threads, processes;
	struct run_labels shared; /* by all the samples so far */
	int64_t total_us, remainder_ns;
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

struct pprof_sample {
	int64_t values[PPROF_MOST_TYPES];
	size_t value_count;
	struct thread thread;
	struct run_labels labels;
};

static void read_tag(struct pprof_reader *reader, struct proto_bytes bytes, struct pprof_sample *sample)
{
	uint64_t tag[TAG_NUMBER + 1];

	pprof_index_varints(&reader->index, bytes, tag, COUNT_OF(tag));

	const char *key = pprof_index_text(&reader->index, tag[TAG_KEY]);
	string_id text = pprof_index_string(&reader->index, tag[TAG_TEXT]);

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
	while (pprof_index_is_sound(&reader->index) && proto_next_field(&bytes, &field)) {
		if (field.number == SAMPLE_LOCATIONS)
			pprof_stacks_add_locations(&reader->stacks, field.bytes);
		else if (field.number == SAMPLE_TAG)
			read_tag(reader, field.bytes, sample);
		while (field.number == SAMPLE_VALUES && sample->value_count < PPROF_MOST_TYPES &&
		       proto_next_varint(&field.bytes, &value))
			sample->values[sample->value_count++] = (int64_t)value;
	}
	reader->index.damaged |=
		pprof_index_is_sound(&reader->index) &&
		(bytes.at != bytes.end || sample->value_count != reader->index.sample_types.count);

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

	reader->index.steps += strlen(name) / 16;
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
	if (ns / NS_PER_US > PROFILE_MOST_US - reader->total_us)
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
	__int128_t ns = (__int128_t)sample->values[reader->values.time_at] * reader->values.time_ns,
		   waiting_ns = 0;

	if (reader->values.count_at >= 0)
		span.samples = (uint32_t)CLAMP(sample->values[reader->values.count_at], 0, UINT32_MAX);
	if (activity.state == STATE_RUNNING && reader->values.is_delay)
		waiting_ns = ns;
	else if (activity.state == STATE_RUNNING && reader->values.cpu_at >= 0)
		waiting_ns = MAX(
			ns - (__int128_t)sample->values[reader->values.cpu_at] * reader->values.cpu_ns, 0);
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
	struct proto_bytes rest = reader->index.message;
	struct proto_field field;

	while (pprof_index_is_sound(&reader->index) && proto_next_field(&rest, &field)) {
		if (field.number != PROFILE_SAMPLE)
			continue;

		struct pprof_sample sample = { 0 };

		decode_sample(reader, field.bytes, &sample);
		if (pprof_index_is_sound(&reader->index) && !add_sample(reader, &sample))
			return false;
	}
	return true;
}

/* wprof's own first comment is its title, and the others are its filters and notes. */
static void set_summary(struct pprof_reader *reader)
{
	struct profile *profile = reader->profile;
	struct summary *summary = &profile->summary;
	int64_t sample_ns = reader->values.period_ns;
	bool own = reader->values.is_own;

	summary->start_unix_us =
		(int64_t)MIN(reader->index.numbers[PROFILE_TIME] / NS_PER_US, (uint64_t)PROFILE_MOST_US);
	summary->duration_us =
		(int64_t)MIN(reader->index.numbers[PROFILE_DURATION] / NS_PER_US, (uint64_t)PROFILE_MOST_US);
	summary->rate_hz = sample_ns ? (NS_PER_S + sample_ns / 2) / sample_ns : 0;
	summary->processes = reader->processes.count;
	summary->threads = reader->processes.count ? reader->threads.count : 0;
	summary->labels = run_labels_intern(&reader->shared, profile);
	array_each(comment, &reader->index.comments)
		if (own && comment == reader->index.comments.items)
			summary->title = pprof_index_string(&reader->index, *comment);
		else if (own)
			profile_add_note(profile, pprof_index_text(&reader->index, *comment));
	if (reader->values.is_delay)
		profile_add_note(profile, PPROF_DELAY_NOTE);
	else if (reader->values.cpu_at < 0 && !reader->parser.saw_wait)
		profile_add_note(profile, PPROF_NO_STATES_NOTE);
}

static bool refuse_type(const struct pprof_reader *reader)
{
	const struct pprof_values *values = &reader->values;

	return error_set(reader->error, "%s is a pprof profile of %.40s in %.40s, and not of time: %s",
			 infile_name(reader->file), values->last.name, values->last.unit,
			 values->count_at < 0 ? "open it with go tool pprof" :
						"to take each as a sample, add --unit samples");
}

static bool read_message(struct pprof_reader *reader, int64_t us_per_sample)
{
	const char *name = infile_name(reader->file);
	struct pprof_index *index = &reader->index;

	if (pprof_index_is_sound(index))
		reader->values = pprof_values_choose(index, us_per_sample);
	if (pprof_index_is_sound(index) &&
	    !(reader->values.time_ns ? read_samples(reader) : refuse_type(reader)))
		return false;
	if (pprof_index_is_sound(index))
		set_summary(reader);
	if (index->damaged)
		return error_set(reader->error,
				 "%s is a pprof profile that is damaged or cut short: copy it again", name);
	return pprof_index_is_sound(index) ||
	       error_set(reader->error, "%s has more frames than the limits in wprof(5)", name);
}

bool pprof_read(struct infile *file, struct profile *profile, int64_t us_per_sample,
		struct query_options *shown, struct error *error)
{
	size_t size;
	const unsigned char *bytes =
		(const unsigned char *)infile_peek(file, (MOST_MIB << 20) + 1, &size, error);

	if (!bytes)
		return false;
	if (size > MOST_MIB << 20)
		return error_set(error, "%s unpacks to more than %d MiB, which is the limit",
				 infile_name(file), MOST_MIB);

	struct pprof_reader reader = {
		file, profile, error, { profile, shown }, .stacks = { &reader.index, &reader.parser }
	};

	pprof_index_init(&reader.index, profile, (struct proto_bytes){ bytes, bytes + size });
	table_init(&reader.threads, sizeof(struct pprof_task), sizeof(struct pprof_task));
	table_init(&reader.processes, sizeof(struct pprof_task), sizeof(struct pprof_task));
	profile->summary.timeless = true;
	profile->summary.title = profile_add_string(profile, infile_name(file));

	bool done = read_message(&reader, us_per_sample);

	table_deinit(&reader.processes);
	table_deinit(&reader.threads);
	pprof_stacks_deinit(&reader.stacks);
	pprof_index_deinit(&reader.index);
	array_deinit(&reader.parser.words);
	return done;
}
