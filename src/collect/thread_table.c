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
	struct ledger *ledger;
	pid_t pid;
	struct unwind_process *unwind;

	LIST_ENTRY(process_track) link;
	struct thread names; /* what its threads' entries share */
	struct goroutines *goroutines;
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

	struct weigher weigher;
};

static int64_t since_start_us(const struct ledger *ledger, int64_t time_ns)
{
	return (time_ns - ledger->start_ns) / NS_PER_US;
}

static void *process_found(void *context, pid_t pid)
{
	struct ledger *ledger = context;
	struct process_track process = { ledger, pid, unwind_process_create(ledger->unwinder, pid) };

	return xmemdup(&process, sizeof(process));
}

static void *thread_found(void *owner, pid_t tid)
{
	struct process_track *process = owner;
	struct thread_track *thread = xmalloc(sizeof(*thread));

	*thread = (struct thread_track){ process, tid, unwind_thread_create(process->unwind, tid) };
	if (process->ledger->blame)
		thread->blame = blame_thread_create(process->ledger->blame, process->pid, tid,
						    process->unwind, thread);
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
	const struct ledger *ledger = context;

	return ledger->blame ? blame_probe_tick(ledger->blame) : NULL;
}

struct sampler_hooks ledger_hooks(struct ledger *ledger)
{
	return (struct sampler_hooks){ process_found, thread_found, copy_stack,
				       probe_blocked, probe_tick,   ledger };
}

/* From here to ledger_init the profile's lock is held. */

static void add_span(const struct thread_track *thread, const struct span *span)
{
	const struct process_track *process = thread->process;
	struct ledger *ledger = process->ledger;
	struct summary *summary = &ledger->profile->summary;
	const struct activity *activity = profile_activity(ledger->profile, span->activity);

	summary->samples += span->samples;
	if (activity->stack == ledger->lost)
		summary->samples_lost += span->samples;
	if (activity->stack < ledger->truncated.count && ledger->truncated.items[activity->stack])
		summary->samples_truncated += span->samples;
	if (activity->state == STATE_RUNNING)
		summary->sampled_cpu_us += span->weight_us;
	if (process->goroutines && goroutines_active(process->goroutines))
		goroutines_take_span(process->goroutines, span);
	else
		profile_add_span(ledger->profile, span);
}

/* The weigher has the last word on whether a stack was running or queued. */
static activity_id weighed_activity(const struct ledger *ledger, const struct weighed *weighed)
{
	struct profile *profile = ledger->profile;
	uint32_t what = weighed->place.what;
	struct activity activity = { .stack = what == PLACE_LOST ? ledger->lost : ledger->running };

	if (what != PLACE_LOST && what != PLACE_COMING) {
		if (weighed->as == WEIGHED_ASLEEP)
			return what;
		activity.stack = profile_activity(profile, what)->stack;
		if (weighed->as == WEIGHED_RUNNING)
			activity.kernel_stack = profile_activity(profile, what)->kernel_stack;
	}
	activity.state = weighed->as == WEIGHED_RUNNING ? STATE_RUNNING : STATE_QUEUED;
	if (weighed->as == WEIGHED_ASLEEP) {
		activity.state = STATE_BLOCKED;
		activity.call = profile_add_string(profile, "unknown");
	}
	return profile_add_activity(profile, &activity);
}

static void emit(void *owner, const struct weighed *weighed)
{
	const struct thread_track *thread = owner;
	const struct ledger *ledger = thread->process->ledger;
	struct span span = { .thread = weighed->place.who,
			     .activity = weighed_activity(ledger, weighed),
			     .start_us = since_start_us(ledger, weighed->start_ns),
			     .samples = weighed->samples,
			     .same_wait = weighed->same_wait,
			     .wait_us = weighed->wait_ns / NS_PER_US };

	span.length_us = since_start_us(ledger, weighed->start_ns + weighed->length_ns) - span.start_us;
	span.weight_us = span.length_us;
	if (span.length_us)
		add_span(thread, &span);
}

static void show_status(const struct thread_track *thread, activity_id now)
{
	struct thread_status *status = &thread->process->ledger->profile->statuses.items[thread->id];

	status->now = now;
	status->ran |= thread->ran;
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
	thread->id = profile_add_thread(thread->process->ledger->profile, &entry);
	return true;
}

void ledger_init(struct ledger *ledger)
{
	scales_init(&ledger->scales, NS_PER_S / ledger->options->rate_hz, emit);
	pthread_mutex_lock(&ledger->profile->lock);
	ledger->lost = profile_add_marker(ledger->profile, 0, MARKER_LOST);
	ledger->running = profile_add_marker(ledger->profile, 0, MARKER_RUNNING);
	pthread_mutex_unlock(&ledger->profile->lock);
}

void ledger_deinit(struct ledger *ledger)
{
	scales_deinit(&ledger->scales);
	array_deinit(&ledger->unweighed);
	array_deinit(&ledger->truncated);
}

static void enrol_process(struct process_track *process, const struct process_track *parent)
{
	struct profile *profile = process->ledger->profile;

	LIST_INSERT_HEAD(&process->ledger->processes, process, link);
	process->names.pid = (uint32_t)process->pid;
	if (parent) {
		const struct thread *names = &parent->names;
		struct frame frame = { .function = names->cmdline ? names->cmdline : names->process_name };

		process->names.ancestors =
			profile_add_stack(profile, names->ancestors, profile_add_frame(profile, &frame));
	}
}

void ledger_take_names(const struct event *event)
{
	struct process_track *process = event->owner;
	struct ledger *ledger = process->ledger;
	struct profile *profile = ledger->profile;

	if (ledger->options->goroutines && !process->goroutines)
		process->goroutines =
			goroutines_create(profile, ledger->namer, process->unwind,
					  since_start_us(ledger, event->time_ns), ledger->options->dump);
	pthread_mutex_lock(&profile->lock);
	if (!process->names.pid)
		enrol_process(process, event->names.parent);
	process->names.process_name = profile_add_string(profile, event->names.name);
	process->names.cmdline = profile_add_string(profile, event->text);
	pthread_mutex_unlock(&profile->lock);
}

static void ask_for_better(struct thread_track *thread, enum unwind_wish wish)
{
	static const enum sampler_request requests[] = { [UNWIND_WANTS_MEMORY] = REQUEST_MEMORY,
							 [UNWIND_WANTS_REGISTERS] = REQUEST_REGISTERS,
							 [UNWIND_WANTS_MAPS] = REQUEST_MAPS };
	struct ledger *ledger = thread->process->ledger;

	thread->flawed = wish != UNWIND_CONTENT;
	if (!thread->flawed || (sample_state_runnable(thread->timing.state) && wish != UNWIND_WANTS_MAPS &&
				!ledger->options->dump))
		return;
	sampler_request(ledger->sampler, thread->tid, requests[wish]);
	ledger->requests++;
}

static stack_id unwind_sample(struct thread_track *thread, const struct sample *sample)
{
	struct ledger *ledger = thread->process->ledger;

	if (atomic_load(&ledger->hurry))
		return ledger->lost;

	struct unwind_result result = unwind(thread->unwind, sample->snapshot);
	stack_id stack = namer_stack(ledger->namer, &result);

	ask_for_better(thread, result.wish);
	thread->may_rename = sample->snapshot->origin == SNAPSHOT_BLOCKED && namer_may_rename(&result);
	if (!result.rooted && result.count) {
		array_resize(&ledger->truncated, MAX(ledger->truncated.count, stack + 1));
		ledger->truncated.items[stack] = true;
	}
	if (thread->process->goroutines)
		goroutines_observe(thread->process->goroutines, &result, stack, thread->id);
	return stack;
}

static stack_id stack_of(struct thread_track *thread, const struct sample *sample)
{
	const struct ledger *ledger = thread->process->ledger;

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
		return ledger->running;
	case STACK_NONE:
		return 0;
	case STACK_LOST:
		break;
	}
	return ledger->lost;
}

static activity_id activity_of(struct thread_track *thread, const struct sample *sample)
{
	static const enum thread_state states[] = {
		[SAMPLE_RUNNING] = STATE_RUNNING, [SAMPLE_PREEMPTED] = STATE_QUEUED,
		[SAMPLE_WOKEN] = STATE_QUEUED,	  [SAMPLE_BLOCKED] = STATE_BLOCKED,
		[SAMPLE_FAULT] = STATE_FAULT,	  [SAMPLE_STOPPED] = STATE_STOPPED,
	};
	struct ledger *ledger = thread->process->ledger;
	struct activity activity = { .stack = stack_of(thread, sample),
				     .state = states[sample->timing.state] };

	thread->stack = activity.stack;
	if (activity.state == STATE_BLOCKED && sample->stack == STACK_TAKEN)
		thread->weigher.kin = activity.stack;
	if (sample->stack == STACK_TAKEN && activity.state == STATE_RUNNING) {
		thread->run_stack = activity.stack;
		thread->run_kernel_stack = 0;
		if (sample->kernel_frame_count && ledger->blame)
			thread->run_kernel_stack = blame_kernel_stack(ledger->blame, sample->kernel_frames,
								      sample->kernel_frame_count);
	}
	if (activity.state == STATE_RUNNING && activity.stack == thread->run_stack)
		activity.kernel_stack = thread->run_kernel_stack;

	pthread_mutex_lock(&ledger->profile->lock);
	if (activity.state == STATE_BLOCKED)
		activity.call = profile_add_string(ledger->profile, sample->call);
	activity_id id = profile_add_activity(ledger->profile, &activity);
	show_status(thread, id);
	pthread_mutex_unlock(&ledger->profile->lock);
	return id;
}

static void weigh(struct thread_track *thread)
{
	struct ledger *ledger = thread->process->ledger;
	struct place place = { thread->id, thread->coming ? PLACE_COMING : thread->activity };

	if (!thread->unweighed)
		return;
	thread->unweighed = false;
	if (thread->amends)
		weigher_amend(&thread->weigher, place);
	weigher_add(&thread->weigher, &ledger->scales, &thread->timing, place);
}

static bool improves_on_last(const struct thread_track *thread, const struct sample *sample, bool renamed)
{
	if (sample->timing.same_wait)
		return thread->flawed || (renamed && sample->timing.time_ns - thread->born_ns < INFANCY_NS);
	/* The first sample may only have served to learn what to copy: as if sampling began a tick later. */
	return thread->flawed && thread->timing.time_ns == thread->born_ns && sample->stack == STACK_TAKEN &&
	       sample_state_runnable(thread->timing.state) && sample_state_runnable(sample->timing.state);
}

void ledger_take_sample(const struct event *event)
{
	struct thread_track *thread = event->owner;
	struct ledger *ledger = thread->process->ledger;
	struct profile *profile = ledger->profile;
	const struct sample *sample = &event->sample;

	if (!thread->unweighed)
		array_push(&ledger->unweighed, thread);
	weigh(thread);

	pthread_mutex_lock(&profile->lock);
	if (!thread->id) {
		LIST_INSERT_HEAD(&ledger->threads, thread, link);
		thread->entry.serial = (uint32_t)++profile->summary.threads;
		thread->born_ns = event->time_ns;
	}
	if (!thread->process->names.process_serial)
		thread->process->names.process_serial = (uint32_t)++profile->summary.processes;
	thread->ran = sample->ran;
	bool renamed = identify(thread, profile_add_string(profile, sample->name));
	pthread_mutex_unlock(&profile->lock);

	thread->amends = improves_on_last(thread, sample, renamed);
	ledger->coming += (unsigned)((sample->stack == STACK_COMING) - thread->coming);
	thread->coming = sample->stack == STACK_COMING;
	thread->timing = sample->timing;
	thread->may_rename = false;
	thread->renaming_ns = MAX(sample->timing.same_wait ? thread->renaming_ns : 0, RENAMING_NS);
	thread->activity = activity_of(thread, sample);
	thread->unweighed = true;
	if (thread->blame && !blame_observe(thread->blame, thread->id, thread->activity, event->evidence) &&
	    !thread->flawed && ledger->options->capture != CAPTURE_STOP_ALL)
		ask_for_better(thread, UNWIND_WANTS_MEMORY);
}

/* What a waiter waits on, or who is behind that, has changed since the tick before. */
static void complete_activity(void *owner, activity_id activity)
{
	struct thread_track *thread = owner;
	struct ledger *ledger = thread->process->ledger;

	thread->activity = activity;
	if (!thread->unweighed)
		weigher_move(&thread->weigher, &ledger->scales,
			     ledger->tick_ns - ledger->scales.period_ns / 2,
			     (struct place){ thread->id, activity });
	pthread_mutex_lock(&ledger->profile->lock);
	show_status(thread, activity);
	pthread_mutex_unlock(&ledger->profile->lock);
}

void ledger_take_tick(struct ledger *ledger, const struct event *event)
{
	if (ledger->blame)
		blame_settle(ledger->blame, since_start_us(ledger, MAX(ledger->tick_ns, ledger->start_ns)),
			     clock_now_ns() - ledger->tick_ns, event->evidence, complete_activity);
	array_each(thread, &ledger->unweighed)
		weigh(*thread);
	ledger->unweighed.count = 0;
	ledger->tick_ns = event->time_ns;
}

/* The profile's lock is held. */
static void finish_time(struct thread_track *thread, int64_t end_ns)
{
	struct ledger *ledger = thread->process->ledger;
	int64_t period_us = ledger->scales.period_ns / NS_PER_US;

	if (ledger->options->dump) {
		add_span(thread, &(struct span){ thread->id, thread->activity, 0, period_us, period_us, 1 });
		return;
	}
	weigh(thread);
	weigher_finish(&thread->weigher, &ledger->scales, end_ns, thread);
	show_status(thread, 0);
}

void ledger_take_thread_gone(const struct event *event)
{
	struct thread_track *thread = event->owner;
	struct ledger *ledger = thread->process->ledger;

	for (size_t i = ledger->unweighed.count; thread->unweighed && i-- > 0;)
		if (ledger->unweighed.items[i] == thread)
			array_swap_out(&ledger->unweighed, i);
	if (thread->id) {
		pthread_mutex_lock(&ledger->profile->lock);
		finish_time(thread, event->time_ns);
		pthread_mutex_unlock(&ledger->profile->lock);
		LIST_REMOVE(thread, link);
	}
	ledger->coming -= thread->coming;
	blame_thread_destroy(thread->blame);
	unwind_thread_destroy(thread->unwind);
	weigher_deinit(&thread->weigher);
	free(thread);
}

void ledger_take_process_gone(const struct event *event)
{
	struct process_track *process = event->owner;
	struct ledger *ledger = process->ledger;

	if (process->goroutines) {
		int64_t end_ns =
			ledger->options->dump ? ledger->start_ns + ledger->scales.period_ns : event->time_ns;

		goroutines_advance(process->goroutines, since_start_us(ledger, end_ns), 1);
		ledger->found_go |= goroutines_active(process->goroutines);
		goroutines_destroy(process->goroutines);
	}
	LIST_REMOVE(process, link);
	unwind_process_destroy(process->unwind);
	free(process);
}

void ledger_flush(struct ledger *ledger, int64_t horizon_ns)
{
	struct thread_track *thread;

	pthread_mutex_lock(&ledger->profile->lock);
	LIST_FOREACH(thread, &ledger->threads, link) {
		weigher_flush(&thread->weigher, &ledger->scales, horizon_ns, thread);
		if (thread->may_rename && ledger->tick_ns - thread->timing.time_ns > thread->renaming_ns) {
			thread->renaming_ns *= 3;
			ask_for_better(thread, UNWIND_WANTS_MEMORY);
		}
		/* Its process may have a new title, though it has slept through that. */
		if (thread->entry.cmdline != thread->process->names.cmdline &&
		    identify(thread, thread->entry.name)) {
			weigher_move(&thread->weigher, &ledger->scales, horizon_ns,
				     (struct place){ thread->id, thread->activity });
			show_status(thread, thread->activity);
		}
	}
	pthread_mutex_unlock(&ledger->profile->lock);
}

void ledger_advance_goroutines(struct ledger *ledger, int64_t now_ns, uint32_t ticks)
{
	struct process_track *process;

	LIST_FOREACH(process, &ledger->processes, link)
		goroutines_advance(process->goroutines, since_start_us(ledger, now_ns), ticks);
}
