/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/message.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"

#define PREFIX "wprof: "
#define ERASE_LINE "\r\033[K"

enum { MESSAGE_SIZE = 2048, MAX_HELD = 1000, USUAL_COLUMNS = 80 };

static struct {
	pthread_mutex_t lock;
	enum message_level max_level;
	bool progress_shown, holding;
	ARRAY(char *) held;
	size_t dropped;
} messages = { .lock = PTHREAD_MUTEX_INITIALIZER, .max_level = MESSAGE_NORMAL };

static void erase_progress(void)
{
	if (messages.progress_shown)
		fputs(ERASE_LINE, stderr);
	messages.progress_shown = false;
}

static void say(enum message_level level, const char *text)
{
	if (!messages.holding) {
		erase_progress();
		fprintf(stderr, PREFIX "%s\n", text);
	} else if (messages.held.count < MAX_HELD || level == MESSAGE_ERROR) {
		array_push(&messages.held, xstrdup(text));
	} else {
		messages.dropped++;
	}
}

void message_set_level(enum message_level max_level)
{
	messages.max_level = max_level;
}

void message(enum message_level level, const char *format, ...)
{
	int saved_errno = errno;
	char text[MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	text_make_safe(text);

	pthread_mutex_lock(&messages.lock);
	if (level <= messages.max_level)
		say(level, text);
	pthread_mutex_unlock(&messages.lock);
	errno = saved_errno;
}

/* A background job shows no progress line, which would overwrite the prompt. */
static bool may_show_progress(void)
{
	const char *terminal = getenv("TERM");

	return messages.max_level >= MESSAGE_NORMAL && !messages.holding && terminal &&
	       strcmp(terminal, "dumb") != 0 && tcgetpgrp(STDERR_FILENO) == getpgrp();
}

/* A line that wraps cannot be erased, and some terminals wrap on reaching the last column. */
static void draw_progress(const char *text)
{
	struct winsize size;

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col)
		size.ws_col = USUAL_COLUMNS;

	AUTO_FREE char *whole = xasprintf(PREFIX "%s", text);
	AUTO_FREE char *line = text_shorten(whole, size.ws_col - 1U, TEXT_CUT_MIDDLE);

	fprintf(stderr, ERASE_LINE "%s", line);
	messages.progress_shown = true;
}

void message_progress(const char *text)
{
	pthread_mutex_lock(&messages.lock);
	if (!text)
		erase_progress();
	else if (may_show_progress())
		draw_progress(text);
	pthread_mutex_unlock(&messages.lock);
}

static void release_held(void)
{
	array_each(text, &messages.held) {
		say(MESSAGE_NORMAL, *text);
		free(*text);
	}
	array_deinit(&messages.held);
	if (messages.dropped)
		fprintf(stderr, PREFIX "%zu more messages were not kept; --no-live shows them all\n",
			messages.dropped);
	messages.dropped = 0;
}

void message_hold(bool hold)
{
	pthread_mutex_lock(&messages.lock);
	erase_progress();
	messages.holding = hold;
	if (!hold)
		release_held();
	pthread_mutex_unlock(&messages.lock);
}
