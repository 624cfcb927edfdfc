/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/target_thread.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	MAX_QUEUE_BYTES = 128 << 20, /* if the collector falls further behind, stacks are dropped */
	MAX_RETRIES = 8,	     /* of one wait */
};

void target_thread_change(struct target_thread *thread, enum target_change change)
{
	thread->state = target_state_after(thread->state, change);
	if (thread->state == TARGET_INVALID)
		abort();
}

/* Without schedstat, the count of context switches still shows whether a thread has run (limits.sh). */
static bool read_times(struct sampler_state *sampler, struct target_thread *thread, struct task_times *times)
{
	struct task_status status;
	char text[80];

	if (sampler->has_schedstat)
		return fd_cache_read(&sampler->files, &thread->proc.schedstat, thread->process->pid,
				     thread->tid, "schedstat", text, sizeof(text)) > 0 &&
		       task_parse_times(text, times);
	if (!task_read_status(thread->process->pid, thread->tid, &status))
		return false;
	*times = (struct task_times){ .timeslices = status.switches };
	return true;
}

bool target_thread_read_times(struct sampler_state *sampler, struct target_thread *thread)
{
	struct task_times times;

	if (!read_times(sampler, thread, &times))
		return false;
	thread->process->known_run_ns += times.run_ns - thread->proc.times.run_ns;
	if (thread->state != TARGET_NEW || thread->born)
		thread->process->watched_run_ns += MAX(times.run_ns - thread->proc.times.run_ns, 0);
	if (thread->state == TARGET_NEW)
		target_thread_change(thread, CHANGE_EXPIRED);
	thread->proc.times = times;
	thread->proc.times_tick_ns = sampler->tick_ns;
	return true;
}

bool target_thread_read_stat(struct sampler_state *sampler, struct target_thread *thread,
			     struct task_stat *stat)
{
	char text[1024];

	if (fd_cache_read(&sampler->files, &thread->proc.stat, thread->process->pid, thread->tid, "stat",
			  text, sizeof(text)) <= 0 ||
	    !task_parse_stat(text, stat))
		return false;
	/* If the file had to be opened anew, it may belong to a later thread with the same id. */
	if (thread->proc.start_ticks && thread->proc.start_ticks != stat->start_ticks)
		return false;
	thread->proc.start_ticks = stat->start_ticks;
	thread->proc.user_ticks = stat->user_ticks;
	thread->proc.cpu = stat->cpu;
	thread->proc.threads = stat->threads;
	return stat->state != 'Z' && stat->state != 'X';
}

bool target_thread_read_syscall(struct sampler_state *sampler, struct target_thread *thread,
				struct task_syscall *syscall)
{
	char text[256];

	if (fd_cache_read(&sampler->files, &thread->proc.syscall, thread->process->pid, thread->tid,
			  "syscall", text, sizeof(text)) < 0)
		return false;
	if (!task_parse_syscall(text, syscall))
		syscall->running = true;
	return true;
}

void target_thread_read_children(struct sampler_state *sampler, pid_t pid, pid_t tid, pid_list *children)
{
	struct target_thread *thread = sampler_state_thread(sampler, tid);
	char text[1024];
	ssize_t length = thread ? fd_cache_read(&sampler->files, &thread->proc.children, pid, tid, "children",
						text, sizeof(text)) :
				  0;

	if (!thread || length == sizeof(text) - 1)
		task_read_children(pid, tid, children);
	else if (length > 0)
		task_parse_children(text, children);
}

void target_thread_read_cmdline(struct sampler_state *sampler, pid_t pid, pid_t tid, char *text, size_t size)
{
	struct target_thread *thread = sampler_state_thread(sampler, tid);
	struct cached_fd *file = thread ? &thread->proc.cmdline : NULL;

	if (file && (file->open || fd_cache_open(&sampler->files, file, pid, tid, "cmdline")))
		task_reread_cmdline(file->fd, pid, text, size);
	else
		task_read_cmdline(pid, tid, text, size);
}

void target_thread_close_files(struct sampler_state *sampler, struct target_thread *thread)
{
	fd_cache_close(&sampler->files, &thread->proc.stat);
	fd_cache_close(&sampler->files, &thread->proc.syscall);
	fd_cache_close(&sampler->files, &thread->proc.children);
	fd_cache_close(&sampler->files, &thread->proc.cmdline);
}

bool target_thread_ran_once(const struct target_thread *thread)
{
	return thread->state == TARGET_DETACHED &&
	       thread->proc.times.timeslices == thread->detach.times.timeslices + 1;
}

void target_thread_note_run(struct target_thread *thread)
{
	/* Resuming a system call after an interrupt is wprof's doing, and does not count as running. */
	if (!target_thread_ran_once(thread)) {
		thread->ran = true;
		thread->retry_hints = 0;
	}
	target_thread_change(thread, CHANGE_EXPIRED);
}

void target_thread_confirm(struct target_thread *thread, int64_t time_ns)
{
	thread->last.valid_until_ns = MAX(thread->last.valid_until_ns, time_ns);
}

void target_thread_locate(struct target_thread *thread, const struct snapshot *snapshot)
{
	thread->last.sp = snapshot->registers.value[snapshot->arch->sp];
	thread->last.pc = snapshot->registers.value[snapshot->arch->pc];
	thread->last.syscall = snapshot->syscall;
}

bool target_thread_is_at(const struct target_thread *thread, uint64_t sp, uint64_t pc)
{
	return thread->last.syscall.abi && thread->last.sp == sp && thread->last.pc == pc;
}

void target_thread_resample(struct target_thread *thread)
{
	thread->retry_hints |= 1U << RETRY_MEMORY;
}

bool target_thread_accept_retry(const struct sampler_state *sampler, struct target_thread *thread,
				enum retry_hint hint)
{
	/* A sleeper that was sampled by an interrupt is on its way back into the same wait. */
	bool waiting = target_state_is_asleep(thread->state) ||
		       (thread->state == TARGET_DETACHED && thread->last.state == SAMPLE_BLOCKED);

	if ((!waiting && !sampler->policy.once) || thread->retry_count >= MAX_RETRIES)
		return false;
	thread->retry_count++;
	thread->retry_hints |= 1U << hint;
	return true;
}

struct snapshot target_thread_snapshot(struct sampler_state *sampler, const struct target_thread *thread)
{
	struct maps *maps = thread->process->maps;

	return (struct snapshot){ .pid = thread->process->pid,
				  .tid = thread->tid,
				  .arch = maps ? maps->arch : arch_native(),
				  .maps = maps,
				  .bytes = sampler->scratch };
}

/* Gives the sample a snapshot of its own.  False if its stack had to be dropped. */
static bool keep_snapshot(const struct sampler_state *sampler, struct sample *sample)
{
	bool taken = sample->stack == STACK_TAKEN;
	bool dropped =
		taken && (!sample->snapshot->maps || atomic_load(&sampler->events.bytes) > MAX_QUEUE_BYTES);

	sample->snapshot = taken && !dropped ? snapshot_clone(sample->snapshot) : NULL;
	if (dropped)
		sample->stack = STACK_LOST;
	return !dropped;
}

void target_thread_report(struct sampler_state *sampler, struct target_thread *thread,
			  enum target_change change, struct sample sample, void *probe_data)
{
	bool stuck = sample.stack != STACK_TAKEN && sample.snapshot && thread->process->stuck_workers;
	/* A sleeper's stack that was out of reach only for now is tried again at the next visit. */
	bool retry = (!keep_snapshot(sampler, &sample) || stuck) && change == CHANGE_BLOCKED;

	if (!sample.timing.same_wait && !sampler->policy.once) {
		thread->woke |= thread->last.time_ns != 0;
		thread->retry_count = 0;
	}
	thread->ran |= sample_state_runnable(sample.timing.state);
	thread->slept |= sample.timing.state == SAMPLE_BLOCKED;
	sample.ran = thread->ran;
	sample.timing.born = thread->born;
	if (!thread->last.time_ns && thread->proc.start_ticks && sample_state_runnable(sample.timing.state))
		sample.timing.age_ns = clock_read_ns(CLOCK_BOOTTIME) -
				       (int64_t)thread->proc.start_ticks * task_clock_tick_ns();
	sample.extra_sample = thread->extra_sample;
	sample.timing.unchanged_ns = MIN(thread->last.valid_until_ns, sample.timing.time_ns);
	memcpy(sample.name, thread->name, sizeof(sample.name));

	target_thread_change(thread, change);
	thread->retry_hints = retry ? 1U << RETRY_MEMORY : 0;
	thread->last.state = sample.timing.state;
	thread->last.stack = sample.stack;
	thread->last.time_ns = thread->last.valid_until_ns = sample.timing.time_ns;
	event_queue_push(&sampler->events, &(struct event){ .kind = EVENT_SAMPLE,
							    .time_ns = sample.timing.time_ns,
							    .owner = thread->owner,
							    .probe_data = probe_data,
							    .sample = sample });
}

void target_thread_report_stack(struct sampler_state *sampler, struct target_thread *thread,
				struct sample sample)
{
	keep_snapshot(sampler, &sample);
	if (thread->last.stack == STACK_COMING)
		thread->last.stack = sample.stack;
	event_queue_push(&sampler->events,
			 &(struct event){ .kind = EVENT_STACK, .owner = thread->owner, .sample = sample });
}
