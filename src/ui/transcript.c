/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/transcript.h"

#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"

enum { ASCII_ESCAPE = 0x1b, ASCII_DELETE = 0x7f, TAB_WIDTH = 8 };

enum transcript_state {
	IN_TEXT,
	IN_ESCAPE,
	IN_SEQUENCE, /* ESC [ */
	IN_STRING,   /* a control string, such as a window title or a hyperlink */
};

struct transcript {
	char *finished[TRANSCRIPT_LINES]; /* a ring buffer of the latest complete lines */
	size_t finished_count;
	char line[TRANSCRIPT_LINE_BYTES + 1];
	size_t length, cursor; /* in bytes */
	enum transcript_state state;
	size_t parameter;
};

struct transcript *transcript_create(void)
{
	return xcalloc(1, sizeof(struct transcript));
}

void transcript_destroy(struct transcript *transcript)
{
	if (!transcript)
		return;
	for (size_t i = 0; i < TRANSCRIPT_LINES; i++)
		free(transcript->finished[i]);
	free(transcript);
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static void cut_line(struct transcript *transcript, size_t length)
{
	transcript->length = transcript->cursor = length;
	transcript->line[length] = '\0';
}

static void finish_line(struct transcript *transcript)
{
	char **slot = &transcript->finished[transcript->finished_count++ % TRANSCRIPT_LINES];

	free(*slot);
	*slot = xstrdup(transcript->line);
	cut_line(transcript, 0);
}

/* Writes a byte at the cursor.  The first byte of a UTF-8 character overwrites the whole character there. */
static void put_byte(struct transcript *transcript, char byte)
{
	if (transcript->length == TRANSCRIPT_LINE_BYTES)
		finish_line(transcript);

	char *at = transcript->line + transcript->cursor;
	size_t replaced = *at && !continues_character(byte);

	while (replaced && continues_character(at[replaced]))
		replaced++;
	if (replaced != 1)
		memmove(at + 1, at + replaced, transcript->length - transcript->cursor - replaced + 1);
	*at = byte;
	transcript->cursor++;
	transcript->length += 1 - replaced;
}

static void move_left(struct transcript *transcript, size_t characters)
{
	while (characters > 0 && transcript->cursor > 0)
		characters -= !continues_character(transcript->line[--transcript->cursor]);
}

static void parse_text(struct transcript *transcript, char byte)
{
	if (byte == ASCII_ESCAPE) {
		transcript->state = IN_ESCAPE;
	} else if (byte == '\n') {
		finish_line(transcript);
	} else if (byte == '\r') {
		transcript->cursor = 0;
	} else if (byte == '\b') {
		move_left(transcript, 1);
	} else if (byte == '\t') {
		for (size_t blanks = TAB_WIDTH - transcript->cursor % TAB_WIDTH; blanks > 0; blanks--)
			put_byte(transcript, ' ');
	} else if ((unsigned char)byte >= ' ' && byte != ASCII_DELETE) {
		put_byte(transcript, byte);
	}
}

static void parse_escape(struct transcript *transcript, char byte)
{
	transcript->parameter = 0;
	if (byte == '[')
		transcript->state = IN_SEQUENCE;
	else if (byte && strchr("]PX^_", byte))
		transcript->state = IN_STRING;
	else if (byte < ' ' || byte > '/')
		transcript->state = IN_TEXT;
}

static void parse_sequence(struct transcript *transcript, char byte)
{
	if (byte >= '0' && byte <= '9')
		transcript->parameter =
			MIN(transcript->parameter * 10 + (size_t)(byte - '0'), TRANSCRIPT_LINE_BYTES);
	if (byte >= ' ' && byte < '@')
		return;
	transcript->state = IN_TEXT;
	if (byte == 'K')
		cut_line(transcript, transcript->parameter ? 0 : transcript->cursor);
	else if (byte == 'D')
		move_left(transcript, MAX(transcript->parameter, 1));
	else if (byte == 'G' && transcript->parameter <= 1)
		transcript->cursor = 0;
}

/* A control string ends at BEL or ESC \, and here at a newline too, so a stray one hides at most a line. */
static void parse_string(struct transcript *transcript, char byte)
{
	if (byte == '\a' || byte == '\n' || byte == ASCII_ESCAPE) {
		transcript->state = IN_TEXT;
		parse_text(transcript, byte);
	}
}

void transcript_add(struct transcript *transcript, const char *bytes, size_t size)
{
	static void (*const parsers[])(struct transcript *, char) = {
		[IN_TEXT] = parse_text,
		[IN_ESCAPE] = parse_escape,
		[IN_SEQUENCE] = parse_sequence,
		[IN_STRING] = parse_string,
	};

	for (size_t i = 0; i < size; i++)
		parsers[transcript->state](transcript, bytes[i]);
}

size_t transcript_count(const struct transcript *transcript)
{
	return transcript->finished_count + 1;
}

const char *transcript_line(const struct transcript *transcript, size_t number)
{
	if (number == transcript->finished_count)
		return transcript->line;
	if (number > transcript->finished_count || transcript->finished_count - number > TRANSCRIPT_LINES)
		return NULL;
	return transcript->finished[number % TRANSCRIPT_LINES];
}
