/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/hazards.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "process/memory.h"

/*
 * Some system calls start over when interrupted.  If there is no way to tell when one has returned, its
 * thread is left alone for longer each time, so that the call can finish.
 */
#define FIRST_BACKOFF_NS (100 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (3600 * NS_PER_S)
enum { BACKOFF_GROWTH = 4 };

/*
 * The kernel drops an ignored signal at once, unless the thread that it is addressed to is traced.
 * It then wakes a sibling for it, whose system call may fail, and wprof cannot repair that.  SIGCHLD
 * is addressed to the child's parent thread (canary.c's epoll-sigchld), and a signal for the whole
 * process to the leader (canary.c's ignored).
 *
 * A caught SIGALRM also goes to a sibling while the leader is stopped.  That is no surprise to a
 * program that catches even SIGSTKFLT, which nothing sends: it handles every signal on any thread.
 */
unsigned hazards_of(const struct target_thread *thread, const struct task_stat *stat)
{
	const struct target_process *process = thread->process;
	bool leader = thread->tid == process->pid, has_siblings = stat->threads > 1;
	bool expects_alarm = task_catches(stat, SIGALRM) && !task_catches(stat, SIGSTKFLT);

	return (thread->unsafe_to_interrupt ? HAZARD_SHORT_IO : 0) |
	       (process->sanitized ? HAZARD_SANITIZER : 0) |
	       (thread->has_children && has_siblings && !task_catches(stat, SIGCHLD) ? HAZARD_SIGCHLD : 0) |
	       (leader && has_siblings && expects_alarm ? HAZARD_SIGALRM : 0) |
	       (leader && process->has_eintr_waiter ? HAZARD_LEADER : 0);
}

void hazards_warn(struct sampler_state *sampler, const struct target_thread *thread, unsigned hazards)
{
	if (sampler->perf.allowed)
		return;
	if (hazards & HAZARD_SANITIZER)
		sampler_state_notice(
			sampler, NOTICE_SANITIZER,
			"process %d is built with a sanitizer, whose leak check traces it at exit and can "
			"fail if wprof is taking a sample just then; --capture passive avoids that",
			thread->process->pid);
	if ((hazards & HAZARD_SIGCHLD) && thread->process->has_eintr_waiter)
		sampler_state_notice(
			sampler, NOTICE_SIGCHLD,
			"if a child of process %d exits during a sample, a wait in another of its threads "
			"can fail with EINTR; perf events would avoid that, and --capture passive does",
			thread->process->pid);
}

void hazards_note_blocked(struct target_thread *thread, const struct task_stat *stat)
{
	thread->backoff.watch = WATCH_NOTHING;
	thread->process->has_eintr_waiter |=
		stat->threads > 1 && syscall_fails_on_any_signal(&thread->last.syscall);
}

/* This check only steers a thread to perf events, so without those it is not worth its cost. */
void hazards_inspect_blocked(const struct sampler_state *sampler, struct target_thread *thread)
{
	if (sampler->perf.allowed && !thread->unsafe_to_interrupt)
		thread->unsafe_to_interrupt = syscall_unsafe_to_interrupt(thread->tid, &thread->last.syscall);
}

void hazards_note_restart(struct sampler_state *sampler, struct target_thread *thread,
			  const struct syscall_restart *restart)
{
	const struct syscall_verdict *verdict = &restart->verdict;

	sampler->counts.calls_restarted += restart->restarted;
	sampler->counts.calls_cut_short += verdict->cut_short;
	if (verdict->cut_short && !sampler->perf.allowed)
		sampler_state_notice(
			sampler, NOTICE_CUT_SHORT,
			"a sample made %s return early, as a signal would, and perf events are not allowed "
			"here; --capture passive never disturbs a call",
			restart->call.name);
	if (!thread)
		return;
	thread->unsafe_to_interrupt |= verdict->unsafe_to_interrupt;
	thread->process->had_short_io |= verdict->cut_short;
	if (restart->filtered)
		thread->has_seccomp_filter = FACT_YES;
}

enum lazy_fact hazards_check_seccomp(struct target_thread *thread)
{
	if (thread->has_seccomp_filter == FACT_UNCHECKED)
		thread->has_seccomp_filter = syscall_restart_has_own_filter(thread->tid) ? FACT_YES : FACT_NO;
	return thread->has_seccomp_filter;
}

/* A value that changes when the restarted system call returns. */
static uint64_t read_progress(const struct target_thread *thread)
{
	uint64_t word = 0;
	char text[256];

	if (thread->backoff.watch == WATCH_BUFFER_END) {
		memory_read(thread->tid, thread->backoff.buffer_end - sizeof(word), &word, sizeof(word));
		return word;
	}
	proc_read(thread->process->pid, thread->tid, "io", text, sizeof(text));

	const char *reads = strstr(text, "syscr:");

	return reads ? strtoull(reads + strlen("syscr:"), NULL, 10) : 0;
}

void hazards_begin_backoff(struct target_thread *thread, const struct syscall_verdict *verdict,
			   int64_t now_ns)
{
	struct restart_backoff *backoff = &thread->backoff;

	backoff->watch = verdict->watch;
	backoff->user_ticks = thread->proc.user_ticks;
	backoff->buffer_end = verdict->buffer_end;
	if (backoff->watch != WATCH_IMPOSSIBLE)
		backoff->progress = read_progress(thread);
	if (backoff->watch == WATCH_READ_COUNT && !backoff->progress)
		backoff->watch = WATCH_IMPOSSIBLE;
	if (backoff->watch == WATCH_IMPOSSIBLE) {
		backoff->length_ns =
			CLAMP(BACKOFF_GROWTH * backoff->length_ns, FIRST_BACKOFF_NS, LONGEST_BACKOFF_NS);
		backoff->until_ns = now_ns + backoff->length_ns;
	}
}

enum lazy_fact hazards_check_backoff(struct target_thread *thread, int64_t now_ns)
{
	struct restart_backoff *backoff = &thread->backoff;

	if (backoff->watch == WATCH_NOTHING || thread->process->stuck_workers)
		return FACT_NO;
	/* Time in user mode proves a return too, if the program wipes the buffer at once (wiped_key.c). */
	if (thread->proc.user_ticks > backoff->user_ticks + 1)
		*backoff = (struct restart_backoff){ .watch = WATCH_NOTHING };
	else if (backoff->watch == WATCH_IMPOSSIBLE ? now_ns >= backoff->until_ns :
						      read_progress(thread) != backoff->progress)
		backoff->watch = WATCH_NOTHING;
	return backoff->watch == WATCH_NOTHING ? FACT_NO : FACT_YES;
}
