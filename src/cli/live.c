/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/live.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/live_pty.h"
#include "cli/live_wait.h"
#include "cli/message.h"
#include "output/output.h"
#include "profile/timeline.h"
#include "ui/ui.h"

enum {
	MIN_REFRESH_MS = 500,
	MAX_REFRESH_MS = 3000,
	REFRESH_RATIO = 100, /* between these, the pause after a refresh is so many times its cost */
	ECHO_POLL_MS = 30,
	IDLE_POLL_MS = 250,
	MAX_NEWS_BYTES = 64 << 10,
};

struct live {
	const struct options *options;
	struct profile *profile;
	struct timeline *timeline; /* for saving */
	struct terminal *terminal;
	struct live_pty *pty;
	struct ui *ui;
	struct canvas canvas;
	bool open, ended;
	bool stale; /* the screen is to be drawn */
	int64_t next_refresh_ns;
};

static bool under_ci(void)
{
	const char *ci = getenv("CI");

	return ci && *ci;
}

bool live_wanted(const struct options *options)
{
	bool by_default = !options->format && !options->outputs.count && !options->dump &&
			  !options->diff_base && isatty(STDOUT_FILENO) && !under_ci();
	bool shown = !options->no_live && (options->live || by_default) && terminal_available();

	if (options->live && !shown)
		message(MESSAGE_NORMAL,
			"no live view: it needs the foreground of a terminal that is not dumb");
	return shown;
}

bool live_can_pick(void)
{
	return !under_ci() && terminal_available();
}

/* Writes what -o would. */
static bool save(void *context, const char *path, struct error *error)
{
	const struct live *live = context;
	struct query *query = query_create(live->profile, &live->options->query);
	bool saved = outputs_save(live->options, path, query, live->timeline, error);

	query_destroy(query);
	return saved;
}

static void type(void *context, char byte)
{
	live_pty_type(((struct live *)context)->pty, byte);
}

struct live *live_create(const struct options *options, struct profile *profile, struct error *error)
{
	struct terminal *terminal = terminal_open(error);

	if (!terminal)
		return NULL;

	struct live *live = xcalloc(1, sizeof(*live));

	live->options = options;
	live->profile = profile;
	live->terminal = terminal;
	live->timeline = timeline_create(profile);
	live->ui = ui_create(profile, (struct ui_host){ live, save, type });
	return live;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	live_close(live);
	live_pty_destroy(live->pty);
	terminal_close(live->terminal);
	canvas_deinit(&live->canvas);
	free(live);
}

bool live_prepare_launch(struct live *live, struct launch_request *request, struct error *error)
{
	live->pty = live_pty_create(terminal_fd(live->terminal), request, error);
	if (live->pty)
		ui_add_command(live->ui);
	return live->pty != NULL;
}

bool live_open(struct live *live, struct error *error)
{
	ui_focus(live->ui, &live->options->query);
	message_hold(true);
	live->open = terminal_set_mode(live->terminal, TERMINAL_SCREEN);
	if (live->open)
		return true;
	message_hold(false);
	return error_set(error, "cannot draw on this terminal: check TERM, or use --no-live");
}

static void draw(struct live *live)
{
	terminal_prepare(live->terminal, &live->canvas);
	ui_draw(live->ui, &live->canvas);
	terminal_show(live->terminal, &live->canvas);
	live->stale = false;
}

/* The view's processor time is part of wprof's cost, so a large profile is refreshed less often. */
static void refresh(struct live *live)
{
	int64_t start_ns = clock_thread_cpu_ns();

	ui_refresh(live->ui);
	draw(live);

	int64_t pause_ns = (clock_thread_cpu_ns() - start_ns) * REFRESH_RATIO;

	live->next_refresh_ns = live->ended ? INT64_MAX :
					      clock_now_ns() + CLAMP(pause_ns, MIN_REFRESH_MS * NS_PER_MS,
								     MAX_REFRESH_MS * NS_PER_MS);
}

static void take_output(struct live *live)
{
	char news[MAX_NEWS_BYTES];
	size_t size = live_pty_read_news(live->pty, news, sizeof(news));

	if (size && ui_add_output(live->ui, news, size))
		live->stale = true;
}

static void follow_size(struct live *live)
{
	if (!terminal_resized(live->terminal))
		return;
	live->stale = true;
	if (live->pty)
		live_pty_resize(live->pty);
}

/* Returns how long the screen can now be left alone. */
static int64_t update_screen(struct live *live)
{
	if (live->pty)
		take_output(live);
	if (clock_now_ns() >= live->next_refresh_ns)
		refresh(live);
	else if (live->stale)
		draw(live);
	return ui_shows_output(live->ui) ? ECHO_POLL_MS * NS_PER_MS : live->next_refresh_ns - clock_now_ns();
}

static bool read_keys(struct live *live)
{
	for (struct input input; terminal_read(live->terminal, &input); live->stale = true)
		if (!ui_press(live->ui, input))
			return false;
	return true;
}

/* What a round of serving waits for. */
enum { POLL_CALLER, POLL_RESIZE, POLL_FIRST_OWN, POLL_COUNT = POLL_FIRST_OWN + 2 };

static void wait_for(struct pollfd fds[POLL_COUNT], int64_t timeout_ns)
{
	struct timespec timeout = clock_timespec(CLAMP(timeout_ns, 0, IDLE_POLL_MS * NS_PER_MS));

	ppoll(fds, POLL_COUNT, &timeout, NULL);
}

/* In the background it draws nothing, and sampling goes on. */
static bool serve_view(struct live *live, struct pollfd fds[POLL_COUNT], int64_t timeout_ns)
{
	struct pollfd *keys = &fds[POLL_FIRST_OWN];

	if (terminal_set_mode(live->terminal, TERMINAL_SCREEN)) {
		int64_t rest_ns = update_screen(live);

		timeout_ns = MIN(timeout_ns, rest_ns);
		*keys = (struct pollfd){ terminal_fd(live->terminal), POLLIN, 0 };
	} else {
		live->stale = true;
	}
	wait_for(fds, timeout_ns);
	if (live->pty && live_pty_full(live->pty)) {
		message(MESSAGE_NORMAL, "the view closed, having no more room for the command's output; "
					"redirect that output, or use -o");
		return false;
	}
	return !(keys->revents & (POLLHUP | POLLERR)) && (!keys->revents || read_keys(live));
}

static void serve_command(struct live *live, struct pollfd fds[POLL_COUNT], int64_t timeout_ns)
{
	if (live->pty)
		live_pty_begin_relay(live->pty, terminal_set_mode(live->terminal, TERMINAL_RELAY),
				     fds + POLL_FIRST_OWN);
	wait_for(fds, timeout_ns);
	if (live->pty)
		live_pty_relay(live->pty, fds + POLL_FIRST_OWN);
}

bool live_serve(struct live *live, int fd, int timeout_ms)
{
	int64_t deadline_ns = timeout_ms < 0 ? INT64_MAX : clock_now_ns() + timeout_ms * NS_PER_MS;

	for (;;) {
		struct pollfd fds[POLL_COUNT] = { { fd, POLLIN, 0 },
						  { terminal_resize_fd(live->terminal), POLLIN, 0 },
						  { .fd = -1 },
						  { .fd = -1 } };

		follow_size(live);
		if (!live->open)
			serve_command(live, fds, deadline_ns - clock_now_ns());
		else if (!serve_view(live, fds, deadline_ns - clock_now_ns()))
			return false;
		if (fds[POLL_CALLER].revents || clock_now_ns() >= deadline_ns)
			return true;
	}
}

void live_mark_ended(struct live *live, const char *reason)
{
	if (live->ui)
		ui_mark_ended(live->ui, reason);
	live->ended = true;
	live->next_refresh_ns = 0;
}

void live_suspend(struct live *live)
{
	terminal_set_mode(live->terminal, TERMINAL_AS_FOUND);
	if (live->pty)
		live_pty_stop(live->pty, true);
	live->stale = true;
}

/* The next live_serve takes the terminal again, once wprof is in its foreground. */
void live_resume(struct live *live)
{
	if (live->pty)
		live_pty_stop(live->pty, false);
}

void live_close(struct live *live)
{
	ui_destroy(live->ui);
	live->ui = NULL;
	timeline_destroy(live->timeline);
	live->timeline = NULL;
	if (!live->open)
		return;
	live->open = false;

	/* From here on Ctrl-C is the command's, and must not become a signal to wprof. */
	terminal_set_mode(live->terminal, live->pty && !live->ended ? TERMINAL_RELAY : TERMINAL_AS_FOUND);
	if (live->pty)
		live_pty_replay(live->pty);
	message_hold(false);
}

bool live_browse(struct live *live, struct error *error)
{
	struct live_wait wait;

	live_wait_init(&wait);
	live_mark_ended(live, "");

	bool opened = live_open(live, error);

	while (opened && live_serve(live, wait.fd, -1) && live_wait_serve(&wait, live->terminal))
		live->stale = true;
	live_close(live);
	live_wait_deinit(&wait);
	return opened;
}
