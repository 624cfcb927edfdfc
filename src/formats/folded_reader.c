/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/folded_reader.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "analysis/label.h"
#include "base/text.h"

/* Limits on the input, which wprof(5) states. */
enum { MOST_LINE_MIB = 64, MOST_FILE_GIB = 4, MOST_MILLION_LINES = 20, MOST_FRAMES = 1000000 };
enum { MOST_LINE_DIGITS = 9 };

#define NOT_FOLDED \
	"this is neither a wprof recording nor folded stacks, whose lines end in a count: " \
	"'main;work 12'"
#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const markers[] = { MARKER_TRUNCATED, MARKER_GAP,   MARKER_RUNNING,
				       MARKER_LOST,	 MARKER_OTHER, NULL };

/* A line that starts with one of these names no thread: it is from --group none, or from another tool. */
static const char *const no_thread_names[] = {
	"_start", "clone",   "clone3",	 "__clone*",	   "runtime.goexit", "* (*:*)",	  "*_[k]", "*_[j]",
	"*_[py]", "[*+0x*]", "[wait:*]", MARKER_TRUNCATED, MARKER_RUNNING,   MARKER_LOST, NULL,
};

struct folded_reader {
	struct infile *file;
	struct profile *profile;
	struct query_options *shown;
	struct error *error;
	locale_t c_locale;
	int64_t us_per_unit;

	ARRAY(char) line;
	ARRAY(char *) labels;
	uint64_t line_number, stacks;
	uint64_t paired_stacks; /* stacks that end in a number, which could be a second count */
	int64_t total_us;
	double remainder_us; /* the rounding error so far, carried on so that the sum is exact */
};

static bool refuse(const struct folded_reader *reader, const char *cause)
{
	return error_set(reader->error, "%s:%" PRIu64 ": %s", infile_name(reader->file), reader->line_number,
			 cause);
}

static bool refuse_size(const struct folded_reader *reader, const char *what, int limit, const char *unit)
{
	AUTO_FREE char *cause =
		xasprintf("the %s has more than %d %s, which is the limit", what, limit, unit);

	return refuse(reader, cause);
}

static bool refuse_binary(const struct folded_reader *reader)
{
	uint64_t offset = infile_offset(reader->file);

	if (reader->stacks)
		return refuse(reader, "the file is damaged: this line holds a NUL byte");
	if (!offset && reader->line.count >= 2 &&
	    (memcmp(reader->line.items, "\xff\xfe", 2) == 0 ||
	     memcmp(reader->line.items, "\xfe\xff", 2) == 0))
		return refuse(reader, "the file is in UTF-16: convert it with iconv -f UTF-16 -t UTF-8");
	return refuse(reader, "the file is binary, and neither a wprof recording nor folded stacks");
}

/* The last byte of the first LF, CRLF or lone CR. */
static const char *find_line_end(const char *bytes, size_t count)
{
	const char *feed = memchr(bytes, '\n', count);
	const char *last = feed ? feed : bytes + count;
	const char *lone = last > bytes ? memchr(bytes, '\r', (size_t)(last - bytes) - 1) : NULL;

	return lone ? lone : feed;
}

/* Reads a line with its newline.  At the end of the file the line is empty. */
static bool read_line(struct folded_reader *reader)
{
	reader->line.count = 0;
	if (reader->line_number++ > MOST_MILLION_LINES * UINT64_C(1000000))
		return refuse_size(reader, "file", MOST_MILLION_LINES, "million lines");
	for (;;) {
		size_t count, held = reader->line.count;
		const char *bytes = infile_peek(reader->file, 2, &count, reader->error);

		if (!bytes)
			return false;

		const char *newline = find_line_end(bytes, count);

		/* The last byte may be the first half of a CRLF. */
		count = newline ? (size_t)(newline - bytes) + 1 : count - (count > 1);
		array_resize(&reader->line, held + count);
		memcpy(reader->line.items + held, bytes, count);
		if (memchr(bytes, '\0', count))
			return refuse_binary(reader);
		infile_skip(reader->file, count);
		if (reader->line.count > MOST_LINE_MIB << 20)
			return refuse_size(reader, "line", MOST_LINE_MIB, "MiB");
		if (infile_offset(reader->file) > (uint64_t)MOST_FILE_GIB << 30)
			return refuse_size(reader, "file", MOST_FILE_GIB, "GiB");
		if (newline || !count)
			return true;
	}
}

/* Cuts blanks off the text that ends at `end`, and returns its new end. */
static char *trim(const char *text, char *end)
{
	while (end > text && strchr(BLANKS "\n", end[-1]))
		end--;
	*end = '\0';
	return end;
}

static bool parse_count(struct folded_reader *reader, const char *word, struct span *span)
{
	char *end;
	double units = strtod_l(word, &end, reader->c_locale);

	if (*end || word[strspn(word, "0123456789.eE+-")])
		return refuse(reader, reader->stacks ? "the line does not end in a count" : NOT_FOLDED);
	if (units < 0)
		return refuse(reader, "the count is negative");

	double exact_us = units * (double)reader->us_per_unit + reader->remainder_us;

	if (exact_us > (double)(INFILE_MOST_US - reader->total_us))
		return refuse(reader, "the counts add up to more than 285 years, which is the limit");
	span->weight_us = MAX(llround(exact_us), 0);
	span->samples = reader->us_per_unit > 1 ? (uint32_t)MIN(llround(units), UINT32_MAX) : 0;
	reader->remainder_us = exact_us - (double)span->weight_us;
	reader->total_us += span->weight_us;
	return true;
}

static bool split_labels(struct folded_reader *reader, char *stack)
{
	char *rest;

	reader->labels.count = 0;
	for (char *label = strtok_r(stack, ";", &rest); label; label = strtok_r(NULL, ";", &rest)) {
		if (reader->labels.count == MOST_FRAMES)
			return refuse_size(reader, "stack", MOST_FRAMES, "frames");
		array_push(&reader->labels, label);
	}
	return true;
}

/* Where the suffix starts, if the text has it and something before it. */
static char *find_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length > suffix_length && strcmp(text + length - suffix_length, suffix) == 0 ?
		       text + length - suffix_length :
		       NULL;
}

static bool cut_suffix(char *text, const char *suffix)
{
	char *start = find_suffix(text, suffix);

	if (start)
		*start = '\0';
	return start;
}

/* The TEXT of "[opening:TEXT]", or NULL. */
static char *unbracket(char *label, const char *opening)
{
	size_t length = strlen(opening);

	return text_starts_with(label, opening) && cut_suffix(label + length, "]") ? label + length : NULL;
}

/* Cuts " (FILE:LINE)" off the label, if writing the frame would put the same back. */
static void cut_line(struct profile *profile, char *label, struct frame *frame)
{
	char *colon = strrchr(label, ':'), *opening = NULL;
	size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;

	if (!digits || digits > MOST_LINE_DIGITS || colon[1] == '0' || strcmp(colon + 1 + digits, ")") != 0)
		return;
	for (char *at = label + 1; (at = strstr(at, " (")) && at + 2 < colon; at++)
		opening = at;
	if (!opening)
		return;
	*opening = *colon = '\0';
	frame->file = profile_add_string(profile, opening + 2);
	frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* "[libfoo.so+0x1a20]" names its module, for --scope. */
static module_id module_in(struct profile *profile, const char *label)
{
	if (!text_glob("[?*+0x*]", label))
		return 0;

	AUTO_FREE char *name = xstrdup(label + 1);

	*strrchr(name, '+') = '\0';
	return profile_add_module(profile, &(struct module){ .path = profile_add_string(profile, name) });
}

static frame_id parse_frame(struct folded_reader *reader, char *label)
{
	struct profile *profile = reader->profile;
	struct frame frame = { 0 };

	if (cut_suffix(label, LABEL_KERNEL_SUFFIX))
		frame.flags = FRAME_KERNEL;
	else if (cut_suffix(label, LABEL_JIT_SUFFIX))
		frame.flags = FRAME_JIT;
	else if (cut_suffix(label, LABEL_PYTHON_SUFFIX))
		frame.flags = FRAME_PYTHON | FRAME_SCRIPT;
	cut_line(profile, label, &frame);
	if (frame.line)
		reader->shown->lines = true;
	else if (label[0] == '[' && glob_any(markers, label))
		frame.flags |= FRAME_MARKER;
	else if (label[0] == '[')
		frame.module = module_in(profile, label);
	frame.function = profile_add_string(profile, label);
	return profile_add_frame(profile, &frame);
}

static stack_id parse_frames(struct folded_reader *reader, char **labels, size_t count)
{
	stack_id stack = 0;

	for (size_t i = 0; i < count; i++)
		stack = profile_add_stack(reader->profile, stack, parse_frame(reader, labels[i]));
	return stack;
}

/* Frames, kernel frames, a wait and a resource, each of which may be missing. */
static activity_id parse_activity(struct folded_reader *reader, char **labels, size_t count,
				  struct activity activity)
{
	struct profile *profile = reader->profile;
	const char *resource = count ? unbracket(labels[count - 1], "[on:") : NULL;

	count -= resource != NULL;
	activity.resource.label = profile_add_string(profile, resource);

	const char *wait = count ? unbracket(labels[count - 1], "[wait:") : NULL;

	count -= wait != NULL;
	activity.state = wait ? label_state(wait) : STATE_RUNNING;
	activity.reason = profile_add_string(profile, activity.state == STATE_BLOCKED ? wait : NULL);

	size_t user_count = count;

	while (user_count > 0 && find_suffix(labels[user_count - 1], LABEL_KERNEL_SUFFIX))
		user_count--;
	activity.stack = parse_frames(reader, labels, user_count);
	activity.kernel_stack = parse_frames(reader, labels + user_count, count - user_count);
	reader->shown->waits |= resource != NULL;
	reader->shown->kernel |= user_count < count;
	return profile_add_activity(profile, &activity);
}

/* The name's id serves as the serial, since a folded file has nothing else to tell threads apart. */
static thread_id thread_named(struct profile *profile, const char *text)
{
	string_id name = profile_add_string(profile, text);

	return profile_add_thread(profile,
				  &(struct thread){ .serial = name + 1, .name = name, .process_name = name });
}

/*
 * Sets the span's thread and activity from the labels: the reverse of query_path.  It works from the last
 * blocker backwards, as a cause must be interned before the activity that it causes.
 */
static void parse_stack(struct folded_reader *reader, struct span *span)
{
	char **labels = reader->labels.items;
	bool names_thread = reader->labels.count && !glob_any(no_thread_names, labels[0]);
	size_t first = names_thread, end = reader->labels.count;
	struct activity activity = { 0 };

	for (size_t i = end; i-- > first;) {
		const char *blocker = unbracket(labels[i], "[behind:");

		if (!blocker)
			continue;
		activity.cause = parse_activity(reader, labels + i + 1, end - i - 1, activity);
		activity.blocker = thread_named(reader->profile, blocker);
		reader->shown->blame = true;
		end = i;
	}
	span->activity = parse_activity(reader, labels + first, end - first, activity);
	span->thread = thread_named(reader->profile, names_thread ? labels[0] : NULL);
}

static bool ends_in_number(const char *text, const char *end)
{
	const char *start = end;

	while (start > text && isdigit((unsigned char)start[-1]))
		start--;
	return start > text && start < end && strchr(BLANKS, start[-1]);
}

static bool parse_line(struct folded_reader *reader, char *line)
{
	struct span span = { 0 };

	/* Files joined by cat have byte order marks in the middle too. */
	if (text_starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);

	char *word = trim(line, strchr(line, '\0'));

	if (!*line || line[strspn(line, BLANKS)] == '#')
		return true;
	while (word > line && !strchr(BLANKS, word[-1]))
		word--;
	if (!parse_count(reader, word, &span))
		return false;
	if (word == line)
		return refuse(reader, "the line has a count and no stack");
	reader->paired_stacks += ends_in_number(line, trim(line, word));
	if (!split_labels(reader, line))
		return false;
	reader->stacks++;
	if (span.weight_us) {
		parse_stack(reader, &span);
		reader->profile->summary.samples += span.samples;
		profile_add_span(reader->profile, &span);
	}
	return true;
}

static bool read_lines(struct folded_reader *reader)
{
	while (read_line(reader)) {
		if (!reader->line.count)
			return reader->stacks ||
			       error_set(reader->error, "%s holds no stacks", infile_name(reader->file));
		array_push(&reader->line, '\0');
		if (!parse_line(reader, reader->line.items))
			break;
	}
	return false;
}

bool folded_read(struct infile *file, struct profile *profile, int64_t us_per_unit,
		 struct query_options *shown, struct error *error)
{
	struct folded_reader reader = {
		.file = file,
		.profile = profile,
		.shown = shown,
		.error = error,
		.c_locale = newlocale(LC_ALL_MASK, "C", NULL),
		.us_per_unit = us_per_unit,
	};

	profile->summary.timeless = true;
	profile->summary.title = profile_add_string(profile, infile_name(file));
	array_reserve(&reader.labels, 1);

	bool done = read_lines(&reader);

	if (done && reader.stacks > 1 && reader.paired_stacks == reader.stacks)
		profile_add_note(profile, FOLDED_PAIRED_NOTE);
	array_deinit(&reader.labels);
	array_deinit(&reader.line);
	freelocale(reader.c_locale);
	return done;
}
