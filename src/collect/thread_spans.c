/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/thread_spans.h"

#include "collect/wake_join.h"

void thread_spans_add(const struct tracked_thread *thread, const struct span *span, int64_t seen_ns)
{
	const struct tracked_process *process = thread->process;
	struct thread_table *table = process->table;
	const struct activity *activity = profile_activity(table->profile, span->activity);

	table->samples += span->samples;
	if (activity->stack == table->lost)
		table->samples_lost += span->samples;
	if (activity->stack < table->truncated.count && table->truncated.items[activity->stack])
		table->samples_truncated += span->samples;
	if (activity->state == STATE_RUNNING)
		table->sampled_cpu_us += span->weight_us;
	if (process->tasks && runtime_tasks_active(process->tasks))
		runtime_tasks_take_span(process->tasks, span);
	else if (table->wakers)
		wake_join_add_span(table->wakers, span, thread->entry.serial, seen_ns);
	else
		profile_add_span(table->profile, span);
}

/* The time account, and not the sample, decides whether a stack was running or waiting for CPU. */
static activity_id interval_activity(const struct thread_table *table, const struct interval *interval)
{
	struct profile *profile = table->profile;
	uint32_t sampled = interval->attribution.activity;
	struct activity activity = { .stack = sampled == ATTRIBUTION_LOST ? table->lost : table->running };

	if (sampled != ATTRIBUTION_LOST && sampled != ATTRIBUTION_PENDING) {
		if (interval->as == INTERVAL_ASLEEP)
			return sampled;
		activity.stack = profile_activity(profile, sampled)->stack;
		if (interval->as == INTERVAL_RUNNING)
			activity.kernel_stack = profile_activity(profile, sampled)->kernel_stack;
	}
	activity.state = interval->as == INTERVAL_RUNNING ? STATE_RUNNING : STATE_CPU_WAIT;
	if (interval->as == INTERVAL_ASLEEP) {
		activity.state = STATE_BLOCKED;
		activity.reason = profile_add_string(profile, "unknown");
	}
	return profile_add_activity(profile, &activity);
}

void thread_spans_take_interval(void *owner, const struct interval *interval)
{
	const struct tracked_thread *thread = owner;
	const struct thread_table *table = thread->process->table;
	struct span span = { .thread = interval->attribution.thread,
			     .activity = interval_activity(table, interval),
			     .start_us = thread_table_run_us(table, interval->start_ns),
			     .samples = interval->samples,
			     .same_wait = interval->same_wait,
			     .wait_us = interval->wait_ns / NS_PER_US };

	span.length_us = thread_table_run_us(table, interval->start_ns + interval->length_ns) - span.start_us;
	span.weight_us = span.length_us;
	if (span.length_us)
		thread_spans_add(thread, &span, interval->seen_ns);
}
