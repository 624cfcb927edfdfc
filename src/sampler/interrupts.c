/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/interrupts.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compat.h"
#include "process/access.h"
#include "process/guard.h"
#include "process/memory.h"
#include "sampler/behaviour.h"
#include "sampler/blocked.h"
#include "sampler/hazards.h"
#include "sampler/maps_cache.h"
#include "sampler/target_thread.h"

#define RETRY_REFUSED_NS (500 * NS_PER_MS)
#define BRIEF_REFUSAL_NS (10 * NS_PER_MS)
#define SPIN_NS (40 * NS_PER_US)   /* for the stop of a thread on another CPU */
#define GATHER_NS (10 * NS_PER_MS) /* for all stops of one tick, when they are served together */
#define DRAIN_NS (500 * NS_PER_MS) /* for the last stops, before a worker exits */
#define DRAIN_STEP_NS (10 * NS_PER_MS)

enum {
	MAX_POLL_GAP = 8,     /* in periods: polls for a late stop get rarer, up to this */
	UNEXPECTED_STOPS = 8, /* served in one go beyond those awaited; a bound, in case a detach fails */
};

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

bool interrupts_caused_stop(const struct target_thread *thread)
{
	struct task_status status;

	return target_state_is_traced(thread->state) ||
	       (task_read_status(thread->process->pid, thread->tid, &status) && status.tracer &&
		is_own_thread(status.tracer));
}

static void explain_refusal(struct sampler_state *sampler, const struct target_thread *thread, int cause)
{
	struct error error;

	if (sampler_state_has_noticed(sampler, NOTICE_REFUSED))
		return;
	access_explain(thread->process->pid, thread->tid, cause, &error);
	sampler_state_notice(sampler, NOTICE_REFUSED, "%s; %s", error.message,
			     sampler->perf.allowed ?
				     "running threads are sampled through perf events if they can be" :
				     "its running time is [lost]");
}

void interrupts_name_tracer(struct sampler_state *sampler, const struct target_thread *thread)
{
	struct task_status status;

	if (sampler->policy.ptrace && !sampler_state_has_noticed(sampler, NOTICE_REFUSED) &&
	    task_read_status(thread->process->pid, thread->tid, &status) && status.tracer &&
	    !is_own_thread(status.tracer))
		explain_refusal(sampler, thread, EPERM);
}

/*
 * An exiting thread gives EPERM as well as ESRCH (churn.c), and so for a moment does one
 * that calls exec (exec_chain.c).  So a refusal counts as lasting only if the same program gives it again
 * later.
 */
static bool is_lasting(const struct sampler_state *sampler, struct seize_refusal *first,
		       uint64_t exec_signature)
{
	if (first->tick_ns && first->exec_signature == exec_signature)
		return sampler->policy.once || sampler->tick_ns - first->tick_ns > BRIEF_REFUSAL_NS;
	*first = (struct seize_refusal){ sampler->tick_ns, exec_signature };
	return false;
}

static enum seize_outcome judge_refusal(struct sampler_state *sampler, struct target_thread *thread,
					int cause)
{
	struct target_process *process = thread->process;
	struct task_status status;
	struct task_stat stat;

	if (cause == ESRCH || !target_thread_read_stat(sampler, thread, &stat) || stat.exiting ||
	    !task_read_status(process->pid, thread->tid, &status))
		return SEIZE_MISSED;
	if (status.tracer && is_own_thread(status.tracer)) {
		if (status.tracer == gettid())
			request_respawn(sampler);
		return SEIZE_DENIED;
	}
	if (!status.tracer && !is_lasting(sampler, &thread->refusal, stat.exec_signature))
		return SEIZE_MISSED;
	process->refused_until_ns = sampler->tick_ns + RETRY_REFUSED_NS;
	explain_refusal(sampler, thread, cause);
	return SEIZE_DENIED;
}

static bool will_spin_for(const struct sampler_state *sampler, const struct target_thread *thread)
{
	return !sampler->stops_outstanding && thread->proc.cpu != sched_getcpu() &&
	       !sampler->policy.stop_together;
}

enum seize_outcome interrupts_start(struct sampler_state *sampler, struct target_thread *thread,
				    const struct sample_timing *timing, bool asleep)
{
	char byte;

	if (thread->process->stuck_workers || sampler->tick_ns < thread->process->refused_until_ns ||
	    maps_cache_lacks_abi(thread->process))
		return SEIZE_DENIED;
	/* If the target holds its memory lock, get stuck now, not while it is stopped (stuck_memory.c). */
	memory_read(thread->tid, thread->last.sp ?: 1, &byte, 1);
	if (will_spin_for(sampler, thread))
		tracer_mute();
	exec_reaper_arm(&sampler->reaper, thread->process->pid);

	switch (tracer_interrupt(thread->tid)) {
	case TRACER_STARTED:
		break;
	case TRACER_REFUSED:
		return judge_refusal(sampler, thread, errno);
	case TRACER_ORPHANED:
		request_respawn(sampler);
		return SEIZE_MISSED;
	}
	target_thread_change(thread, CHANGE_SEIZED);
	thread->refusal.tick_ns = 0;
	thread->stop = (struct pending_stop){ asleep, thread->proc.cpu == sched_getcpu(), *timing,
					      .tick_ns = sampler->tick_ns };
	array_push(&sampler->traced, thread);
	guard_set_tracing(true);
	sampler->counts.interrupts++;
	return SEIZE_STARTED;
}

void interrupts_forget(struct sampler_state *sampler, struct target_thread *thread)
{
	if (!target_state_is_traced(thread->state))
		return;
	target_thread_change(thread, CHANGE_UNTRACED);
	for (size_t i = sampler->traced.count; i-- > 0;) {
		if (sampler->traced.items[i] == thread) {
			array_swap_out(&sampler->traced, i);
			break;
		}
	}
	guard_set_tracing(sampler->traced.count);
}

void interrupts_forget_all(struct sampler_state *sampler)
{
	while (sampler->traced.count)
		interrupts_forget(sampler, *array_last(&sampler->traced));
	sampler->respawn_ns = 0;
}

/* What the thread was doing at the tick, from where it stopped and how long it had waited for CPU. */
static enum sample_state state_at_tick(const struct pending_stop *stop, const struct syscall_restart *restart,
				       const struct task_times *times, int64_t stop_ns)
{
	bool got_cpu = times->timeslices > stop->timing.times.timeslices;
	/* A wait for CPU that began only after the tick may be due to the sampler taking that CPU. */
	bool waited = got_cpu && times->queue_ns - stop->timing.times.queue_ns > stop_ns - stop->tick_ns;

	if (restart->verdict.sleeping && (stop->was_asleep || !waited))
		return SAMPLE_BLOCKED;
	waited |= got_cpu && !stop->on_own_cpu;
	if (restart->call.abi && (waited || (got_cpu && syscall_only_waits(&restart->call))))
		return SAMPLE_WOKEN;
	return waited ? SAMPLE_PREEMPTED : SAMPLE_RUNNING;
}

/* An exec under an unprivileged tracer does not grant setuid privileges (limits.sh's keeps_privilege). */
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

static void report_stop(struct sampler_state *sampler, struct target_thread *thread,
			const struct pending_stop *stop, struct sample sample, void *probe_data)
{
	struct sample again = { .timing = sample.timing, .call = sample.call, .stack = STACK_SAME };
	bool late = sampler->tick_ns > stop->timing.time_ns && sample_state_runnable(sample.timing.state);

	thread->detach.was_asleep = stop->was_asleep;
	thread->detach.times = sample.timing.times;
	if (late) {
		sample.timing.times = stop->timing.times;
		sample.timing.stopped_ns = 0;
	}
	target_thread_report(sampler, thread, CHANGE_STOP_SAMPLED, sample, probe_data);
	/* The ticks that passed while the stop was awaited would have found the thread in the same place. */
	if (late) {
		again.timing.time_ns = sampler->tick_ns;
		target_thread_report(sampler, thread, CHANGE_STOP_SAMPLED, again, NULL);
	}
}

static void fill_snapshot(struct sampler_state *sampler, struct target_thread *thread,
			  const struct syscall_restart *restart, struct snapshot *snapshot)
{
	snapshot->origin = SNAPSHOT_INTERRUPTED;
	snapshot->during_stop = true;
	snapshot->arch = restart->stop.arch;
	snapshot->registers = restart->stop.registers;
	snapshot->syscall = restart->call;
	blocked_name_restart(thread, &restart->insn, snapshot);
	maps_cache_fit(sampler, thread, snapshot, true);
	if (snapshot->maps)
		sampler->options.hooks.copy_stack(thread->owner, snapshot);
}

/* When stops are served together, a thread has been stopped ever since it got a CPU after the interrupt. */
static int64_t stopped_since(const struct sampler_state *sampler, const struct pending_stop *stop,
			     const struct task_times *times, int64_t served_ns)
{
	int64_t waited_ns = times->queue_ns - stop->timing.times.queue_ns;

	return sampler->policy.stop_together ? MIN(stop->timing.time_ns + waited_ns, served_ns) : served_ns;
}

static void sample_stop(struct sampler_state *sampler, struct target_thread *thread,
			const struct tracer_event *event, const struct syscall_restart *restart,
			int64_t stop_ns)
{
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	const struct pending_stop stop = thread->stop;
	struct sample sample = { .timing = { .time_ns = stop.timing.time_ns, .times = stop.timing.times },
				 .stack = STACK_TAKEN,
				 .snapshot = &snapshot };
	struct sample_timing *timing = &sample.timing;
	void *probe_data = NULL;

	if (restart->after_exec)
		maps_cache_invalidate(thread->process);
	fill_snapshot(sampler, thread, restart, &snapshot);
	if (target_thread_read_times(sampler, thread))
		timing->times = thread->proc.times;
	if (stop.tick_ns == sampler->tick_ns)
		thread->process->run_before_stops_ns += timing->times.run_ns - stop.timing.times.run_ns;
	if (restart->verdict.watch != WATCH_NOTHING)
		hazards_begin_backoff(thread, &restart->verdict, stop_ns);
	tracer_release(event);
	interrupts_forget(sampler, thread);
	timing->stopped_ns = clock_now_ns() - stopped_since(sampler, &stop, &timing->times, stop_ns);
	sampler->counts.stopped_ns += timing->stopped_ns;
	if (snapshot.maps && sampler->options.hooks.finish_copy)
		sampler->options.hooks.finish_copy(thread->owner, &snapshot);

	timing->interrupted = !stop.was_asleep;
	timing->state = state_at_tick(&stop, restart, &timing->times, stop_ns);
	if (timing->state == SAMPLE_BLOCKED) {
		timing->same_wait = stop.timing.same_wait;
		sample.call = snapshot.syscall.name;
		if (snapshot.maps)
			probe_data = sampler->options.hooks.probe_blocked(thread->owner, &snapshot);
	}
	target_thread_locate(thread, &snapshot);
	behaviour_note_stop(thread);
	behaviour_note_sp(sampler, thread, thread->last.sp, false);
	report_stop(sampler, thread, &stop, sample, probe_data);
	if (restart->after_exec)
		check_exec(sampler, thread);
}

static void serve(struct sampler_state *sampler, const struct tracer_event *event, int64_t stop_ns)
{
	struct target_thread *thread = sampler_state_thread(sampler, event->tid);
	struct syscall_restart restart;

	/* Handing reads to the guard's reader thread pays only if other threads are stopped too. */
	guard_set_tracing(sampler->traced.count > 1 || sampler->policy.stop_together);
	if (event->kind != TRACER_EXITED && syscall_restart_repair(event, &restart)) {
		hazards_note_restart(sampler, thread, &restart);
		if (thread && thread->state == TARGET_STOPPING) {
			sample_stop(sampler, thread, event, &restart, stop_ns);
			return;
		}
		tracer_release(event);
	}
	if (thread)
		interrupts_forget(sampler, thread);
	guard_set_tracing(sampler->traced.count);
}

void interrupts_serve(struct sampler_state *sampler)
{
	struct tracer_event event;
	int64_t began_ns = clock_now_ns(), now_ns = began_ns;
	size_t left = sampler->traced.count + UNEXPECTED_STOPS;

	while (left-- && tracer_poll(0, &event) == TRACER_EVENT) {
		serve(sampler, &event, now_ns);
		now_ns = clock_now_ns();
	}
	token_bucket_spend(&sampler->budget.visits, now_ns - began_ns);
}

/* Sleeping would cost less than spinning, but the target would stay stopped while the sampler wakes up. */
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

	array_each(thread, &sampler->traced) {
		bool recent = (*thread)->stop.tick_ns == sampler->tick_ns;

		while (recent && tracer_poll((*thread)->tid, &event) == TRACER_NOT_YET &&
		       clock_now_ns() < deadline_ns)
			tracer_wait(deadline_ns, true);
	}
	for (size_t i = sampler->traced.count; i-- > 0;)
		if (tracer_poll(sampler->traced.items[i]->tid, &event) == TRACER_EVENT)
			serve(sampler, &event, clock_now_ns());
	interrupts_serve(sampler);
}

bool interrupts_still_awaited(struct sampler_state *sampler, struct target_thread *thread)
{
	struct pending_stop *stop = &thread->stop;
	bool stopping = thread->state == TARGET_STOPPING;
	struct tracer_event event;
	struct task_stat stat;

	if (sampler->tick_ns < stop->poll_due_ns)
		return stopping;
	stop->poll_due_ns =
		sampler->tick_ns + MIN(sampler->tick_ns - stop->tick_ns, MAX_POLL_GAP * sampler->period_ns);

	switch (tracer_poll(thread->tid, &event)) {
	case TRACER_EVENT:
		serve(sampler, &event, clock_now_ns());
		return true;
	case TRACER_NOT_TRACED: /* an exec has changed which thread has this id (exec_chain.c) */
		request_respawn(sampler);
		interrupts_forget(sampler, thread);
		return false;
	case TRACER_NOT_YET:
		break;
	}
	if (!target_thread_read_stat(sampler, thread, &stat)) {
		/* A leader that exits before its siblings stays traced, unreported (leader_exits.c). */
		if (thread->tid == thread->process->pid && thread->process->thread_count > 1)
			request_respawn(sampler);
		return false;
	}
	if ((stat.state == 'R' || stat.state == 'S') && !stat.exiting)
		tracer_interrupt_again(thread->tid);
	return stat.state == 't' || (stat.state == 'R' && stopping && !stat.exiting);
}

/* A thread in state D does not stop until it wakes, which may be never (vfork_parent.c). */
static bool any_can_stop(struct sampler_state *sampler)
{
	struct task_stat stat;

	array_each(thread, &sampler->traced)
		if (target_thread_read_stat(sampler, *thread, &stat) && stat.state != 'D' && !stat.exiting)
			return true;
	return false;
}

void interrupts_drain(struct sampler_state *sampler)
{
	int64_t deadline_ns = clock_now_ns() + DRAIN_NS;

	interrupts_serve(sampler);
	while (sampler->traced.count && clock_now_ns() < deadline_ns) {
		size_t before = sampler->traced.count;

		tracer_wait(clock_now_ns() + DRAIN_STEP_NS, true);
		interrupts_serve(sampler);
		if (sampler->traced.count == before && !any_can_stop(sampler))
			break;
	}
}
