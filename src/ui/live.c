/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/live.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/token_bucket.h"
#include "ui/pty.h"
#include "ui/terminal.h"
#include "ui/ui.h"

enum {
	MIN_REFRESH_MS = 500,
	MAX_REFRESH_MS = 3000,
	MAX_ANALYSIS_PAUSE_MS = 60000,
	TYPING_PAUSE_MS = 1000,
	ECHO_POLL_MS = 30,
	IDLE_POLL_MS = 250,
	MAX_OUTPUT_BYTES = 64 << 10,
};

#define REFRESH_CPU_SHARE 0.01
#define ANALYSIS_CPU_SHARE 0.005

struct live {
	struct terminal *terminal;
	struct pty *pty;
	struct ui *ui;
	struct canvas canvas;
	bool open, ended;
	bool stale; /* the screen is to be drawn */
	struct token_bucket refreshes, analyses;
};

static void type(void *context, char byte)
{
	pty_type(((struct live *)context)->pty, byte);
}

struct live *live_create(struct profile *profile, live_save_function *save, void *context,
			 struct error *error)
{
	struct terminal *terminal = terminal_open(error);

	if (!terminal)
		return NULL;

	struct live *live = xcalloc(1, sizeof(*live));

	live->terminal = terminal;
	live->refreshes = (struct token_bucket){ .rate = REFRESH_CPU_SHARE,
						 .min_pause_ns = MIN_REFRESH_MS * NS_PER_MS,
						 .max_pause_ns = MAX_REFRESH_MS * NS_PER_MS };
	live->analyses = (struct token_bucket){ .rate = ANALYSIS_CPU_SHARE,
						.max_pause_ns = MAX_ANALYSIS_PAUSE_MS * NS_PER_MS };
	live->ui = ui_create(profile, (struct ui_host){ save, context, type, live });
	return live;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	live_close(live);
	pty_destroy(live->pty);
	terminal_close(live->terminal);
	canvas_deinit(&live->canvas);
	free(live);
}

void live_offer_wakers(struct live *live, void (*seek)(void *context), void *context)
{
	ui_offer_wakers(live->ui, seek, context);
}

int live_add_command(struct live *live, struct error *error)
{
	live->pty = pty_create(terminal_fd(live->terminal), error);
	if (!live->pty)
		return -1;
	ui_add_command(live->ui);
	return pty_slave(live->pty);
}

bool live_open(struct live *live, const struct query_options *options, struct error *error)
{
	ui_focus(live->ui, options);
	/* The first few samples support no conclusion. */
	live->analyses.ready_ns = clock_now_ns() + MIN_REFRESH_MS * NS_PER_MS;
	live->open = terminal_set_mode(live->terminal, TERMINAL_SCREEN);
	return live->open || error_set(error, "cannot draw on this terminal: check TERM, or use --no-live");
}

static void draw(struct live *live)
{
	terminal_prepare(live->terminal, &live->canvas);
	ui_draw(live->ui, &live->canvas);
	terminal_show(live->terminal, &live->canvas);
	live->stale = false;
}

/* Returns the CPU time that it took. */
static int64_t analyse(struct live *live)
{
	int64_t start_ns = clock_thread_cpu_ns();

	ui_analyse(live->ui);

	int64_t cost_ns = clock_thread_cpu_ns() - start_ns;

	token_bucket_charge(&live->analyses, clock_now_ns(), cost_ns);
	return cost_ns;
}

/* The view's CPU time is part of wprof's cost, so a large profile is refreshed and analysed less often. */
static void refresh(struct live *live)
{
	int64_t start_ns = clock_thread_cpu_ns();

	ui_refresh(live->ui);

	int64_t analysis_ns = live->ended || clock_now_ns() >= live->analyses.ready_ns ? analyse(live) : 0;

	draw(live);
	token_bucket_charge(&live->refreshes, clock_now_ns(), clock_thread_cpu_ns() - start_ns - analysis_ns);
	if (live->ended)
		live->refreshes.ready_ns = INT64_MAX;
}

static void take_output(struct live *live)
{
	char output[MAX_OUTPUT_BYTES];
	size_t size = pty_read_new(live->pty, output, sizeof(output));

	if (size && ui_add_output(live->ui, output, size))
		live->stale = true;
}

static void follow_size(struct live *live)
{
	if (!terminal_resized(live->terminal))
		return;
	live->stale = true;
	if (live->pty)
		pty_resize(live->pty);
}

/* Returns how long the screen can now be left alone. */
static int64_t update_screen(struct live *live)
{
	if (live->pty)
		take_output(live);
	if (clock_now_ns() >= live->refreshes.ready_ns)
		refresh(live);
	else if (live->stale)
		draw(live);
	if (ui_needs_analysis(live->ui)) {
		analyse(live);
		draw(live);
	}
	return ui_shows_output(live->ui) ? ECHO_POLL_MS * NS_PER_MS :
					   live->refreshes.ready_ns - clock_now_ns();
}

/* While keys keep coming the analysis is put off, since in a large profile they would have to wait for it. */
static bool read_keys(struct live *live)
{
	live->analyses.ready_ns = MAX(live->analyses.ready_ns, clock_now_ns() + TYPING_PAUSE_MS * NS_PER_MS);
	for (struct input input; terminal_read(live->terminal, &input); live->stale = true)
		if (!ui_press(live->ui, input))
			return false;
	return true;
}

/* The descriptors that live_serve polls.  The last two are the keys, or the two directions of the relay. */
enum { POLL_CALLER, POLL_RESIZE, POLL_FIRST_OWN, POLL_COUNT = POLL_FIRST_OWN + 2 };

static void wait_for(struct pollfd fds[POLL_COUNT], int64_t timeout_ns)
{
	struct timespec timeout = clock_timespec(CLAMP(timeout_ns, 0, IDLE_POLL_MS * NS_PER_MS));

	ppoll(fds, POLL_COUNT, &timeout, NULL);
}

/* While wprof is a background job the view draws nothing, and sampling goes on. */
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
	if (live->pty && pty_full(live->pty))
		return false;
	return !(keys->revents & (POLLHUP | POLLERR)) && (!keys->revents || read_keys(live));
}

static void serve_command(struct live *live, struct pollfd fds[POLL_COUNT], int64_t timeout_ns)
{
	if (live->pty)
		pty_begin_relay(live->pty, terminal_set_mode(live->terminal, TERMINAL_RELAY),
				fds + POLL_FIRST_OWN);
	wait_for(fds, timeout_ns);
	if (live->pty)
		pty_relay(live->pty, fds + POLL_FIRST_OWN);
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
	live->refreshes.ready_ns = 0;
}

void live_suspend(struct live *live)
{
	terminal_set_mode(live->terminal, TERMINAL_AS_FOUND);
	if (live->pty)
		pty_stop(live->pty, true);
	live->stale = true;
}

/* The next live_serve takes the terminal again, once wprof is in its foreground. */
void live_resume(struct live *live)
{
	if (live->pty)
		pty_stop(live->pty, false);
}

const char *live_close(struct live *live)
{
	ui_destroy(live->ui);
	live->ui = NULL;
	if (!live->open)
		return NULL;
	live->open = false;

	/* From here on Ctrl-C is the command's, and must not become a signal to wprof. */
	terminal_set_mode(live->terminal, live->pty && !live->ended ? TERMINAL_RELAY : TERMINAL_AS_FOUND);
	if (!live->pty)
		return NULL;
	pty_replay(live->pty);
	return pty_full(live->pty) ? "the view closed, having no more room for the command's output; "
				     "redirect that output, or use -o" :
				     NULL;
}
