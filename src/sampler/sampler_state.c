/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/sampler_state.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum { MAX_QUEUE_BYTES = 128 << 20 };

void sampler_state_notice(struct sampler_state *sampler, enum sampler_notice kind, const char *format, ...)
{
	char text[1024];
	va_list args;

	if (sampler_state_has_noticed(sampler, kind))
		return;
	sampler->noticed |= 1U << kind;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	event_queue_push(&sampler->events, &(struct event){ .kind = EVENT_NOTICE, .text = xstrdup(text) });
}

void target_thread_report(struct sampler_state *sampler, struct target_thread *thread, struct sample *sample,
			  void *probe_data)
{
	bool runnable = sample_state_runnable(sample->timing.state);

	if (sample->stack == STACK_TAKEN && !sample->snapshot)
		sample->stack = STACK_LOST;
	if (!sample->timing.same_wait && !sampler->options.once) {
		thread->woke |= thread->sampled_ns != 0;
		thread->retakes = 0;
	}
	thread->ran |= runnable;
	sample->ran = thread->ran;
	sample->timing.unchanged_ns = MIN(thread->valid_until_ns, sample->timing.time_ns);
	memcpy(sample->name, thread->name, sizeof(sample->name));

	thread->state = sample->timing.state;
	thread->stack = sample->stack;
	thread->sample_valid = false;
	thread->just_detached = false;
	thread->requests = 0;
	thread->sampled_ns = thread->valid_until_ns = sample->timing.time_ns;
	event_queue_push(&sampler->events, &(struct event){ .kind = EVENT_SAMPLE,
							    .time_ns = sample->timing.time_ns,
							    .owner = thread->owner,
							    .probe_data = probe_data,
							    .sample = *sample });
}

struct snapshot target_thread_snapshot(struct sampler_state *sampler, const struct target_thread *thread)
{
	struct maps *maps = thread->process->maps;

	return (struct snapshot){ .pid = thread->process->pid,
				  .tid = thread->tid,
				  .arch = arch_for_word_size(maps ? maps->word_size : sizeof(long)),
				  .maps = maps,
				  .bytes = sampler->scratch };
}

struct snapshot *target_thread_clone_snapshot(struct sampler_state *sampler, const struct snapshot *snapshot)
{
	if (!snapshot->maps || atomic_load(&sampler->events.bytes) > MAX_QUEUE_BYTES)
		return NULL;
	return snapshot_clone(snapshot);
}

/* Without schedstat, the count of switches at least tells whether a thread has run. */
static bool read_switches(const struct target_thread *thread, struct task_times *times)
{
	struct task_status status;

	if (!task_read_status(thread->process->pid, thread->tid, &status))
		return false;
	*times = (struct task_times){ .timeslices = status.switches };
	return true;
}

static bool read_schedstat(struct sampler_state *sampler, struct target_thread *thread,
			   struct task_times *times)
{
	char text[80];

	return fd_cache_read(&sampler->files, &thread->schedstat, thread->process->pid, thread->tid,
			     "schedstat", text, sizeof(text)) > 0 &&
	       task_parse_times(text, times);
}

bool target_thread_read_times(struct sampler_state *sampler, struct target_thread *thread,
			      struct task_times *times)
{
	struct sleepers *sleepers = &thread->process->sleepers;

	if (!(sampler->has_schedstat ? read_schedstat(sampler, thread, times) : read_switches(thread, times)))
		return false;
	sleepers->known_run_ns += times->run_ns - thread->times.run_ns;
	/* What a new thread brings along may have been written off as inexplicable. */
	if (!thread->timed)
		sleepers->offset_ns = MAX(sleepers->offset_ns - times->run_ns, 0);
	else
		thread->process->ran_since_ns += MAX(times->run_ns - thread->times.run_ns, 0);
	thread->times = *times;
	thread->read_ns = sampler->tick_ns;
	thread->timed = true;
	return true;
}

bool target_thread_read_stat(struct sampler_state *sampler, struct target_thread *thread,
			     struct task_stat *stat)
{
	char text[1024];

	if (fd_cache_read(&sampler->files, &thread->stat, thread->process->pid, thread->tid, "stat", text,
			  sizeof(text)) <= 0 ||
	    !task_parse_stat(text, stat))
		return false;
	/* A file that is opened for each read may be that of another thread with the same id. */
	if (thread->start_ticks && thread->start_ticks != stat->start_ticks)
		return false;
	thread->start_ticks = stat->start_ticks;
	thread->user_ticks = stat->user_ticks;
	thread->cpu = stat->cpu;
	return stat->state != 'Z' && stat->state != 'X';
}

void target_thread_close_files(struct sampler_state *sampler, struct target_thread *thread)
{
	fd_cache_close(&sampler->files, &thread->stat);
	fd_cache_close(&sampler->files, &thread->syscall);
}
