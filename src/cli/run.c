/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/run.h"

#include <malloc.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/results.h"
#include "cli/run_summary.h"
#include "cli/signals.h"
#include "cli/targets.h"
#include "collect/run_stats.h"
#include "collect/session.h"
#include "process/child.h"
#include "process/launch.h"

enum { PROGRESS_MS = 250, UNSEEN_PROGRESS_MS = 1000, EXIT_POLL_MS = 20 };

/* What can wake the main thread. */
enum event_source { SOURCE_SIGNAL, SOURCE_COMMAND, SOURCE_SESSION, SOURCE_ENTER };

struct run {
	const struct options *options;
	struct targets targets;
	struct results out;
	struct session *session;
	struct child command;
	int signal_fd, epoll_fd;

	int64_t deadline_ns;	/* of -d, or 0 */
	int64_t interrupted_ns; /* when a signal or a key last asked wprof to end, or 0 */
	bool sampling, viewing, reads_enter, own_terminal, collector_stuck;
	bool ended;	    /* there is nothing more to sample */
	bool over;	    /* the user, a signal, -d or a failure has ended the run */
	atomic_bool ending; /* the collector thread reads it */
	int status;
};

static void fail(struct run *run, const struct error *error)
{
	message(MESSAGE_ERROR, "%s", error->message);
	if (!run->status)
		run->status = EXIT_WPROF_FAILED;
	run->over = true;
}

/* A note that comes as the run ends is not printed if the report is about to show it. */
static void say_note(void *context, const char *note)
{
	const struct run *run = context;

	if (!atomic_load(&run->ending) || !run->out.outputs->show_notes)
		message(MESSAGE_NORMAL, "%s", note);
}

static void watch(struct run *run, int fd, enum event_source source, uint32_t flags)
{
	epoll_ctl(run->epoll_fd, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ EPOLLIN | flags, { .u32 = source } });
}

static void say_begun(const struct collect_config *config)
{
	message(MESSAGE_VERBOSE, "sampling has begun, with --capture %s",
		options_capture_name(config->capture));
}

/* A download's first line stays on the screen, and the later ones replace each other. */
static void show_download(UNUSED void *context, const char *text)
{
	static bool downloading;

	if (text && !downloading)
		message(MESSAGE_NORMAL, "%s", text);
	else
		message_progress(text);
	downloading = text;
}

/* By default glibc raises these limits, until each thread's heap stays at its peak size. */
static void limit_spare_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	mallopt(M_TRIM_THRESHOLD, 512 << 10);
}

static bool prepare_sampling(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	struct collect_config config = options->collect;

	config.waits = options->query.waits || run->out.live || run->out.outputs->show_waits;
	config.prompt_waits = options->query.waits;
	config.wakers = options->query.wakers;
	config.wake_events = options->query.gain_percent;
	config.live = run->out.live;
	config.kernel = options->query.kernel;
	config.fresh_cmdlines = options->query.group == GROUP_CMDLINE;
	config.list_all_missing = options->verbose;
	config.symbols.debug_dirs = options->debug_dirs.items;
	config.symbols.debug_dir_count = options->debug_dirs.count;
	config.symbols.c_library_lines = options->query.lines;
	config.symbols.progress = show_download;
	config.on_first_tick = say_begun;

	if (run->out.profile->forward_only)
		limit_spare_memory();
	run->signal_fd = signals_open(options->command && !run->out.live);
	run->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (run->signal_fd < 0 || run->epoll_fd < 0)
		return error_errno(error, "cannot wait for signals");
	watch(run, run->signal_fd, SOURCE_SIGNAL, 0);
	profile_listen(run->out.profile, (struct profile_listener){ .on_note = say_note, .context = run });
	run->session = session_create(&config, run->out.profile, error);
	return run->session;
}

/* Those of the command's streams that would be the terminal become the view's pseudo-terminal. */
static bool use_pty(struct launch_request *request, struct live *live, struct error *error)
{
	request->terminal = live_add_command(live, error);
	for (int stream = 0; stream < (int)COUNT_OF(request->streams); stream++)
		if (isatty(request->streams[stream] < 0 ? stream : request->streams[stream]))
			request->streams[stream] = request->terminal;
	return request->terminal >= 0;
}

static bool launch_command(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	struct launch_request request = { options->command, options->user, { -1, -1, -1 }, -1 };

	if (!options->command)
		return true;
	if (run->out.outputs->use_stdout && !isatty(STDOUT_FILENO))
		request.streams[STDOUT_FILENO] = STDERR_FILENO;
	if (run->out.live && !use_pty(&request, run->out.live, error))
		return false;

	int failure;
	pid_t pid = launch(&request, &failure, error);

	if (pid < 0) {
		run->status = failure;
		return false;
	}
	child_init(&run->command, pid);
	watch(run, run->command.exit_fd, SOURCE_COMMAND, 0);
	array_push(&run->targets.pids, pid);
	run->own_terminal = request.terminal >= 0;
	return true;
}

static void suspend(struct run *run, int signal)
{
	session_pause(run->session);
	if (run->out.live)
		live_suspend(run->out.live);
	message_progress(NULL);
	signals_suspend(signal);
	if (run->out.live)
		live_resume(run->out.live);
	session_resume(run->session);
}

static void interrupt(struct run *run)
{
	run->interrupted_ns = clock_now_ns();
	run->over = true;
}

/* True if one of the signals asks wprof to end. */
static bool take_signals(void *context)
{
	struct run *run = context;
	bool end = false;

	for (int signal; (signal = signals_next());) {
		if (signals_is_stop(signal)) {
			suspend(run, signal);
			continue;
		}
		/* Ctrl-C reaches a command on the same terminal by itself. */
		if (child_is_running(&run->command) && (signal != SIGINT || run->own_terminal))
			kill(run->command.pid, signal);
		interrupt(run);
		end = true;
	}
	return end;
}

static void take_enter(struct run *run)
{
	char line[256];
	ssize_t length = read(STDIN_FILENO, line, sizeof(line));

	if (length > 0) {
		if (line[length - 1] == '\n' || line[length - 1] == '\r')
			interrupt(run);
		return;
	}
	epoll_ctl(run->epoll_fd, EPOLL_CTL_DEL, STDIN_FILENO, NULL);
	run->reads_enter = false;
}

/* Waits for something to happen, and deals with it. */
static void serve(struct run *run, int timeout_ms)
{
	struct epoll_event events[8];

	if (child_is_running(&run->command) && run->command.exit_fd < 0)
		timeout_ms = MIN(timeout_ms, EXIT_POLL_MS);
	if (run->out.live) {
		if (!live_serve(run->out.live, run->epoll_fd, timeout_ms))
			interrupt(run);
		timeout_ms = 0;
	}
	for (int i = epoll_wait(run->epoll_fd, events, COUNT_OF(events), timeout_ms); i-- > 0;) {
		enum event_source source = events[i].data.u32;

		if (source == SOURCE_SIGNAL)
			take_signals(run);
		else if (source == SOURCE_ENTER)
			take_enter(run);
		else if (source != SOURCE_COMMAND)
			run->ended = true;
	}
	child_reap(&run->command, session_command_status());
	run->ended |= run->command.exited;
}

/* Sleeps until the time of -d at most. */
static void serve_until_deadline(struct run *run)
{
	int64_t most_ms = run->out.live || isatty(STDERR_FILENO) ? PROGRESS_MS : UNSEEN_PROGRESS_MS;
	int64_t left_ms = run->deadline_ns ? (run->deadline_ns - clock_now_ns()) / NS_PER_MS + 1 : most_ms;

	serve(run, (int)CLAMP(left_ms, 0, most_ms));
	run->over |= run->deadline_ns && clock_now_ns() >= run->deadline_ns;
}

/* With --dump, -d is how long the targets run before it. */
static void delay_dump(struct run *run)
{
	run->deadline_ns = clock_now_ns() + run->options->collect.duration_ns;
	while (run->options->collect.duration_ns && !run->over && !run->ended)
		serve_until_deadline(run);
	run->deadline_ns = 0;
	run->over = false;
}

static void seek_wakers(void *session)
{
	session_seek_wakers(session);
}

static bool start_sampling(struct run *run, struct error *error)
{
	const struct options *options = run->options;
	struct sampler_targets targets = { &run->targets.pids, run->command.pid, run->targets.cgroup,
					   options->names };
	struct profile *profile = run->out.profile;
	int end_fds[2];

	if (options->collect.dump)
		delay_dump(run);
	if (!targets_add_named(&run->targets, options, error))
		return false;

	AUTO_FREE char *title = targets_title(&run->targets, options);

	profile->summary.title = profile_add_string(profile, title);
	profile->summary.attached = !options->command;
	profile->summary.capture =
		profile_add_string(profile, options_capture_name(options->collect.capture));

	int64_t start_ns = session_start(run->session, &targets, error);

	run->sampling = start_ns >= 0;
	if (!run->sampling)
		return false;
	if (options->collect.duration_ns && !options->collect.dump)
		run->deadline_ns = start_ns + options->collect.duration_ns;
	session_end_fds(run->session, end_fds);
	for (size_t i = 0; i < COUNT_OF(end_fds); i++)
		watch(run, end_fds[i], SOURCE_SESSION, EPOLLONESHOT);
	run->reads_enter = !run->out.live && !options->command && !options->collect.dump &&
			   tcgetpgrp(STDIN_FILENO) == getpgrp();
	if (run->reads_enter)
		watch(run, STDIN_FILENO, SOURCE_ENTER, 0);
	if (run->out.live && !options->collect.tasks && options->collect.capture != CAPTURE_STOP_ALL)
		live_offer_wakers(run->out.live, seek_wakers, run->session);
	run->viewing = run->out.live && results_open_view(&run->out, error);
	return run->viewing || !run->out.live;
}

static void sample(struct run *run)
{
	while (!run->over && !run->ended) {
		serve_until_deadline(run);
		run->over |= outputs_have_ended(run->out.outputs);
		/* A command's own output would tear the line. */
		if (!run->out.live && !run->options->command && !run->options->collect.dump)
			run_summary_show_progress(run->out.profile, run->reads_enter ?
									    "Enter or Ctrl-C ends it" :
									    "Ctrl-C ends it");
	}
}

static void stop_sampling(struct run *run)
{
	atomic_store(&run->ending, true);

	bool targets_gone = session_stop(run->session);

	/* The sampler can see a command go a moment before it can be reaped. */
	while (targets_gone && child_is_running(&run->command) && !run->over)
		serve(run, PROGRESS_MS);
	run->collector_stuck = !session_finish(
		run->session, run->command.pid ? child_reaped_cpu_us(&run->command) : 0, take_signals, run);
	message_progress(NULL);
}

/* When the target has gone, the view stays until the user or -d closes it. */
static void close_view(struct run *run)
{
	AUTO_FREE char *reason = run->command.exited ? child_describe_exit(&run->command) : xstrdup("exited");

	if (!run->over)
		live_mark_ended(run->out.live, reason);
	while (!run->over)
		serve_until_deadline(run);
	results_close_view(&run->out);
}

static int64_t last_interrupt_ns(void *context)
{
	struct run *run = context;

	take_signals(run);
	return run->interrupted_ns;
}

static void write_results(struct run *run)
{
	struct profile *profile = run->out.profile;
	struct interrupt_source interrupts = { last_interrupt_ns, run };
	struct error error;

	/* This keeps out a collector that was left behind, should it wake while the sinks read. */
	PROFILE_READING(profile);
	run_stats_update_own(profile);
	if (!results_write(&run->out, interrupts, &error))
		fail(run, &error);
	run_stats_update_own(profile);
	if (!outputs_finish_stats(run->out.outputs, interrupts, &error))
		fail(run, &error);
	if (run->options->collect.dump)
		message(MESSAGE_VERBOSE, "the dump took %s of CPU and %s interrupts",
			text_duration(profile->summary.self_cpu_us).text,
			text_count(profile->summary.interrupts).text);
	else
		run_summary_print(profile);
	run->status = run->status ?: results_status(&run->out);
}

static void await_command(struct run *run)
{
	if (child_is_running(&run->command))
		message(MESSAGE_VERBOSE, "waiting for process %d to exit", run->command.pid);
	while (child_is_running(&run->command))
		serve(run, PROGRESS_MS);
	if (run->command.pid && child_exit_status(&run->command))
		run->status = child_exit_status(&run->command);
}

static void run_deinit(struct run *run)
{
	/* A thread that was left behind may yet wake and use any of this, so nothing is freed. */
	if (run->collector_stuck || (run->out.outputs && run->out.outputs->abandoned)) {
		live_destroy(run->out.live);
		_exit(run->status);
	}
	session_destroy(run->session);
	results_deinit(&run->out);
	targets_deinit(&run->targets);
	child_deinit(&run->command);
	auto_close(&run->signal_fd);
	auto_close(&run->epoll_fd);
}

int run(const struct options *options)
{
	struct run run = { .options = options, .signal_fd = -1, .epoll_fd = -1 };
	struct error error;

	child_init(&run.command, 0);
	if (results_init(&run.out, options, &error) && targets_init(&run.targets, options, &error) &&
	    prepare_sampling(&run, &error) && launch_command(&run, &error) && start_sampling(&run, &error))
		sample(&run);
	else
		fail(&run, &error);

	if (run.sampling)
		stop_sampling(&run);
	if (run.viewing)
		close_view(&run);
	if (run.sampling)
		write_results(&run);
	await_command(&run);
	run_deinit(&run);
	return run.status;
}
