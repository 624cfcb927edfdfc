/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/hazards.h"

#include <signal.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/memory.h"
#include "sampler/behaviour.h"

/*
 * Some system calls start over when interrupted.  If there is no way to tell when one has returned, its
 * thread is left alone for longer each time, so that the call can finish.
 */
#define FIRST_BACKOFF_NS (100 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (3600 * NS_PER_S)
enum { BACKOFF_GROWTH = 4 };

enum { NOTABLE_SPARED_SAMPLES = 20 };

static struct target_program program_key(const struct target_process *process)
{
	const struct mapping *code = process->maps ? maps_find(process->maps, process->code_start) : NULL;

	return code ? (struct target_program){ code->device, code->inode } : (struct target_program){ 0 };
}

/* Threads that were there before keep their own record.  Later ones, in any process, share the program's. */
static unsigned program_hazards(const struct sampler_state *sampler, const struct target_thread *thread)
{
	if (!sampler->programs.count)
		return 0;

	struct target_program key = program_key(thread->process);
	const struct target_program *program = table_find(&sampler->programs, &key);

	if (program && program->cuts > 1)
		return HAZARD_SHORT_IO | HAZARD_CUT_AGAIN;
	return program && thread->program_began_ns >= program->learnt_ns ? HAZARD_SHORT_IO : 0;
}

static void learn_short_io(struct sampler_state *sampler, struct target_thread *thread, bool cut)
{
	struct target_program key = program_key(thread->process);

	thread->hazards |= HAZARD_SHORT_IO;
	thread->process->makes_transfers = true;
	if (!key.inode)
		return;

	struct target_program *program = table_put(&sampler->programs, &key, NULL);

	program->learnt_ns = program->learnt_ns ?: sampler->tick_ns;
	program->cuts += cut;
}

void hazards_begin_program(const struct sampler_state *sampler, struct target_thread *thread)
{
	thread->hazards = 0;
	thread->program_began_ns = sampler->tick_ns;
	behaviour_forget(thread);
}

/*
 * The kernel drops an ignored signal at once, unless the thread that it is addressed to is traced.
 * It then wakes a sibling for it, whose system call may fail, and wprof cannot repair that.  SIGCHLD
 * is addressed to the child's parent thread (canary.c's epoll-sigchld), and a signal for the whole
 * process to the leader (canary.c's ignored).
 *
 * A caught SIGALRM also goes to a sibling while the leader is stopped.  That is no surprise to a
 * program that catches even SIGSTKFLT, which nothing sends: it handles every signal on any thread.
 */
unsigned hazards_of(const struct sampler_state *sampler, const struct target_thread *thread,
		    const struct task_stat *stat)
{
	const struct target_process *process = thread->process;
	bool leader = thread->tid == process->pid, has_siblings = stat->threads > 1;
	bool expects_alarm = task_catches(stat, SIGALRM) && !task_catches(stat, SIGSTKFLT);

	return thread->hazards | program_hazards(sampler, thread) |
	       (process->sanitized ? HAZARD_SANITIZER : 0) |
	       (thread->has_children && has_siblings && !task_catches(stat, SIGCHLD) ? HAZARD_SIGCHLD : 0) |
	       (leader && has_siblings && expects_alarm ? HAZARD_SIGALRM : 0) |
	       (leader && process->has_eintr_waiter ? HAZARD_LEADER : 0);
}

/* LeakSanitizer traces its process from a child that sends no signal when it ends. */
static bool has_leak_checker(pid_t pid, pid_t tid)
{
	pid_list children = { 0 };
	struct task_stat stat;
	bool found = false;

	task_read_children(pid, tid, &children);
	for (size_t i = 0; i < children.count && !found; i++)
		found = task_read_stat(children.items[i], 0, &stat) && !stat.exit_signal;
	array_deinit(&children);
	return found;
}

/*
 * A thread stays traced until it gets a CPU, which on a busy machine is long enough for many of its children
 * to exit meanwhile (ignored_child.c).  It may have forked since its children were last read.
 */
static bool child_could_wake_sibling(const struct sampler_state *sampler, const struct target_thread *thread,
				     const struct task_stat *stat)
{
	char children[2];

	return thread->process->has_eintr_waiter && stat->threads > 1 && !task_catches(stat, SIGCHLD) &&
	       (thread->has_children || thread->births_seen != sampler->discovery.births) &&
	       proc_read(thread->process->pid, thread->tid, "children", children, sizeof(children)) > 0;
}

static bool may_be_in_transfer(const struct sampler_state *sampler, struct target_thread *thread,
			       unsigned hazards, enum stop_advice advice)
{
	if (hazards & HAZARD_CUT_AGAIN)
		return true;
	if (hazards & HAZARD_SHORT_IO)
		return !behaviour_is_computing(thread);
	if (advice == STOP_IF_STEADY && sampler->perf.allowed)
		return !behaviour_is_steady(sampler, thread);
	return advice != STOP_SAFE && behaviour_defer_interrupt(sampler, thread);
}

enum lazy_fact hazards_check_moment(const struct sampler_state *sampler, struct target_thread *thread,
				    const struct task_stat *stat, enum stop_advice advice)
{
	pid_t pid = thread->process->pid;
	bool bad = (!sampler->policy.stop_first &&
		    may_be_in_transfer(sampler, thread, hazards_of(sampler, thread, stat), advice)) ||
		   child_could_wake_sibling(sampler, thread, stat);

	if (!bad && thread->process->sanitized)
		bad = has_leak_checker(pid, pid) ||
		      (thread->tid != pid && has_leak_checker(pid, thread->tid));
	return bad ? FACT_YES : FACT_NO;
}

void hazards_note_spared(struct sampler_state *sampler, const struct target_thread *thread)
{
	if (sampler->policy.ptrace && ++sampler->spared_samples == NOTABLE_SPARED_SAMPLES)
		sampler_state_tell(
			sampler,
			"some running time of %s shows as [running], since an interrupt then might have "
			"disturbed a system call; perf events%s would give those stacks",
			thread->process->name, sampler->perf.allowed ? " as root" : "");
}

void hazards_warn(struct sampler_state *sampler, const struct target_thread *thread, unsigned hazards)
{
	if ((hazards & HAZARD_SANITIZER) && !sampler->perf.allowed)
		sampler_state_notice(
			sampler, NOTICE_SANITIZER,
			"process %d is built with a sanitizer, whose leak check traces it at exit and can "
			"fail if wprof is taking a sample just then; --capture passive avoids that",
			thread->process->pid);
}

void hazards_note_blocked(struct target_thread *thread, const struct task_stat *stat)
{
	thread->backoff.watch = WATCH_NOTHING;
	thread->process->has_eintr_waiter |=
		stat->threads > 1 && syscall_fails_on_any_signal(&thread->last.syscall);
}

void hazards_inspect_blocked(struct sampler_state *sampler, struct target_thread *thread)
{
	if (!sampler->policy.ptrace || (thread->hazards & HAZARD_SHORT_IO))
		return;
	if (syscall_unsafe_to_interrupt(thread->tid, &thread->last.syscall))
		learn_short_io(sampler, thread, false);
	else if (syscall_restart_can_fail(&thread->last.syscall))
		thread->hazards |= HAZARD_REDO;
	else
		behaviour_note_safe_wait(sampler, thread);
}

static void warn_of_cut(struct sampler_state *sampler, const char *program, const char *call)
{
	sampler_state_tell(
		sampler,
		"a sample made a call of %s in %s return early, as a signal would; if the program does "
		"not retry, it has lost data; %s never disturbs a call",
		call, program, sampler->perf.allowed ? "--capture perf" : "--capture passive");
}

void hazards_note_restart(struct sampler_state *sampler, struct target_thread *thread,
			  const struct syscall_restart *restart)
{
	const struct syscall_verdict *verdict = &restart->verdict;

	sampler->counts.calls_restarted += restart->restarted;
	sampler->counts.calls_cut_short += verdict->cut_short;
	if (!thread) {
		if (verdict->cut_short)
			warn_of_cut(sampler, "a target", restart->call.name);
		return;
	}
	if (verdict->watch != WATCH_NOTHING)
		thread->hazards |= HAZARD_REDO;
	if (verdict->cut_short || (verdict->unsafe_to_interrupt && verdict->watch == WATCH_NOTHING))
		learn_short_io(sampler, thread, verdict->cut_short);
	if (verdict->cut_short)
		warn_of_cut(sampler, thread->process->name, restart->call.name);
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
	struct task_io io;

	if (thread->backoff.watch == WATCH_BUFFER_END) {
		memory_read(thread->tid, thread->backoff.buffer_end - sizeof(word), &word, sizeof(word));
		return word;
	}
	task_read_io(thread->process->pid, thread->tid, &io);
	return io.reads;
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
