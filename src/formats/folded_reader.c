/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/folded_reader.h"

#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "formats/stack_parser.h"

/* Limits on the input, which wprof(5) states. */
enum { MOST_LINE_MIB = 64, MOST_FILE_GIB = 4, MOST_MILLION_LINES = 20 };

/* Microseconds come to more than this for each stack, and counts of samples seldom do. */
enum { LEAST_MEAN_US = 1000 };

#define NOT_FOLDED \
	"this is neither a wprof recording, pprof nor folded stacks, whose lines end in a count: " \
	"'main;work 12'"
#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct folded_reader {
	struct infile *file;
	struct profile *profile;
	struct stack_parser parser;
	struct error *error;
	locale_t c_locale;
	int64_t us_per_unit;

	ARRAY(char) line;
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
	return refuse(reader, "the file is binary, and neither a wprof recording, pprof nor folded stacks");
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

	if (exact_us > (double)(PROFILE_MOST_US - reader->total_us))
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

	reader->parser.words.count = 0;
	for (char *label = strtok_r(stack, ";", &rest); label; label = strtok_r(NULL, ";", &rest)) {
		if (reader->parser.words.count == STACK_PARSER_MOST_FRAMES)
			return refuse_size(reader, "stack", STACK_PARSER_MOST_FRAMES, "frames");
		array_push(&reader->parser.words, (struct stack_word){ label });
	}
	return true;
}

static void parse_stack(struct stack_parser *parser, struct span *span)
{
	bool names_thread = parser->words.count && stack_parser_may_name_thread(parser->words.items->text);

	span->activity = stack_parser_activity(parser, names_thread);
	span->thread = stack_parser_thread(parser, names_thread ? parser->words.items->text : NULL);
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
		parse_stack(&reader->parser, &span);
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
		 struct folded_traits *traits, struct error *error)
{
	struct folded_reader reader = {
		.file = file,
		.profile = profile,
		.parser = { profile, &traits->shown },
		.error = error,
		.c_locale = newlocale(LC_ALL_MASK, "C", NULL),
		.us_per_unit = us_per_unit,
	};

	profile->summary.timeless = true;
	profile->summary.title = profile_add_string(profile, infile_name(file));

	bool done = read_lines(&reader);

	if (done && reader.stacks > 1 && reader.paired_stacks == reader.stacks)
		profile_add_note(profile, FOLDED_PAIRED_NOTE);
	traits->may_count_samples =
		!reader.parser.saw_wait && (uint64_t)reader.total_us < LEAST_MEAN_US * reader.stacks;
	array_deinit(&reader.parser.words);
	array_deinit(&reader.line);
	freelocale(reader.c_locale);
	return done;
}
