/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "stage.h"

#include <locale.h>
#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "ui/keys.h"

enum { WRITE_TIMEOUT_S = 20 };

#define START "libc:_start;libc:__libc_start_main;main;"
#define THREAD "libc:clone3;libc:start_thread;"

static void *write_to_profile(void *profile)
{
	profile_add_string(profile, "written meanwhile");
	return NULL;
}

/* Aborts unless another thread can write to the profile now. */
static void assert_not_reading(struct stage *stage)
{
	struct timespec deadline = { .tv_sec = time(NULL) + WRITE_TIMEOUT_S };
	pthread_t writer;

	if (pthread_create(&writer, NULL, write_to_profile, stage->profile) ||
	    pthread_timedjoin_np(writer, NULL, &deadline))
		abort();
}

static bool save(void *context, const char *path, struct error *error)
{
	struct stage *stage = context;

	assert_not_reading(stage);
	snprintf(stage->saved, sizeof(stage->saved), "%s", path);
	return strchr(path, '.') || error_set(error, "no ending");
}

static void type(void *context, char byte)
{
	struct stage *stage = context;

	assert_not_reading(stage);
	stage->typed[MIN(strlen(stage->typed), sizeof(stage->typed) - 2)] = byte;
}

void stage_init(struct stage *stage)
{
	stage_init_with(stage, &(struct query_options){ 0 });
}

void stage_init_with(struct stage *stage, const struct query_options *options)
{
	*stage = (struct stage){ .profile = profile_create(), .width = 80, .height = 24 };
	stage->canvas.unicode = stage->canvas.colour = true;
	stage->profile->summary.title = profile_add_string(stage->profile, "shop (pid 4001)");
	stage->profile->summary.rate_hz = 99;
	stage->ui = ui_create(stage->profile, (struct ui_host){ stage, save, type });
	ui_focus(stage->ui, options);
	setlocale(LC_CTYPE, "C.UTF-8");
}

void stage_deinit(struct stage *stage)
{
	canvas_deinit(&stage->canvas);
	ui_destroy(stage->ui);
	profile_destroy(stage->profile);
}

thread_id stage_add_thread(struct stage *stage, const char *name)
{
	uint32_t serial = stage->profile->threads.count;
	struct thread thread = { .serial = serial, .pid = 4001, .tid = 4000 + serial };

	thread.name = profile_add_string(stage->profile, name);
	thread.cmdline = profile_add_string(stage->profile, "shop --port 80");
	thread.flags = strcmp(name, "goroutine") ? 0 : THREAD_GOROUTINES;
	return profile_add_thread(stage->profile, &thread);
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

struct activity stage_activity(struct stage *stage, const char *frames, const char *call,
			       const char *resource)
{
	struct profile *profile = stage->profile;
	struct activity activity = { .state = call ? STATE_BLOCKED : STATE_RUNNING };
	AUTO_FREE char *names = xstrdup(frames);

	for (char *rest = names; rest;)
		activity.stack =
			profile_add_stack(profile, activity.stack, add_frame(profile, strsep(&rest, ";")));
	activity.reason = profile_add_string(profile, call);
	activity.resource.label = profile_add_string(profile, resource);
	return activity;
}

void stage_spend(struct stage *stage, thread_id thread, struct activity activity, int64_t offset_us,
		 int64_t us)
{
	struct profile *profile = stage->profile;
	struct span span = {
		thread, profile_add_activity(profile, &activity), stage->now_us + offset_us, us, us, 1,
		false,	activity.state == STATE_BLOCKED ? us : 0
	};

	profile_add_span(profile, &span);
	profile->statuses.items[thread].now = span.activity;
}

static void pass(struct stage *stage, int64_t us)
{
	struct summary *summary = &stage->profile->summary;

	summary->duration_us = stage->now_us += us;
	summary->ticks = stage->now_us * summary->rate_hz / US_PER_S;
	summary->self_cpu_us = stage->now_us / 80;
	ui_refresh(stage->ui);
}

/* The handler's stall in the eighth second is the longest. */
static void play_second(struct stage *stage, thread_id handler, thread_id flusher, thread_id indexer)
{
	int64_t ms = US_PER_MS, stall_us = stage->now_us == 7 * US_PER_S ? 800 * ms : 500 * ms;
	struct activity flush =
		stage_activity(stage, THREAD "flusher;flush_journal;libc:fsync", "fsync", "/var/journal");
	struct activity lock = stage_activity(
		stage, START "serve;handle_request;libc:pthread_mutex_lock;libc:__lll_lock_wait", "futex",
		"mutex journal_lock");

	lock.blocker = flusher;
	lock.cause = profile_add_activity(stage->profile, &flush);
	stage_spend(stage, handler,
		    stage_activity(stage, START "serve;libc:epoll_wait", "epoll_wait", "tcp listen :80"), 0,
		    900 * ms - stall_us);
	stage_spend(stage, handler, stage_activity(stage, START "serve;handle_request;parse", NULL, NULL),
		    900 * ms - stall_us, 100 * ms);
	stage_spend(stage, handler, lock, US_PER_S - stall_us, stall_us);
	stage_spend(stage, flusher,
		    stage_activity(stage, THREAD "flusher;libc:nanosleep", "clock_nanosleep", NULL), 0,
		    300 * ms);
	stage_spend(stage, flusher,
		    stage_activity(stage, THREAD "flusher;flush_index;libc:fsync", "fsync", "/var/index"),
		    300 * ms, 250 * ms);
	stage_spend(stage, flusher, flush, 550 * ms, 450 * ms);
	stage_spend(stage, indexer, stage_activity(stage, THREAD "indexer;parse;libc:memcpy", NULL, NULL), 0,
		    200 * ms);
	stage_spend(stage, indexer,
		    stage_activity(stage,
				   stage->now_us < 4 * US_PER_S ? THREAD "indexer;load;parse" :
								  THREAD "indexer;merge;merge",
				   NULL, NULL),
		    200 * ms, 800 * ms);
}

void stage_play_service(struct stage *stage)
{
	thread_id handler = stage_add_thread(stage, "shop"), flusher = stage_add_thread(stage, "flusher");
	thread_id indexer = stage_add_thread(stage, "indexer");
	struct activity rest =
		stage_activity(stage, THREAD "work;libc:pthread_cond_wait", "futex", "condvar jobs");

	for (int i = 0; i < 4; i++)
		stage_spend(stage, stage_add_thread(stage, i ? "pool" : "\033[2J\xff日本"), rest, 0,
			    10 * US_PER_S);
	stage->profile->summary.samples = 6930;
	stage->profile->summary.samples_truncated = 3;
	for (int second = 0; second < 10; second++) {
		play_second(stage, handler, flusher, indexer);
		pass(stage, US_PER_S);
	}
}

void stage_play_deadlock(struct stage *stage)
{
	static const char *const members[][3] = {
		{ "debit", THREAD "debit;libc:pthread_mutex_lock", "mutex accounts" },
		{ "audit", THREAD "audit;libc:pthread_mutex_lock", "mutex ledger" },
	};

	for (size_t i = 0; i < COUNT_OF(members); i++) {
		struct activity activity = stage_activity(stage, members[i][1], "futex", members[i][2]);
		struct deadlock_member member = { 0, stage_add_thread(stage, members[i][0]),
						  profile_add_activity(stage->profile, &activity),
						  stage->now_us };

		stage_spend(stage, member.thread, activity, 0, 2 * US_PER_S);
		array_push(&stage->profile->deadlocks, member);
	}
	pass(stage, 2 * US_PER_S);
}

void stage_play_goroutines(struct stage *stage)
{
	struct activity parked =
		stage_activity(stage, "main.consume;runtime.chanrecv;runtime.gopark", "chan receive", NULL);
	struct activity busy = stage_activity(stage, "main.produce", NULL, NULL);
	struct span span = { .thread = stage_add_thread(stage, "goroutine"), .length_us = US_PER_S / 4 };

	for (; span.start_us < 2 * US_PER_S; span.start_us += span.length_us) {
		span.activity = profile_add_activity(stage->profile, &parked);
		span.weight_us = 998 * span.length_us;
		profile_add_span(stage->profile, &span);
		span.activity = profile_add_activity(stage->profile, &busy);
		span.weight_us = 2 * span.length_us;
		profile_add_span(stage->profile, &span);
	}
	pass(stage, 2 * US_PER_S);
}

void stage_draw(struct stage *stage)
{
	canvas_reset(&stage->canvas, stage->width, stage->height);
	ui_draw(stage->ui, &stage->canvas);
}

bool stage_press_unseen(struct stage *stage, const char *word)
{
	char *end;

	for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
		if (!strcmp(word, keys_bindings[action].name))
			return ui_press(stage->ui, (struct input){ .key = keys_bindings[action].keys[0] });
	if (word[0] == '@') {
		int x = (int)strtol(word + 1, &end, 10);

		return ui_press(stage->ui, (struct input){ INPUT_CLICK, x, (int)strtol(end + 1, NULL, 10) });
	}
	while (*word)
		if (!ui_press(stage->ui, (struct input){ .key = (unsigned char)*word++ }))
			return false;
	return true;
}

bool stage_press(struct stage *stage, const char *keys)
{
	AUTO_FREE char *words = xstrdup(keys);

	for (char *rest = words; rest;) {
		stage_draw(stage);
		if (!stage_press_unseen(stage, strsep(&rest, " ")))
			return false;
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

char *stage_screen(struct stage *stage)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	stage_draw(stage);
	for (int y = 0; y < stage->height; y++)
		print_line(&stage->canvas, y, out);
	fclose(out);
	return text;
}
