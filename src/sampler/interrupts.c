/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/interrupts.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/access.h"
#include "process/guard.h"
#include "process/memory.h"
#include "sampler/blocked.h"
#include "sampler/maps_cache.h"
#include "sampler/running.h"
#include "sampler/syscall_restart.h"
#include "sampler/watchlist.h"

#define RETRY_REFUSED_NS (500 * NS_PER_MS)
#define SPIN_NS (40 * NS_PER_US)
#define GATHER_NS (10 * NS_PER_MS)
#define DRAIN_NS (500 * NS_PER_MS)
#define DRAIN_STEP_NS (10 * NS_PER_MS)

static void ask_for_renewal(struct capture *capture)
{
	if (!capture->renew_ns)
		capture->renew_ns = capture->tick_ns;
}

static bool is_own_thread(pid_t tid)
{
	struct task_stat stat;

	return task_read_stat(getpid(), tid, &stat);
}

/* A thread that is exiting gives EPERM as well as ESRCH, and so for a moment does one that calls exec. */
static void note_refusal(struct capture *capture, struct subject *subject, int cause)
{
	struct process *process = subject->process;
	struct task_status status;
	struct task_stat stat;
	struct error error;

	if (cause == ESRCH || !capture_read_stat(capture, subject, &stat) || stat.exiting ||
	    !task_read_status(process->pid, subject->tid, &status))
		return;
	if (status.tracer && is_own_thread(status.tracer)) {
		if (status.tracer == gettid())
			ask_for_renewal(capture);
		process->barred = true;
		return;
	}
	if (!status.tracer && !subject->refused_before) {
		subject->refused_before = true;
		return;
	}
	process->barred = true;
	process->refused_until_ns = capture->tick_ns + RETRY_REFUSED_NS;
	if (capture_has_noticed(capture, NOTICE_REFUSED))
		return;
	access_explain(process->pid, subject->tid, cause, &error);
	capture_notice(capture, NOTICE_REFUSED, "%s; %s", error.message,
		       capture->perf.allowed ?
			       "running threads are sampled through perf events if they can be" :
			       "its running time is [lost]");
}

bool interrupts_divert_sigchld(const struct subject *subject, const struct task_stat *stat)
{
	return subject->has_children && stat->threads > 1 && !task_catches(stat, SIGCHLD);
}

/* A runtime that catches even SIGSTKFLT, as Go's does, expects any signal on any thread. */
bool interrupts_divert_alarm(const struct subject *subject, const struct task_stat *stat)
{
	return subject->tid == subject->process->pid && stat->threads > 1 && task_catches(stat, SIGALRM) &&
	       !task_catches(stat, SIGSTKFLT);
}

static bool will_spin_for(const struct capture *capture, const struct subject *subject)
{
	return !capture->crowded && subject->cpu != sched_getcpu() &&
	       capture->options.mode != CAPTURE_STOP_ALL;
}

bool interrupts_start(struct capture *capture, struct subject *subject, const struct sample_timing *timing)
{
	struct process *process = subject->process;
	char byte;

	process->barred = process->stalls || capture->tick_ns < process->refused_until_ns;
	if (process->barred || subject->pending.active)
		return false;
	/* If the target holds its memory lock, get stuck now, and not while its thread is stopped. */
	memory_read(subject->tid, subject->sp ? subject->sp : 1, &byte, 1);
	if (will_spin_for(capture, subject))
		tracer_mute();

	switch (tracer_interrupt(subject->tid)) {
	case TRACER_STARTED:
		break;
	case TRACER_REFUSED:
		note_refusal(capture, subject, errno);
		return false;
	case TRACER_ORPHANED:
		ask_for_renewal(capture);
		return false;
	}
	subject->refused_before = false;
	subject->pending = (struct pending){ .active = true,
					     .same_wait = timing->same_wait,
					     .time_ns = timing->time_ns,
					     .tick_ns = capture->tick_ns,
					     .times = timing->times };
	array_push(&capture->pending, subject);
	guard_set_holding(true);
	capture->counts.interrupts++;
	return true;
}

void interrupts_forget(struct capture *capture, struct subject *subject)
{
	if (!subject->pending.active)
		return;
	subject->pending.active = false;
	for (size_t i = capture->pending.count; i-- > 0;) {
		if (capture->pending.items[i] == subject) {
			array_swap_out(&capture->pending, i);
			break;
		}
	}
	guard_set_holding(capture->pending.count);
}

/* What the thread was doing at the tick, from where it stopped and how long it had queued by then. */
static enum sample_state state_at_tick(const struct pending *pending, const struct syscall_restart *repair,
				       const struct task_times *times, int64_t stop_ns)
{
	bool arrived = times->timeslices > pending->times.timeslices;
	/* A shorter wait began after the tick did: wprof itself had taken the processor. */
	bool queued = arrived && times->queue_ns - pending->times.queue_ns > stop_ns - pending->tick_ns;

	if (repair->verdict.sleeping && (pending->of_sleeper || !queued))
		return SAMPLE_BLOCKED;
	if (repair->call.abi && (queued || (arrived && syscall_only_waits(&repair->call))))
		return SAMPLE_WOKEN;
	return queued ? SAMPLE_PREEMPTED : SAMPLE_RUNNING;
}

/* The kernel withholds a program's privileges if an unprivileged tracer is attached during its exec. */
static void check_exec(struct capture *capture, const struct subject *subject)
{
	struct stat program;
	char path[64];

	if (geteuid() == 0)
		return;
	snprintf(path, sizeof(path), "/proc/%d/exe", subject->tid);
	guard_enter(subject->tid);
	bool privileged = stat(path, &program) == 0 && ((program.st_mode & (S_ISUID | S_ISGID)) ||
							getxattr(path, "security.capability", NULL, 0) > 0);
	guard_leave();
	if (privileged)
		capture_notice(
			capture, NOTICE_SETUID,
			"process %d started a setuid program during a sample, and so without its privileges; "
			"run wprof as root, or use --capture perf or passive",
			subject->process->pid);
}

static void count_repair(struct capture *capture, struct subject *subject,
			 const struct syscall_restart *repair)
{
	const struct syscall_verdict *verdict = &repair->verdict;

	capture->counts.calls_restarted += repair->restarted;
	capture->counts.calls_cut_short += verdict->cut_short;
	if (subject && verdict->unsafe_to_interrupt)
		subject->unsafe_to_interrupt = true;
	if (subject && verdict->cut_short)
		subject->process->spoiled = true;
	if (subject && repair->filtered)
		subject->filter = FILTER_OWN;
	if (verdict->cut_short && !capture->perf.allowed)
		capture_notice(
			capture, NOTICE_CUT_SHORT,
			"a sample made %s return early, as a signal would, and perf events are not allowed "
			"here; --capture passive never disturbs a call",
			repair->call.name);
}

static void report_stop(struct capture *capture, struct subject *subject, const struct pending *pending,
			struct sample *sample, void *probe_data)
{
	struct sample again = { .timing = sample->timing, .call = sample->call, .stack = STACK_SAME };
	bool late = capture->tick_ns > pending->time_ns && sample_state_runnable(sample->timing.state);

	if (late) {
		sample->timing.times = pending->times;
		sample->timing.stopped_ns = 0;
	}
	capture_report(capture, subject, sample, probe_data);
	/* Each tick since would have found it in the same place. */
	if (late) {
		again.timing.time_ns = capture->tick_ns;
		capture_report(capture, subject, &again, NULL);
	}
	subject->released = true;
	subject->release_times = again.timing.times;
}

static void fill_snapshot(struct capture *capture, struct subject *subject,
			  const struct syscall_restart *repair, struct snapshot *snapshot)
{
	snapshot->origin = SNAPSHOT_INTERRUPTED;
	snapshot->arch = repair->stop.arch;
	snapshot->registers = repair->stop.registers;
	snapshot->syscall = repair->call;
	blocked_name_restart(subject, &repair->site, snapshot);
	maps_cache_fit(capture, subject, snapshot, true);
	if (snapshot->maps)
		capture->options.hooks.copy_stack(subject->owner, snapshot);
}

/* In stop-all a stop is served late.  It began as soon as the thread had a processor. */
static int64_t stood_since(const struct capture *capture, const struct pending *pending,
			   const struct task_times *times, int64_t served_ns)
{
	int64_t waited_ns = times->queue_ns - pending->times.queue_ns;

	return capture->options.mode == CAPTURE_STOP_ALL ? MIN(pending->time_ns + waited_ns, served_ns) :
							   served_ns;
}

static void sample_stop(struct capture *capture, struct subject *subject, const struct tracer_event *event,
			const struct syscall_restart *repair, int64_t stop_ns)
{
	struct snapshot snapshot = capture_snapshot(capture, subject);
	struct pending pending = subject->pending;
	struct sample sample = { .timing = { .time_ns = pending.time_ns, .times = pending.times },
				 .stack = STACK_TAKEN };
	bool exec = repair->stop.call_number >= 0 && !repair->call.abi && repair->stop.result == 0;
	void *probe_data = NULL;

	subject->process->maps_wrong |= exec;
	fill_snapshot(capture, subject, repair, &snapshot);
	capture_read_times(capture, subject, &sample.timing.times);
	if (pending.tick_ns == capture->tick_ns)
		subject->process->sleepers.since_clock_ns +=
			sample.timing.times.run_ns - pending.times.run_ns;
	if (repair->verdict.watch != WATCH_NOTHING)
		running_hold(subject, &repair->verdict, stop_ns);
	tracer_release(event);
	interrupts_forget(capture, subject);
	sample.timing.stopped_ns =
		clock_now_ns() - stood_since(capture, &pending, &sample.timing.times, stop_ns);
	capture->counts.stopped_ns += sample.timing.stopped_ns;

	sample.timing.interrupted = !pending.of_sleeper;
	sample.timing.state = state_at_tick(&pending, repair, &sample.timing.times, stop_ns);
	if (sample.timing.state == SAMPLE_BLOCKED) {
		sample.timing.same_wait = pending.same_wait;
		sample.call = snapshot.syscall.name;
		probe_data = snapshot.maps ? capture->options.hooks.probe_blocked(subject->owner, &snapshot) :
					     NULL;
	}
	subject->sp = snapshot.registers.value[snapshot.arch->sp];
	subject->pc = snapshot.registers.value[snapshot.arch->pc];
	subject->call = snapshot.syscall;
	sample.snapshot = capture_keep(capture, &snapshot);
	report_stop(capture, subject, &pending, &sample, probe_data);
	if (exec)
		check_exec(capture, subject);
}

static void serve(struct capture *capture, const struct tracer_event *event, int64_t stop_ns)
{
	struct subject *subject = watchlist_find_subject(capture, event->tid);
	struct syscall_restart repair;

	/* A deputy would lengthen this one stop more often than it would end it. */
	guard_set_holding(capture->pending.count > 1 || capture->options.mode == CAPTURE_STOP_ALL);
	if (event->kind != TRACER_EXITED && syscall_restart_repair(event, &repair)) {
		count_repair(capture, subject, &repair);
		if (subject && subject->pending.active && !subject->pending.overtaken) {
			sample_stop(capture, subject, event, &repair, stop_ns);
			return;
		}
		tracer_release(event);
	}
	if (subject)
		interrupts_forget(capture, subject);
	guard_set_holding(capture->pending.count);
}

void interrupts_serve(struct capture *capture)
{
	struct tracer_event event;
	int64_t began_ns = clock_now_ns(), now_ns = began_ns;

	/* The bound only matters if a stop could not be released. */
	for (size_t left = capture->pending.count + 8; left-- && tracer_poll(0, &event) == TRACER_EVENT;) {
		serve(capture, &event, now_ns);
		now_ns = clock_now_ns();
	}
	token_bucket_spend(&capture->visiting, now_ns - began_ns);
}

/* Sleeping would be cheaper, but the thread would then stand for as long as it takes to wake this one. */
void interrupts_expect(struct capture *capture, struct subject *subject)
{
	int64_t now_ns = clock_now_ns(), deadline_ns = now_ns + SPIN_NS;
	struct tracer_event event;
	enum tracer_poll found;

	if (!will_spin_for(capture, subject))
		return;
	while ((found = tracer_poll(subject->tid, &event)) == TRACER_NOT_YET && now_ns < deadline_ns)
		now_ns = clock_now_ns();
	if (found == TRACER_EVENT)
		serve(capture, &event, now_ns);
}

void interrupts_serve_together(struct capture *capture)
{
	int64_t deadline_ns = clock_now_ns() + GATHER_NS;
	struct tracer_event event;

	array_each(subject, &capture->pending) {
		bool recent = (*subject)->pending.tick_ns == capture->tick_ns;

		while (recent && tracer_poll((*subject)->tid, &event) == TRACER_NOT_YET &&
		       clock_now_ns() < deadline_ns)
			tracer_wait(deadline_ns, true);
	}
	for (size_t i = capture->pending.count; i-- > 0;) {
		const struct subject *subject = capture->pending.items[i];

		if (tracer_poll(subject->tid, &event) == TRACER_EVENT)
			serve(capture, &event, clock_now_ns());
	}
	interrupts_serve(capture);
}

bool interrupts_still_awaited(struct capture *capture, struct subject *subject)
{
	struct pending *pending = &subject->pending;
	struct tracer_event event;
	struct task_stat stat;

	if (capture->tick_ns < pending->check_ns)
		return !pending->overtaken;
	pending->check_ns =
		capture->tick_ns + MIN(capture->tick_ns - pending->tick_ns, 8 * capture->period_ns);

	switch (tracer_poll(subject->tid, &event)) {
	case TRACER_EVENT:
		serve(capture, &event, clock_now_ns());
		return true;
	case TRACER_NOT_TRACED: /* another thread's exec took its id, or its own gave it another */
		ask_for_renewal(capture);
		interrupts_forget(capture, subject);
		return false;
	case TRACER_NOT_YET:
		break;
	}
	if (!capture_read_stat(capture, subject, &stat)) {
		/* A leader that exits before its threads stays traced, and is never reported. */
		if (subject->tid == subject->process->pid && subject->process->thread_count > 1)
			ask_for_renewal(capture);
		return false;
	}
	if ((stat.state == 'R' || stat.state == 'S') && !stat.exiting)
		tracer_interrupt_again(subject->tid);
	return stat.state == 't' || (stat.state == 'R' && !pending->overtaken && !stat.exiting);
}

static bool any_can_stop(struct capture *capture)
{
	struct task_stat stat;

	array_each(subject, &capture->pending)
		if (capture_read_stat(capture, *subject, &stat) && stat.state != 'D' && !stat.exiting)
			return true;
	return false;
}

void interrupts_drain(struct capture *capture)
{
	int64_t deadline_ns = clock_now_ns() + DRAIN_NS;

	interrupts_serve(capture);
	while (capture->pending.count && clock_now_ns() < deadline_ns) {
		size_t before = capture->pending.count;

		tracer_wait(clock_now_ns() + DRAIN_STEP_NS, true);
		interrupts_serve(capture);
		if (capture->pending.count == before && !any_can_stop(capture))
			break;
	}
}
