/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/thread_table.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "collect/thread_spans.h"
#include "profile/memo.h"

/* A new thread has its creator's name until it sets its own, so a name changed this early replaces it. */
#define INHERITED_NAME_NS (100 * NS_PER_MS)

/*
 * A JIT writes its map some time after it makes the code.  So a thread that sleeps under generated code is
 * sampled again after this long, and then at intervals that grow by the factor.
 */
#define FIRST_RENAME_NS (200 * NS_PER_MS)
enum { RENAME_BACKOFF = 3 };

static void set_status(const struct tracked_thread *thread, activity_id now)
{
	profile_set_status(thread->process->table->profile, thread->id, now, thread->ran);
}

/* Gives the thread the entry for its present names.  True if that is a new one. */
static bool update_entry(struct tracked_thread *thread, string_id name)
{
	struct thread entry = thread->process->names;

	entry.serial = thread->entry.serial;
	entry.tid = (uint32_t)thread->tid;
	entry.name = name;
	entry.runtime_name = thread->runtime_name;
	if (memcmp(&entry, &thread->entry, sizeof(entry)) == 0)
		return false;
	if (thread->id)
		set_status(thread, 0);
	thread->entry = entry;
	thread->id = profile_add_thread(thread->process->table->profile, &entry);
	return true;
}

void thread_table_init(struct thread_table *table)
{
	account_config_init(&table->accounting, NS_PER_S / table->config->rate_hz,
			    thread_spans_take_interval);
	table->tasks = (struct runtime_tasks_shared){ table->profile, table->symbolizer, table->config->dump,
						      table->config->only_goroutines };
	table->lost = profile_add_marker(table->profile, 0, MARKER_LOST);
	table->running = profile_add_marker(table->profile, 0, MARKER_RUNNING);
}

void thread_table_deinit(struct thread_table *table)
{
	account_config_deinit(&table->accounting);
	array_deinit(&table->unaccounted);
	array_deinit(&table->truncated);
}

static void add_process(struct tracked_process *process, const struct tracked_process *parent)
{
	struct profile *profile = process->table->profile;

	LIST_INSERT_HEAD(&process->table->processes, process, link);
	process->names.pid = (uint32_t)process->pid;
	if (parent) {
		const struct thread *names = &parent->names;
		struct frame frame = { .function = names->cmdline ? names->cmdline : names->process_name };

		process->names.ancestors =
			profile_add_stack(profile, names->ancestors, profile_add_frame(profile, &frame));
	}
}

void thread_table_take_names(const struct event *event)
{
	struct tracked_process *process = event->owner;
	struct thread_table *table = process->table;
	struct profile *profile = table->profile;

	if (table->config->tasks && !process->tasks)
		process->tasks = runtime_tasks_create(&table->tasks, process->unwind,
						      thread_table_run_us(table, table->tick_ns));
	if (!process->names.pid)
		add_process(process, event->names.parent);
	process->names.process_name = profile_add_string(profile, event->names.name);
	process->names.cmdline = profile_add_string(profile, event->text);
}

static void request_retry(struct tracked_thread *thread, enum retry_hint retry)
{
	struct thread_table *table = thread->process->table;
	bool helps_next_sample = retry == RETRY_MAPS || retry == RETRY_INTERRUPT;

	thread->incomplete = retry != RETRY_NONE;
	if (!thread->incomplete ||
	    (sample_state_runnable(thread->timing.state) && !helps_next_sample && !table->config->dump))
		return;
	table->retries.request(table->retries.context, thread->tid, retry);
	table->retries_sent++;
}

static stack_id unwind_sample(struct tracked_thread *thread, const struct sample *sample)
{
	struct thread_table *table = thread->process->table;

	if (atomic_load(&table->skip_unwinding))
		return table->lost;

	struct unwind_result result = unwind(thread->unwind, sample->snapshot);
	stack_id stack = symbolizer_stack(table->symbolizer, &result);
	const char *runtime_name = unwind_thread_name(thread->unwind);

	if (runtime_name)
		thread->runtime_name = profile_add_string(table->profile, runtime_name);

	bool interrupt = result.outran_snapshot && table->config->capture != CAPTURE_PERF;

	request_retry(thread, interrupt ? RETRY_INTERRUPT : result.retry);
	thread->may_rename = sample->snapshot->origin == SNAPSHOT_BLOCKED &&
			     symbolizer_may_rename(table->symbolizer, &result);
	if (!result.complete && result.count)
		*memo_at(&table->truncated, stack) = true;
	if (thread->process->tasks)
		runtime_tasks_observe(thread->process->tasks, &result, stack, thread->id);
	return stack;
}

static stack_id stack_of(struct tracked_thread *thread, const struct sample *sample)
{
	const struct thread_table *table = thread->process->table;

	thread->incomplete = sample->stack == STACK_LOST;
	switch (sample->stack) {
	case STACK_TAKEN:
		return unwind_sample(thread, sample);
	case STACK_SAME:
		return thread->stack;
	case STACK_LAST_RUN:
		return thread->run_stack;
	case STACK_LAST_WAIT:
		return thread->account.pool_key ?: table->running;
	case STACK_LAST_QUEUED:
		return thread->queued_stack ?: table->running;
	case STACK_COMING:
	case STACK_UNSEEN:
		return table->running;
	case STACK_NONE:
		return profile_add_marker(table->profile, 0, MARKER_KERNEL_WORKER);
	case STACK_LOST:
		break;
	}
	return table->lost;
}

static activity_id activity_of(struct tracked_thread *thread, const struct sample *sample)
{
	static const enum thread_state states[] = {
		[SAMPLE_RUNNING] = STATE_RUNNING, [SAMPLE_PREEMPTED] = STATE_CPU_WAIT,
		[SAMPLE_WOKEN] = STATE_CPU_WAIT,  [SAMPLE_BLOCKED] = STATE_BLOCKED,
		[SAMPLE_FAULT] = STATE_FAULT,	  [SAMPLE_STOPPED] = STATE_STOPPED,
	};
	struct thread_table *table = thread->process->table;
	struct activity activity = { .stack = stack_of(thread, sample),
				     .state = states[sample->timing.state] };

	thread->stack = activity.stack;
	if (activity.state == STATE_BLOCKED && sample->stack == STACK_TAKEN)
		thread->account.pool_key = activity.stack;
	if (activity.state == STATE_CPU_WAIT && sample->stack == STACK_TAKEN)
		thread->queued_stack = activity.stack;
	if (sample->stack == STACK_TAKEN && activity.state == STATE_RUNNING) {
		thread->run_stack = activity.stack;
		thread->run_kernel_stack = 0;
		if (sample->kernel_frame_count && table->blame)
			thread->run_kernel_stack = blame_kernel_stack(table->blame, sample->kernel_frames,
								      sample->kernel_frame_count);
	}
	if (activity.state == STATE_RUNNING && activity.stack == thread->run_stack)
		activity.kernel_stack = thread->run_kernel_stack;

	if (activity.state == STATE_BLOCKED)
		activity.reason = profile_add_string(table->profile, sample->call);
	return profile_add_activity(table->profile, &activity);
}

static void account_sample(struct tracked_thread *thread)
{
	struct thread_table *table = thread->process->table;
	struct attribution attribution = { thread->id,
					   thread->stack_pending ? ATTRIBUTION_PENDING : thread->activity };

	if (!thread->unaccounted)
		return;
	thread->unaccounted = false;
	if (thread->replaces_previous)
		time_account_amend(&thread->account, attribution);
	time_account_add(&thread->account, &table->accounting, &thread->timing, attribution);
}

static bool replaces_previous(const struct tracked_thread *thread, const struct sample *sample, bool renamed)
{
	if (sample->timing.same_wait)
		return thread->incomplete ||
		       (renamed && sample->timing.time_ns - thread->first_sample_ns < INHERITED_NAME_NS);
	/* A first stack may be truncated only because the unwinder did not yet know how much to copy. */
	return thread->incomplete && thread->timing.time_ns == thread->first_sample_ns &&
	       sample->stack == STACK_TAKEN && sample_state_runnable(thread->timing.state) &&
	       sample_state_runnable(sample->timing.state);
}

/* A lock owner's extra sample serves only its waiters.  Its own time account does not see it. */
static void take_extra_sample(struct tracked_thread *thread, const struct event *event)
{
	if (!thread->held_until_ns)
		thread->held_until_ns = event->sample.timing.unchanged_ns;
	blame_observe_stack(thread->blame, &event->sample);
	blame_observe(thread->blame, thread->id, activity_of(thread, &event->sample), event->probe_data);
}

/* The sample, with its timing related to the last one that was not extra. */
static struct sample skip_extra_samples(struct tracked_thread *thread, struct sample sample)
{
	if (thread->held_until_ns) {
		sample.timing.unchanged_ns = thread->held_until_ns;
		sample.timing.same_wait = false;
	}
	thread->held_until_ns = 0;
	return sample;
}

/* Gives the thread the entry for a sample's name, and serials if it has none.  True if the entry is new. */
static bool take_name(struct tracked_thread *thread, const struct event *event)
{
	struct thread_table *table = thread->process->table;
	string_id name = profile_add_string(table->profile, event->sample.name);

	if (!thread->id) {
		LIST_INSERT_HEAD(&table->threads, thread, link);
		thread->entry.serial = (uint32_t)++table->thread_count;
		thread->first_sample_ns = event->time_ns;
	}
	if (!thread->process->names.process_serial)
		thread->process->names.process_serial = (uint32_t)++table->process_count;
	/* An exec renames a thread too. */
	if (name != thread->entry.name)
		thread->runtime_name = 0;
	return update_entry(thread, name);
}

/* The walk that gave the activity's stack may also have found the runtime's name for the thread. */
static void set_activity(struct tracked_thread *thread, activity_id activity)
{
	thread->activity = activity;
	if (thread->runtime_name != thread->entry.runtime_name)
		update_entry(thread, thread->entry.name);
	set_status(thread, activity);
}

static void pass_to_blame(struct tracked_thread *thread, const struct sample *sample, const void *probe_data)
{
	blame_observe_stack(thread->blame, sample);
	if (!blame_observe(thread->blame, thread->id, thread->activity, probe_data) && !thread->incomplete &&
	    thread->process->table->config->capture != CAPTURE_STOP_ALL)
		request_retry(thread, RETRY_MEMORY);
}

static void take_regular_sample(struct tracked_thread *thread, const struct event *event)
{
	struct thread_table *table = thread->process->table;
	const struct sample sample = skip_extra_samples(thread, event->sample);

	if (!thread->unaccounted)
		array_push(&table->unaccounted, thread);
	account_sample(thread);
	thread->ran = sample.ran;

	bool renamed = take_name(thread, event);

	thread->replaces_previous = replaces_previous(thread, &sample, renamed);
	table->stacks_pending += (unsigned)((sample.stack == STACK_COMING) - thread->stack_pending);
	thread->stack_pending = sample.stack == STACK_COMING;
	thread->timing = sample.timing;
	thread->may_rename = false;
	thread->rename_after_ns = MAX(sample.timing.same_wait ? thread->rename_after_ns : 0, FIRST_RENAME_NS);
	set_activity(thread, activity_of(thread, &sample));
	/* A kernel worker has only the one stack, so none of its running time need be lost. */
	if (sample.stack == STACK_NONE)
		thread->account.syscall_activity = thread->activity;
	thread->unaccounted = true;
	if (thread->blame)
		pass_to_blame(thread, &sample, event->probe_data);
}

void thread_table_take_sample(const struct event *event)
{
	struct tracked_thread *thread = event->owner;

	if (event->sample.extra_sample && thread->id &&
	    (thread->held_until_ns || !event->sample.timing.same_wait))
		take_extra_sample(thread, event);
	else
		take_regular_sample(thread, event);
}

void thread_table_take_stack(const struct event *event)
{
	struct tracked_thread *thread = event->owner;
	const struct tracked_thread before = *thread;
	activity_id activity = activity_of(thread, &event->sample);

	time_account_resolve(&thread->account, activity);
	if (!thread->stack_pending) {
		thread->stack = before.stack;
		thread->incomplete = before.incomplete;
		thread->may_rename = before.may_rename;
		return;
	}
	thread->process->table->stacks_pending--;
	thread->stack_pending = false;
	set_activity(thread, activity);
	if (thread->blame)
		blame_observe(thread->blame, thread->id, activity, NULL);
}

/* Blame has found a waiting thread's resource or blocker, or one of them has changed. */
static void complete_activity(struct tracked_thread *thread, activity_id activity)
{
	struct thread_table *table = thread->process->table;

	if (thread->held_until_ns)
		return;
	thread->activity = activity;
	if (!thread->unaccounted)
		time_account_move(&thread->account, &table->accounting,
				  table->tick_ns - table->accounting.period_ns / 2,
				  (struct attribution){ thread->id, activity });
	set_status(thread, activity);
}

void thread_table_take_tick(struct thread_table *table, const struct event *event)
{
	if (table->blame) {
		const blame_change_list *changes =
			blame_settle_tick(table->blame, thread_table_run_us(table, table->tick_ns),
					  clock_now_ns() - table->tick_ns, event->probe_data);

		array_each(change, changes)
			complete_activity(change->owner, change->activity);
	}
	array_each(thread, &table->unaccounted)
		account_sample(*thread);
	table->unaccounted.count = 0;
	table->tick_ns = event->time_ns;
}

static void finish_time(struct tracked_thread *thread, struct thread_end end)
{
	struct thread_table *table = thread->process->table;
	int64_t period_us = table->accounting.period_ns / NS_PER_US;

	if (table->config->dump) {
		thread_spans_add(thread,
				 &(struct span){ thread->id, thread->activity, 0, period_us, period_us, 1 },
				 0);
		return;
	}
	account_sample(thread);
	if (thread->held_until_ns)
		end.timing.unchanged_ns = thread->held_until_ns;
	time_account_finish(&thread->account, &table->accounting, &end, thread);
	set_status(thread, 0);
}

void thread_table_take_thread_gone(const struct event *event)
{
	struct tracked_thread *thread = event->owner;
	struct thread_table *table = thread->process->table;

	for (size_t i = table->unaccounted.count; thread->unaccounted && i-- > 0;)
		if (table->unaccounted.items[i] == thread)
			array_swap_out(&table->unaccounted, i);
	if (thread->id) {
		finish_time(thread, event->end);
		LIST_REMOVE(thread, link);
	}
	table->stacks_pending -= thread->stack_pending;
	blame_thread_destroy(thread->blame);
	unwind_thread_destroy(thread->unwind);
	time_account_deinit(&thread->account);
	free(thread);
}

void thread_table_take_process_gone(const struct event *event)
{
	struct tracked_process *process = event->owner;
	struct thread_table *table = process->table;

	if (process->tasks) {
		int64_t end_ns =
			table->config->dump ? table->start_ns + table->accounting.period_ns : event->time_ns;

		runtime_tasks_advance(process->tasks, thread_table_run_us(table, end_ns), 1);
		table->found_tasks |= runtime_tasks_active(process->tasks);
		runtime_tasks_destroy(process->tasks);
	}
	LIST_REMOVE(process, link);
	unwind_process_destroy(process->unwind);
	free(process);
}

uint32_t thread_table_flush(struct thread_table *table, int64_t horizon_ns)
{
	struct tracked_thread *thread;
	uint32_t count = 0;

	LIST_FOREACH(thread, &table->threads, link) {
		count++;
		time_account_flush(&thread->account, &table->accounting, horizon_ns, thread);
		if (thread->may_rename && table->tick_ns - thread->timing.time_ns > thread->rename_after_ns) {
			thread->rename_after_ns *= RENAME_BACKOFF;
			request_retry(thread, RETRY_MEMORY);
		}
		/* A process can change its command line while this thread sleeps. */
		if (thread->entry.cmdline != thread->process->names.cmdline &&
		    update_entry(thread, thread->entry.name)) {
			time_account_move(&thread->account, &table->accounting, horizon_ns,
					  (struct attribution){ thread->id, thread->activity });
			set_status(thread, thread->activity);
		}
	}
	return count;
}

void thread_table_advance_tasks(struct thread_table *table, int64_t now_ns, uint32_t ticks)
{
	struct tracked_process *process;

	LIST_FOREACH(process, &table->processes, link)
		runtime_tasks_advance(process->tasks, thread_table_run_us(table, now_ns), ticks);
}
