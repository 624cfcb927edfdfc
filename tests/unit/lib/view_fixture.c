/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "view_fixture.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>

#include "base/clock.h"

struct view_fixture fixture;

enum { WRITE_TIMEOUT_S = 20 };

#define START "libc:_start;libc:__libc_start_main;main;"
#define THREAD "libc:clone3;libc:start_thread;"

static void *write_to_profile(void *profile)
{
	profile_add_string(profile, "written meanwhile");
	return NULL;
}

/* Aborts unless another thread can write to the profile now. */
static void assert_not_reading(void)
{
	struct timespec deadline = { .tv_sec = time(NULL) + WRITE_TIMEOUT_S };
	pthread_t writer;

	if (pthread_create(&writer, NULL, write_to_profile, fixture.profile) ||
	    pthread_timedjoin_np(writer, NULL, &deadline))
		abort();
}

static bool save(UNUSED void *context, const char *path, struct error *error)
{
	assert_not_reading();
	snprintf(fixture.saved, sizeof(fixture.saved), "%s", path);
	return strchr(path, '.') || error_set(error, "no ending");
}

static void type(UNUSED void *context, char byte)
{
	assert_not_reading();
	fixture.typed[MIN(strlen(fixture.typed), sizeof(fixture.typed) - 2)] = byte;
}

void fixture_init(const struct query_options *options)
{
	fixture = (struct view_fixture){ .profile = profile_create(), .width = 80, .height = 24 };
	fixture.canvas.unicode = fixture.canvas.colour = true;
	fixture.profile->summary.title = profile_add_string(fixture.profile, "shop (pid 4001)");
	fixture.profile->summary.rate_hz = 99;
	fixture.ui = ui_create(fixture.profile, (struct ui_host){ .save = save, .type = type });
	ui_focus(fixture.ui, options);
	setlocale(LC_CTYPE, "C.UTF-8");
}

void fixture_deinit(void)
{
	canvas_deinit(&fixture.canvas);
	ui_destroy(fixture.ui);
	profile_destroy(fixture.profile);
}

thread_id fixture_add_thread(const char *name)
{
	uint32_t serial = fixture.profile->threads.count;
	struct thread thread = { .serial = serial, .pid = 4001, .tid = 4000 + serial };

	thread.name = profile_add_string(fixture.profile, name);
	thread.cmdline = profile_add_string(fixture.profile, "shop --port 80");
	return profile_add_thread(fixture.profile, &thread);
}

static frame_id add_frame(struct profile *profile, const char *name)
{
	bool libc = !strncmp(name, "libc:", 5);
	struct module module = { .path = profile_add_string(profile, libc ? "/lib/libc.so.6" : "/opt/shop"),
				 .main_program = !libc };
	struct frame frame = { .module = profile_add_module(profile, &module) };

	frame.function = profile_add_string(profile, libc ? name + 5 : name);
	frame.file = profile_add_string(profile, libc ? "" : "/src/shop.c");
	frame.line = libc ? 0 : 10 * (uint32_t)strlen(name);
	return profile_add_frame(profile, &frame);
}

struct activity fixture_activity(const char *frames, const char *reason, const char *resource)
{
	struct profile *profile = fixture.profile;
	struct activity activity = { .state = reason ? STATE_BLOCKED : STATE_RUNNING };
	AUTO_FREE char *names = xstrdup(frames);

	for (char *rest = names; rest;)
		activity.stack =
			profile_add_stack(profile, activity.stack, add_frame(profile, strsep(&rest, ";")));
	activity.reason = profile_add_string(profile, reason);
	activity.resource.label = profile_add_string(profile, resource);
	activity.resource.kind = resource_kind_from_label(resource ?: "");
	return activity;
}

void fixture_add_time(thread_id thread, struct activity activity, int64_t offset_us, int64_t us)
{
	struct profile *profile = fixture.profile;
	struct span span = {
		thread, profile_add_activity(profile, &activity), fixture.now_us + offset_us, us, us, 1,
		false,	activity.state == STATE_BLOCKED ? us : 0
	};

	profile_add_span(profile, &span);
	profile_set_status(profile, thread, span.activity, false);
}

void fixture_refresh(void)
{
	ui_refresh(fixture.ui);
	ui_analyse(fixture.ui);
}

static void advance_clock(int64_t us)
{
	struct summary *summary = &fixture.profile->summary;

	summary->duration_us = fixture.now_us += us;
	summary->ticks = fixture.now_us * summary->rate_hz / US_PER_S;
	summary->self_cpu_us = fixture.now_us / 80;
	fixture_refresh();
}

/* One second of the service.  The handler's lock wait is longest in the eighth. */
static void run_second(thread_id handler, thread_id flusher, thread_id indexer)
{
	int64_t ms = US_PER_MS, stall_us = fixture.now_us == 7 * US_PER_S ? 800 * ms : 500 * ms;
	struct activity flush =
		fixture_activity(THREAD "flusher;flush_journal;libc:fsync", "fsync", "/var/journal");
	struct activity lock =
		fixture_activity(START "serve;handle_request;libc:pthread_mutex_lock;libc:__lll_lock_wait",
				 "futex", "mutex journal_lock");

	lock.blocker = flusher;
	lock.cause = profile_add_activity(fixture.profile, &flush);
	fixture_add_time(handler,
			 fixture_activity(START "serve;libc:epoll_wait", "epoll_wait", "tcp listen :80"), 0,
			 900 * ms - stall_us);
	fixture_add_time(handler, fixture_activity(START "serve;handle_request;parse", NULL, NULL),
			 900 * ms - stall_us, 100 * ms);
	fixture_add_time(handler, lock, US_PER_S - stall_us, stall_us);
	fixture_add_time(flusher, fixture_activity(THREAD "flusher;libc:nanosleep", "clock_nanosleep", NULL),
			 0, 300 * ms);
	fixture_add_time(flusher,
			 fixture_activity(THREAD "flusher;flush_index;libc:fsync", "fsync", "/var/index"),
			 300 * ms, 250 * ms);
	fixture_add_time(flusher, flush, 550 * ms, 450 * ms);
	fixture_add_time(indexer, fixture_activity(THREAD "indexer;parse;libc:memcpy", NULL, NULL), 0,
			 200 * ms);
	fixture_add_time(indexer,
			 fixture_activity(fixture.now_us < 4 * US_PER_S ? THREAD "indexer;load;parse" :
									  THREAD "indexer;merge;merge",
					  NULL, NULL),
			 200 * ms, 800 * ms);
}

void fixture_run_service(void)
{
	thread_id handler = fixture_add_thread("shop"), flusher = fixture_add_thread("flusher");
	thread_id indexer = fixture_add_thread("indexer");
	struct activity idle =
		fixture_activity(THREAD "work;libc:pthread_cond_wait", "futex", "condvar jobs");

	for (int i = 0; i < 4; i++)
		fixture_add_time(fixture_add_thread(i ? "pool" : "\033[2J\xff日本"), idle, 0, 10 * US_PER_S);
	fixture.profile->summary.samples = 6930;
	fixture.profile->summary.samples_truncated = 3;
	for (int second = 0; second < 10; second++) {
		run_second(handler, flusher, indexer);
		advance_clock(US_PER_S);
	}
}

void fixture_run_deadlock(void)
{
	static const char *const waits[][3] = {
		{ "debit", THREAD "debit;libc:pthread_mutex_lock", "mutex accounts" },
		{ "audit", THREAD "audit;libc:pthread_mutex_lock", "mutex ledger" },
	};
	struct deadlock_member members[COUNT_OF(waits)] = { 0 };

	for (size_t i = 0; i < COUNT_OF(waits); i++) {
		struct activity activity = fixture_activity(waits[i][1], "futex", waits[i][2]);

		members[i].thread = fixture_add_thread(waits[i][0]);
		members[i].activity = profile_add_activity(fixture.profile, &activity);
		members[i].since_us = fixture.now_us;
		fixture_add_time(members[i].thread, activity, 0, 2 * US_PER_S);
	}
	profile_add_deadlock(fixture.profile, members, COUNT_OF(members));
	advance_clock(2 * US_PER_S);
}

void fixture_run_tasks(const char *noun)
{
	struct activity parked =
		fixture_activity("main.consume;runtime.chanrecv;runtime.gopark", "chan receive", NULL);
	struct activity busy = fixture_activity("main.produce", NULL, NULL);
	struct thread tasks = { .serial = fixture.profile->threads.count,
				.pid = 4001,
				.tid = 4001,
				.name = profile_add_string(fixture.profile, noun),
				.flags = THREAD_TASKS };
	struct span span = { .thread = profile_add_thread(fixture.profile, &tasks),
			     .length_us = US_PER_S / 4 };

	parked.flags = ACTIVITY_PARKED;
	for (; span.start_us < 2 * US_PER_S; span.start_us += span.length_us) {
		span.activity = profile_add_activity(fixture.profile, &parked);
		span.weight_us = 998 * span.length_us;
		profile_add_span(fixture.profile, &span);
		span.activity = profile_add_activity(fixture.profile, &busy);
		span.weight_us = 2 * span.length_us;
		profile_add_span(fixture.profile, &span);
	}
	advance_clock(2 * US_PER_S);
}

void fixture_draw(void)
{
	canvas_reset(&fixture.canvas, fixture.width, fixture.height);
	ui_draw(fixture.ui, &fixture.canvas);
}

bool fixture_press_one(const char *word)
{
	size_t length = strlen(word);
	char *end;

	for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
		if (*word && length == strcspn(keys_bindings[action].names, " ") &&
		    !strncmp(word, keys_bindings[action].names, length))
			return ui_press(fixture.ui, (struct input){ .key = keys_bindings[action].keys[0] });
	if (word[0] == '@') {
		int x = (int)strtol(word + 1, &end, 10);

		return ui_press(fixture.ui, (struct input){ INPUT_CLICK, x, (int)strtol(end + 1, NULL, 10) });
	}
	while (*word)
		if (!ui_press(fixture.ui, (struct input){ .key = (unsigned char)*word++ }))
			return false;
	return true;
}

bool fixture_press(const char *keys)
{
	AUTO_FREE char *words = xstrdup(keys);

	for (char *rest = words; rest;) {
		fixture_draw();
		if (!fixture_press_one(strsep(&rest, " ")))
			return false;
		if (ui_needs_analysis(fixture.ui))
			ui_analyse(fixture.ui);
	}
	return true;
}

static void print_line(const struct canvas *canvas, int y, FILE *out)
{
	int end = canvas->width;

	while (end > 0 && canvas_cell(canvas, end - 1, y)->character == ' ')
		end--;
	if (end)
		putc(canvas_cell(canvas, 0, y)->style == STYLE_REVERSE ? '>' : ' ', out);
	for (int x = 0; x < end; x++)
		if (canvas_cell(canvas, x, y)->character)
			fprintf(out, "%lc", canvas_cell(canvas, x, y)->character);
	putc('\n', out);
}

char *fixture_screen(void)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fixture_draw();
	for (int y = 0; y < fixture.height; y++)
		print_line(&fixture.canvas, y, out);
	fclose(out);
	return text;
}
