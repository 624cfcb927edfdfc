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
#include "sampler/target_set.h"

#define RETRY_REFUSED_NS (500 * NS_PER_MS)
#define SPIN_NS (40 * NS_PER_US)
#define GATHER_NS (10 * NS_PER_MS)
#define DRAIN_NS (500 * NS_PER_MS)
#define DRAIN_STEP_NS (10 * NS_PER_MS)

static void request_respawn(struct sampler_state *sampler)
{
	if (!sampler->respawn_ns)
		sampler->respawn_ns = sampler->tick_ns;
}

static bool is_own_thread(pid_t tid)
{
	struct task_stat stat;

	return task_read_stat(getpid(), tid, &stat);
}

/* A thread that is exiting gives EPERM as well as ESRCH, and so for a moment does one that calls exec. */
static void note_refusal(struct sampler_state *sampler, struct target_thread *thread, int cause)
{
	struct target_process *process = thread->process;
	struct task_status status;
	struct task_stat stat;
	struct error error;

	if (cause == ESRCH || !target_thread_read_stat(sampler, thread, &stat) || stat.exiting ||
	    !task_read_status(process->pid, thread->tid, &status))
		return;
	if (status.tracer && is_own_thread(status.tracer)) {
		if (status.tracer == gettid())
			request_respawn(sampler);
		process->ptrace_denied = true;
		return;
	}
	if (!status.tracer && !thread->refused_before) {
		thread->refused_before = true;
		return;
	}
	process->ptrace_denied = true;
	process->refused_until_ns = sampler->tick_ns + RETRY_REFUSED_NS;
	if (sampler_state_has_noticed(sampler, NOTICE_REFUSED))
		return;
	access_explain(process->pid, thread->tid, cause, &error);
	sampler_state_notice(sampler, NOTICE_REFUSED, "%s; %s", error.message,
			     sampler->perf.allowed ?
				     "running threads are sampled through perf events if they can be" :
				     "its running time is [lost]");
}

bool interrupts_divert_sigchld(const struct target_thread *thread, const struct task_stat *stat)
{
	return thread->has_children && stat->threads > 1 && !task_catches(stat, SIGCHLD);
}

/* A runtime that catches even SIGSTKFLT, as Go's does, expects any signal on any thread. */
bool interrupts_divert_alarm(const struct target_thread *thread, const struct task_stat *stat)
{
	return thread->tid == thread->process->pid && stat->threads > 1 && task_catches(stat, SIGALRM) &&
	       !task_catches(stat, SIGSTKFLT);
}

static bool will_spin_for(const struct sampler_state *sampler, const struct target_thread *thread)
{
	return !sampler->stops_outstanding && thread->cpu != sched_getcpu() &&
	       sampler->options.mode != CAPTURE_STOP_ALL;
}

bool interrupts_start(struct sampler_state *sampler, struct target_thread *thread,
		      const struct sample_timing *timing)
{
	struct target_process *process = thread->process;
	char byte;

	process->ptrace_denied = process->stuck_workers || sampler->tick_ns < process->refused_until_ns;
	if (process->ptrace_denied || thread->pending.active)
		return false;
	/* If the target holds its memory lock, get stuck now, and not while its thread is stopped. */
	memory_read(thread->tid, thread->sp ? thread->sp : 1, &byte, 1);
	if (will_spin_for(sampler, thread))
		tracer_mute();

	switch (tracer_interrupt(thread->tid)) {
	case TRACER_STARTED:
		break;
	case TRACER_REFUSED:
		note_refusal(sampler, thread, errno);
		return false;
	case TRACER_ORPHANED:
		request_respawn(sampler);
		return false;
	}
	thread->refused_before = false;
	thread->pending = (struct pending_stop){ .active = true,
						 .same_wait = timing->same_wait,
						 .time_ns = timing->time_ns,
						 .tick_ns = sampler->tick_ns,
						 .times = timing->times };
	array_push(&sampler->pending, thread);
	guard_set_holding(true);
	sampler->counts.interrupts++;
	return true;
}

void interrupts_forget(struct sampler_state *sampler, struct target_thread *thread)
{
	if (!thread->pending.active)
		return;
	thread->pending.active = false;
	for (size_t i = sampler->pending.count; i-- > 0;) {
		if (sampler->pending.items[i] == thread) {
			array_swap_out(&sampler->pending, i);
			break;
		}
	}
	guard_set_holding(sampler->pending.count);
}

/* What the thread was doing at the tick, from where it stopped and how long it had queued by then. */
static enum sample_state state_at_tick(const struct pending_stop *pending,
				       const struct syscall_restart *repair, const struct task_times *times,
				       int64_t stop_ns)
{
	bool arrived = times->timeslices > pending->times.timeslices;
	/* A shorter wait began after the tick did: wprof itself had taken the processor. */
	bool queued = arrived && times->queue_ns - pending->times.queue_ns > stop_ns - pending->tick_ns;

	if (repair->verdict.sleeping && (pending->was_asleep || !queued))
		return SAMPLE_BLOCKED;
	if (repair->call.abi && (queued || (arrived && syscall_only_waits(&repair->call))))
		return SAMPLE_WOKEN;
	return queued ? SAMPLE_PREEMPTED : SAMPLE_RUNNING;
}

/* The kernel withholds a program's privileges if an unprivileged tracer is attached during its exec. */
static void check_exec(struct sampler_state *sampler, const struct target_thread *thread)
{
	struct stat program;
	char path[64];

	if (geteuid() == 0)
		return;
	snprintf(path, sizeof(path), "/proc/%d/exe", thread->tid);
	guard_enter(thread->tid);
	bool privileged = stat(path, &program) == 0 && ((program.st_mode & (S_ISUID | S_ISGID)) ||
							getxattr(path, "security.capability", NULL, 0) > 0);
	guard_leave();
	if (privileged)
		sampler_state_notice(
			sampler, NOTICE_SETUID,
			"process %d started a setuid program during a sample, and so without its privileges; "
			"run wprof as root, or use --capture perf or passive",
			thread->process->pid);
}

static void count_repair(struct sampler_state *sampler, struct target_thread *thread,
			 const struct syscall_restart *repair)
{
	const struct syscall_verdict *verdict = &repair->verdict;

	sampler->counts.calls_restarted += repair->restarted;
	sampler->counts.calls_cut_short += verdict->cut_short;
	if (thread && verdict->unsafe_to_interrupt)
		thread->unsafe_to_interrupt = true;
	if (thread && verdict->cut_short)
		thread->process->had_short_io = true;
	if (thread && repair->filtered)
		thread->filter = FILTER_OWN;
	if (verdict->cut_short && !sampler->perf.allowed)
		sampler_state_notice(
			sampler, NOTICE_CUT_SHORT,
			"a sample made %s return early, as a signal would, and perf events are not allowed "
			"here; --capture passive never disturbs a call",
			repair->call.name);
}

static void report_stop(struct sampler_state *sampler, struct target_thread *thread,
			const struct pending_stop *pending, struct sample *sample, void *probe_data)
{
	struct sample again = { .timing = sample->timing, .call = sample->call, .stack = STACK_SAME };
	bool late = sampler->tick_ns > pending->time_ns && sample_state_runnable(sample->timing.state);

	if (late) {
		sample->timing.times = pending->times;
		sample->timing.stopped_ns = 0;
	}
	target_thread_report(sampler, thread, sample, probe_data);
	/* Each tick since would have found it in the same place. */
	if (late) {
		again.timing.time_ns = sampler->tick_ns;
		target_thread_report(sampler, thread, &again, NULL);
	}
	thread->just_detached = true;
	thread->detach_times = again.timing.times;
}

static void fill_snapshot(struct sampler_state *sampler, struct target_thread *thread,
			  const struct syscall_restart *repair, struct snapshot *snapshot)
{
	snapshot->origin = SNAPSHOT_INTERRUPTED;
	snapshot->arch = repair->stop.arch;
	snapshot->registers = repair->stop.registers;
	snapshot->syscall = repair->call;
	blocked_name_restart(thread, &repair->site, snapshot);
	maps_cache_fit(sampler, thread, snapshot, true);
	if (snapshot->maps)
		sampler->options.hooks.copy_stack(thread->owner, snapshot);
}

/* In stop-all a stop is served late.  It began as soon as the thread had a processor. */
static int64_t stopped_since(const struct sampler_state *sampler, const struct pending_stop *pending,
			     const struct task_times *times, int64_t served_ns)
{
	int64_t waited_ns = times->queue_ns - pending->times.queue_ns;

	return sampler->options.mode == CAPTURE_STOP_ALL ? MIN(pending->time_ns + waited_ns, served_ns) :
							   served_ns;
}

static void sample_stop(struct sampler_state *sampler, struct target_thread *thread,
			const struct tracer_event *event, const struct syscall_restart *repair,
			int64_t stop_ns)
{
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct pending_stop pending = thread->pending;
	struct sample sample = { .timing = { .time_ns = pending.time_ns, .times = pending.times },
				 .stack = STACK_TAKEN };
	bool exec = repair->stop.call_number >= 0 && !repair->call.abi && repair->stop.result == 0;
	void *probe_data = NULL;

	thread->process->maps_wrong |= exec;
	fill_snapshot(sampler, thread, repair, &snapshot);
	target_thread_read_times(sampler, thread, &sample.timing.times);
	if (pending.tick_ns == sampler->tick_ns)
		thread->process->sleepers.since_clock_ns += sample.timing.times.run_ns - pending.times.run_ns;
	if (repair->verdict.watch != WATCH_NOTHING)
		running_hold(thread, &repair->verdict, stop_ns);
	tracer_release(event);
	interrupts_forget(sampler, thread);
	sample.timing.stopped_ns =
		clock_now_ns() - stopped_since(sampler, &pending, &sample.timing.times, stop_ns);
	sampler->counts.stopped_ns += sample.timing.stopped_ns;

	sample.timing.interrupted = !pending.was_asleep;
	sample.timing.state = state_at_tick(&pending, repair, &sample.timing.times, stop_ns);
	if (sample.timing.state == SAMPLE_BLOCKED) {
		sample.timing.same_wait = pending.same_wait;
		sample.call = snapshot.syscall.name;
		probe_data =
			snapshot.maps ? sampler->options.hooks.probe_blocked(thread->owner, &snapshot) : NULL;
	}
	thread->sp = snapshot.registers.value[snapshot.arch->sp];
	thread->pc = snapshot.registers.value[snapshot.arch->pc];
	thread->call = snapshot.syscall;
	sample.snapshot = target_thread_clone_snapshot(sampler, &snapshot);
	report_stop(sampler, thread, &pending, &sample, probe_data);
	if (exec)
		check_exec(sampler, thread);
}

static void serve(struct sampler_state *sampler, const struct tracer_event *event, int64_t stop_ns)
{
	struct target_thread *thread = target_set_find_thread(sampler, event->tid);
	struct syscall_restart repair;

	/* A deputy would lengthen this one stop more often than it would end it. */
	guard_set_holding(sampler->pending.count > 1 || sampler->options.mode == CAPTURE_STOP_ALL);
	if (event->kind != TRACER_EXITED && syscall_restart_repair(event, &repair)) {
		count_repair(sampler, thread, &repair);
		if (thread && thread->pending.active && !thread->pending.blocked_before_stop) {
			sample_stop(sampler, thread, event, &repair, stop_ns);
			return;
		}
		tracer_release(event);
	}
	if (thread)
		interrupts_forget(sampler, thread);
	guard_set_holding(sampler->pending.count);
}

void interrupts_serve(struct sampler_state *sampler)
{
	struct tracer_event event;
	int64_t began_ns = clock_now_ns(), now_ns = began_ns;

	/* The bound only matters if a stop could not be released. */
	for (size_t left = sampler->pending.count + 8; left-- && tracer_poll(0, &event) == TRACER_EVENT;) {
		serve(sampler, &event, now_ns);
		now_ns = clock_now_ns();
	}
	token_bucket_spend(&sampler->visiting, now_ns - began_ns);
}

/* Sleeping would be cheaper, but the thread would then stand for as long as it takes to wake this one. */
void interrupts_expect(struct sampler_state *sampler, struct target_thread *thread)
{
	int64_t now_ns = clock_now_ns(), deadline_ns = now_ns + SPIN_NS;
	struct tracer_event event;
	enum tracer_poll found;

	if (!will_spin_for(sampler, thread))
		return;
	while ((found = tracer_poll(thread->tid, &event)) == TRACER_NOT_YET && now_ns < deadline_ns)
		now_ns = clock_now_ns();
	if (found == TRACER_EVENT)
		serve(sampler, &event, now_ns);
}

void interrupts_serve_together(struct sampler_state *sampler)
{
	int64_t deadline_ns = clock_now_ns() + GATHER_NS;
	struct tracer_event event;

	array_each(thread, &sampler->pending) {
		bool recent = (*thread)->pending.tick_ns == sampler->tick_ns;

		while (recent && tracer_poll((*thread)->tid, &event) == TRACER_NOT_YET &&
		       clock_now_ns() < deadline_ns)
			tracer_wait(deadline_ns, true);
	}
	for (size_t i = sampler->pending.count; i-- > 0;) {
		const struct target_thread *thread = sampler->pending.items[i];

		if (tracer_poll(thread->tid, &event) == TRACER_EVENT)
			serve(sampler, &event, clock_now_ns());
	}
	interrupts_serve(sampler);
}

bool interrupts_still_awaited(struct sampler_state *sampler, struct target_thread *thread)
{
	struct pending_stop *pending = &thread->pending;
	struct tracer_event event;
	struct task_stat stat;

	if (sampler->tick_ns < pending->check_ns)
		return !pending->blocked_before_stop;
	pending->check_ns =
		sampler->tick_ns + MIN(sampler->tick_ns - pending->tick_ns, 8 * sampler->period_ns);

	switch (tracer_poll(thread->tid, &event)) {
	case TRACER_EVENT:
		serve(sampler, &event, clock_now_ns());
		return true;
	case TRACER_NOT_TRACED: /* another thread's exec took its id, or its own gave it another */
		request_respawn(sampler);
		interrupts_forget(sampler, thread);
		return false;
	case TRACER_NOT_YET:
		break;
	}
	if (!target_thread_read_stat(sampler, thread, &stat)) {
		/* A leader that exits before its threads stays traced, and is never reported. */
		if (thread->tid == thread->process->pid && thread->process->thread_count > 1)
			request_respawn(sampler);
		return false;
	}
	if ((stat.state == 'R' || stat.state == 'S') && !stat.exiting)
		tracer_interrupt_again(thread->tid);
	return stat.state == 't' || (stat.state == 'R' && !pending->blocked_before_stop && !stat.exiting);
}

static bool any_can_stop(struct sampler_state *sampler)
{
	struct task_stat stat;

	array_each(thread, &sampler->pending)
		if (target_thread_read_stat(sampler, *thread, &stat) && stat.state != 'D' && !stat.exiting)
			return true;
	return false;
}

void interrupts_drain(struct sampler_state *sampler)
{
	int64_t deadline_ns = clock_now_ns() + DRAIN_NS;

	interrupts_serve(sampler);
	while (sampler->pending.count && clock_now_ns() < deadline_ns) {
		size_t before = sampler->pending.count;

		tracer_wait(clock_now_ns() + DRAIN_STEP_NS, true);
		interrupts_serve(sampler);
		if (sampler->pending.count == before && !any_can_stop(sampler))
			break;
	}
}
