/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/thread_table.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "collect/blame.h"
#include "collect/runtime_tasks.h"

/* A new thread's first name is most often its creator's, and no name of its own. */
#define INFANCY_NS (100 * NS_PER_MS)

/* A sleeper under generated code is named again after so long, and then ever more seldom. */
#define RENAMING_NS (200 * NS_PER_MS)

struct process_track {
	struct thread_table *table;
	pid_t pid;
	struct unwind_process *unwind;

	LIST_ENTRY(process_track) link;
	struct thread names; /* what its threads' entries share */
	struct runtime_tasks *goroutines;
};

struct thread_track {
	struct process_track *process;
	pid_t tid;
	struct unwind_thread *unwind;
	struct blame_thread *blame;

	LIST_ENTRY(thread_track) link;
	struct thread entry;
	thread_id id;
	int64_t born_ns;
	bool ran;

	/* Its last sample: */
	struct sample_timing timing;
	activity_id activity;
	stack_id stack, run_stack, run_kernel_stack;
	bool unweighed, amends, flawed, coming, may_rename;
	int64_t renaming_ns;

	struct time_account account;
};

static int64_t since_start_us(const struct thread_table *table, int64_t time_ns)
{
	return (time_ns - table->start_ns) / NS_PER_US;
}

static void *process_found(void *context, pid_t pid)
{
	struct thread_table *table = context;
	struct process_track process = { table, pid, unwind_process_create(table->unwinder, pid) };

	return xmemdup(&process, sizeof(process));
}

static void *thread_found(void *owner, pid_t tid)
{
	struct process_track *process = owner;
	struct thread_track *thread = xmalloc(sizeof(*thread));

	*thread = (struct thread_track){ process, tid, unwind_thread_create(process->unwind, tid) };
	if (process->table->blame)
		thread->blame = blame_thread_create(process->table->blame, process->pid, tid,
						    unwind_process_space(process->unwind), thread);
	return thread;
}

static void copy_stack(void *owner, struct snapshot *snapshot)
{
	const struct thread_track *thread = owner;

	unwind_copy_stack(thread->unwind, snapshot);
}

static void *probe_blocked(void *owner, const struct snapshot *snapshot)
{
	const struct thread_track *thread = owner;

	return thread->blame ? blame_probe_thread(thread->blame, snapshot) : NULL;
}

static void *probe_tick(void *context)
{
	const struct thread_table *table = context;

	return table->blame ? blame_probe_tick(table->blame) : NULL;
}

struct sampler_hooks thread_table_hooks(struct thread_table *table)
{
	return (struct sampler_hooks){ process_found, thread_found, copy_stack,
				       probe_blocked, probe_tick,   table };
}

/* From here to thread_table_init the profile's lock is held. */

static void add_span(const struct thread_track *thread, const struct span *span)
{
	const struct process_track *process = thread->process;
	struct thread_table *table = process->table;
	struct summary *summary = &table->profile->summary;
	const struct activity *activity = profile_activity(table->profile, span->activity);

	summary->samples += span->samples;
	if (activity->stack == table->lost)
		summary->samples_lost += span->samples;
	if (activity->stack < table->truncated.count && table->truncated.items[activity->stack])
		summary->samples_truncated += span->samples;
	if (activity->state == STATE_RUNNING)
		summary->sampled_cpu_us += span->weight_us;
	if (process->goroutines && runtime_tasks_active(process->goroutines))
		runtime_tasks_take_span(process->goroutines, span);
	else
		profile_add_span(table->profile, span);
}

/* The time account has the last word on whether a stack was running or queued. */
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

static void emit(void *owner, const struct interval *interval)
{
	const struct thread_track *thread = owner;
	const struct thread_table *table = thread->process->table;
	struct span span = { .thread = interval->attribution.thread,
			     .activity = interval_activity(table, interval),
			     .start_us = since_start_us(table, interval->start_ns),
			     .samples = interval->samples,
			     .same_wait = interval->same_wait,
			     .wait_us = interval->wait_ns / NS_PER_US };

	span.length_us = since_start_us(table, interval->start_ns + interval->length_ns) - span.start_us;
	span.weight_us = span.length_us;
	if (span.length_us)
		add_span(thread, &span);
}

static void show_status(const struct thread_track *thread, activity_id now)
{
	profile_set_status(thread->process->table->profile, thread->id, now, thread->ran);
}

/* Gives the thread the entry for its present names.  True if that is a new one. */
static bool identify(struct thread_track *thread, string_id name)
{
	struct thread entry = thread->process->names;

	entry.serial = thread->entry.serial;
	entry.tid = (uint32_t)thread->tid;
	entry.name = name;
	if (memcmp(&entry, &thread->entry, sizeof(entry)) == 0)
		return false;
	if (thread->id)
		show_status(thread, 0);
	thread->entry = entry;
	thread->id = profile_add_thread(thread->process->table->profile, &entry);
	return true;
}

void thread_table_init(struct thread_table *table)
{
	account_config_init(&table->config, NS_PER_S / table->options->rate_hz, emit);
	table->lost = profile_add_marker(table->profile, 0, MARKER_LOST);
	table->running = profile_add_marker(table->profile, 0, MARKER_RUNNING);
}

void thread_table_deinit(struct thread_table *table)
{
	account_config_deinit(&table->config);
	array_deinit(&table->unweighed);
	array_deinit(&table->truncated);
}

static void enrol_process(struct process_track *process, const struct process_track *parent)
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
	struct process_track *process = event->owner;
	struct thread_table *table = process->table;
	struct profile *profile = table->profile;

	if (table->options->goroutines && !process->goroutines)
		process->goroutines =
			runtime_tasks_create(profile, table->symbolizer, process->unwind,
					     since_start_us(table, event->time_ns), table->options->dump);
	if (!process->names.pid)
		enrol_process(process, event->names.parent);
	process->names.process_name = profile_add_string(profile, event->names.name);
	process->names.cmdline = profile_add_string(profile, event->text);
}

static void ask_for_better(struct thread_track *thread, enum retry_hint retry)
{
	struct thread_table *table = thread->process->table;

	thread->flawed = retry != RETRY_NONE;
	if (!thread->flawed ||
	    (sample_state_runnable(thread->timing.state) && retry != RETRY_MAPS && !table->options->dump))
		return;
	sampler_request(table->sampler, thread->tid, retry);
	table->requests++;
}

static stack_id unwind_sample(struct thread_track *thread, const struct sample *sample)
{
	struct thread_table *table = thread->process->table;

	if (atomic_load(&table->hurry))
		return table->lost;

	struct unwind_result result = unwind(thread->unwind, sample->snapshot);
	stack_id stack = symbolizer_stack(table->symbolizer, &result);

	ask_for_better(thread, result.retry);
	thread->may_rename = sample->snapshot->origin == SNAPSHOT_BLOCKED && symbolizer_may_rename(&result);
	if (!result.complete && result.count) {
		array_resize(&table->truncated, MAX(table->truncated.count, stack + 1));
		table->truncated.items[stack] = true;
	}
	if (thread->process->goroutines)
		runtime_tasks_observe(thread->process->goroutines, &result, stack, thread->id);
	return stack;
}

static stack_id stack_of(struct thread_track *thread, const struct sample *sample)
{
	const struct thread_table *table = thread->process->table;

	thread->flawed = sample->stack == STACK_LOST;
	switch (sample->stack) {
	case STACK_TAKEN:
		return unwind_sample(thread, sample);
	case STACK_SAME:
		return thread->stack;
	case STACK_LAST_RUN:
		return thread->run_stack;
	case STACK_COMING:
	case STACK_UNSEEN:
		return table->running;
	case STACK_NONE:
		return 0;
	case STACK_LOST:
		break;
	}
	return table->lost;
}

static activity_id activity_of(struct thread_track *thread, const struct sample *sample)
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
	activity_id id = profile_add_activity(table->profile, &activity);
	show_status(thread, id);
	return id;
}

static void weigh(struct thread_track *thread)
{
	struct thread_table *table = thread->process->table;
	struct attribution attribution = { thread->id,
					   thread->coming ? ATTRIBUTION_PENDING : thread->activity };

	if (!thread->unweighed)
		return;
	thread->unweighed = false;
	if (thread->amends)
		time_account_amend(&thread->account, attribution);
	time_account_add(&thread->account, &table->config, &thread->timing, attribution);
}

static bool improves_on_last(const struct thread_track *thread, const struct sample *sample, bool renamed)
{
	if (sample->timing.same_wait)
		return thread->flawed || (renamed && sample->timing.time_ns - thread->born_ns < INFANCY_NS);
	/* The first sample may only have served to learn what to copy: as if sampling began a tick later. */
	return thread->flawed && thread->timing.time_ns == thread->born_ns && sample->stack == STACK_TAKEN &&
	       sample_state_runnable(thread->timing.state) && sample_state_runnable(sample->timing.state);
}

void thread_table_take_sample(const struct event *event)
{
	struct thread_track *thread = event->owner;
	struct thread_table *table = thread->process->table;
	struct profile *profile = table->profile;
	const struct sample *sample = &event->sample;

	if (!thread->unweighed)
		array_push(&table->unweighed, thread);
	weigh(thread);

	if (!thread->id) {
		LIST_INSERT_HEAD(&table->threads, thread, link);
		thread->entry.serial = (uint32_t)++profile->summary.threads;
		thread->born_ns = event->time_ns;
	}
	if (!thread->process->names.process_serial)
		thread->process->names.process_serial = (uint32_t)++profile->summary.processes;
	thread->ran = sample->ran;
	bool renamed = identify(thread, profile_add_string(profile, sample->name));

	thread->amends = improves_on_last(thread, sample, renamed);
	table->coming += (unsigned)((sample->stack == STACK_COMING) - thread->coming);
	thread->coming = sample->stack == STACK_COMING;
	thread->timing = sample->timing;
	thread->may_rename = false;
	thread->renaming_ns = MAX(sample->timing.same_wait ? thread->renaming_ns : 0, RENAMING_NS);
	thread->activity = activity_of(thread, sample);
	thread->unweighed = true;
	if (thread->blame && !blame_observe(thread->blame, thread->id, thread->activity, event->probe_data) &&
	    !thread->flawed && table->options->capture != CAPTURE_STOP_ALL)
		ask_for_better(thread, RETRY_MEMORY);
}

/* What a waiter waits on, or who is behind that, has changed since the tick before. */
static void complete_activity(void *owner, activity_id activity)
{
	struct thread_track *thread = owner;
	struct thread_table *table = thread->process->table;

	thread->activity = activity;
	if (!thread->unweighed)
		time_account_move(&thread->account, &table->config,
				  table->tick_ns - table->config.period_ns / 2,
				  (struct attribution){ thread->id, activity });
	show_status(thread, activity);
}

void thread_table_take_tick(struct thread_table *table, const struct event *event)
{
	if (table->blame)
		blame_settle(table->blame, since_start_us(table, MAX(table->tick_ns, table->start_ns)),
			     clock_now_ns() - table->tick_ns, event->probe_data, complete_activity);
	array_each(thread, &table->unweighed)
		weigh(*thread);
	table->unweighed.count = 0;
	table->tick_ns = event->time_ns;
}

/* The profile's lock is held. */
static void finish_time(struct thread_track *thread, int64_t end_ns)
{
	struct thread_table *table = thread->process->table;
	int64_t period_us = table->config.period_ns / NS_PER_US;

	if (table->options->dump) {
		add_span(thread, &(struct span){ thread->id, thread->activity, 0, period_us, period_us, 1 });
		return;
	}
	weigh(thread);
	time_account_finish(&thread->account, &table->config, end_ns, thread);
	show_status(thread, 0);
}

void thread_table_take_thread_gone(const struct event *event)
{
	struct thread_track *thread = event->owner;
	struct thread_table *table = thread->process->table;

	for (size_t i = table->unweighed.count; thread->unweighed && i-- > 0;)
		if (table->unweighed.items[i] == thread)
			array_swap_out(&table->unweighed, i);
	if (thread->id) {
		finish_time(thread, event->time_ns);
		LIST_REMOVE(thread, link);
	}
	table->coming -= thread->coming;
	blame_thread_destroy(thread->blame);
	unwind_thread_destroy(thread->unwind);
	time_account_deinit(&thread->account);
	free(thread);
}

void thread_table_take_process_gone(const struct event *event)
{
	struct process_track *process = event->owner;
	struct thread_table *table = process->table;

	if (process->goroutines) {
		int64_t end_ns =
			table->options->dump ? table->start_ns + table->config.period_ns : event->time_ns;

		runtime_tasks_advance(process->goroutines, since_start_us(table, end_ns), 1);
		table->found_go |= runtime_tasks_active(process->goroutines);
		runtime_tasks_destroy(process->goroutines);
	}
	LIST_REMOVE(process, link);
	unwind_process_destroy(process->unwind);
	free(process);
}

void thread_table_flush(struct thread_table *table, int64_t horizon_ns)
{
	struct thread_track *thread;

	LIST_FOREACH(thread, &table->threads, link) {
		time_account_flush(&thread->account, &table->config, horizon_ns, thread);
		if (thread->may_rename && table->tick_ns - thread->timing.time_ns > thread->renaming_ns) {
			thread->renaming_ns *= 3;
			ask_for_better(thread, RETRY_MEMORY);
		}
		/* Its process may have a new title, though it has slept through that. */
		if (thread->entry.cmdline != thread->process->names.cmdline &&
		    identify(thread, thread->entry.name)) {
			time_account_move(&thread->account, &table->config, horizon_ns,
					  (struct attribution){ thread->id, thread->activity });
			show_status(thread, thread->activity);
		}
	}
}

void thread_table_advance_goroutines(struct thread_table *table, int64_t now_ns, uint32_t ticks)
{
	struct process_track *process;

	LIST_FOREACH(process, &table->processes, link)
		runtime_tasks_advance(process->goroutines, since_start_us(table, now_ns), ticks);
}
