/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/capture.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum { MAX_QUEUE_BYTES = 128 << 20 };

void capture_notice(struct capture *capture, enum notice kind, const char *format, ...)
{
	char text[1024];
	va_list args;

	if (capture_has_noticed(capture, kind))
		return;
	capture->noticed |= 1U << kind;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	event_queue_push(&capture->events, &(struct event){ .kind = EVENT_NOTICE, .text = xstrdup(text) });
}

void capture_report(struct capture *capture, struct subject *subject, struct sample *sample, void *probe_data)
{
	bool runnable = sample_state_runnable(sample->timing.state);

	if (sample->stack == STACK_TAKEN && !sample->snapshot)
		sample->stack = STACK_LOST;
	if (!sample->timing.same_wait && !capture->options.once) {
		subject->woke |= subject->sampled_ns != 0;
		subject->retakes = 0;
	}
	subject->ran |= runnable;
	sample->ran = subject->ran;
	sample->timing.unchanged_ns = MIN(subject->verified_ns, sample->timing.time_ns);
	memcpy(sample->name, subject->name, sizeof(sample->name));

	subject->state = sample->timing.state;
	subject->stack = sample->stack;
	subject->standing = false;
	subject->released = false;
	subject->requests = 0;
	subject->sampled_ns = subject->verified_ns = sample->timing.time_ns;
	event_queue_push(&capture->events, &(struct event){ .kind = EVENT_SAMPLE,
							    .time_ns = sample->timing.time_ns,
							    .owner = subject->owner,
							    .probe_data = probe_data,
							    .sample = *sample });
}

struct snapshot capture_snapshot(struct capture *capture, const struct subject *subject)
{
	struct maps *maps = subject->process->maps;

	return (struct snapshot){ .pid = subject->process->pid,
				  .tid = subject->tid,
				  .arch = arch_for_word_size(maps ? maps->word_size : sizeof(long)),
				  .maps = maps,
				  .bytes = capture->scratch };
}

struct snapshot *capture_keep(struct capture *capture, const struct snapshot *snapshot)
{
	if (!snapshot->maps || atomic_load(&capture->events.bytes) > MAX_QUEUE_BYTES)
		return NULL;
	return snapshot_clone(snapshot);
}

/* Without schedstat, the count of switches at least tells whether a thread has run. */
static bool read_switches(const struct subject *subject, struct task_times *times)
{
	struct task_status status;

	if (!task_read_status(subject->process->pid, subject->tid, &status))
		return false;
	*times = (struct task_times){ .timeslices = status.switches };
	return true;
}

static bool read_schedstat(struct capture *capture, struct subject *subject, struct task_times *times)
{
	char text[80];

	return fd_cache_read(&capture->files, &subject->schedstat, subject->process->pid, subject->tid,
			     "schedstat", text, sizeof(text)) > 0 &&
	       task_parse_times(text, times);
}

bool capture_read_times(struct capture *capture, struct subject *subject, struct task_times *times)
{
	struct sleepers *sleepers = &subject->process->sleepers;

	if (!(capture->has_schedstat ? read_schedstat(capture, subject, times) :
				       read_switches(subject, times)))
		return false;
	sleepers->known_run_ns += times->run_ns - subject->times.run_ns;
	/* What a new thread brings along may have been written off as inexplicable. */
	if (!subject->timed)
		sleepers->offset_ns = MAX(sleepers->offset_ns - times->run_ns, 0);
	else
		subject->process->ran_since_ns += MAX(times->run_ns - subject->times.run_ns, 0);
	subject->times = *times;
	subject->read_ns = capture->tick_ns;
	subject->timed = true;
	return true;
}

bool capture_read_stat(struct capture *capture, struct subject *subject, struct task_stat *stat)
{
	char text[1024];

	if (fd_cache_read(&capture->files, &subject->stat, subject->process->pid, subject->tid, "stat", text,
			  sizeof(text)) <= 0 ||
	    !task_parse_stat(text, stat))
		return false;
	/* A file that is opened for each read may be that of another thread with the same id. */
	if (subject->start_ticks && subject->start_ticks != stat->start_ticks)
		return false;
	subject->start_ticks = stat->start_ticks;
	subject->user_ticks = stat->user_ticks;
	subject->cpu = stat->cpu;
	return stat->state != 'Z' && stat->state != 'X';
}

void capture_put_away(struct capture *capture, struct subject *subject)
{
	fd_cache_close(&capture->files, &subject->stat);
	fd_cache_close(&capture->files, &subject->syscall);
}
