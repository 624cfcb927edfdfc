/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/blame.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "collect/blame_caps.h"
#include "collect/external_processes.h"
#include "collect/kernel_frames.h"
#include "waits/blocker_stack.h"
#include "waits/wait_graph.h"

/* However full the caps are, this many waiters in a tick get all of a blocker's stack. */
enum { MIN_FULL_CAUSES = 8 };

struct stack_caller {
	stack_id stack;
	struct futex_caller caller;
};

struct blame {
	struct profile *profile;
	struct blame_probe probe;
	struct wait_graph *graph;
	LIST_HEAD(, blame_thread) threads; /* those that have had a sample */
	struct blame_caps caps;
	struct table callers; /* a cache of struct stack_caller */
	struct external_processes externals;
	struct omissions noted;
	struct kallsyms *kallsyms;
	int64_t tick_us, tick_ns; /* the latest tick, as a time in the run and on the monotonic clock */
	bool finished;
	blame_change_list changes;
};

struct blame_thread {
	struct waiter waiter;
	struct blame *blame;
	void *owner;

	LIST_ENTRY(blame_thread) in_threads;
	thread_id id;
	struct activity own;  /* with no cause, and with no blocker but an external one */
	activity_id complete; /* as last given to the caller */

	/* As a blocker: */
	uint64_t coming_round;	/* the graph's round in which its last sample said STACK_COMING, or 0 */
	stack_id earlier_stack; /* the last stack that came after its own tick, before that sample */
	uint64_t earlier_round; /* in which earlier_stack was asked for */
	unsigned full_causes;	/* waiters that got its stack beyond the caps, at full_causes_us */
	int64_t full_causes_us;
	stack_id common_stack; /* the callers that its shortened stacks share */
};

static void omit(struct blame *blame, enum omission omission)
{
	omissions_add(&wait_graph_budget(blame->graph)->omissions, omission);
}

static void note_omissions(struct blame *blame)
{
	unsigned bits = wait_graph_budget(blame->graph)->omissions.bits & ~blame->noted.bits;

	blame->noted.bits |= bits;
	for (enum omission omission = 0; bits >> omission; omission++)
		if (bits >> omission & 1)
			profile_add_note(blame->profile, omission_note(omission));
}

/* Past the caps a label becomes "KIND (others)", so that a server's many locks and files still add up. */
static struct resource add_resource(struct blame *blame, stack_id stack, const struct waiter *waiter)
{
	const char *label = waiter->label;
	struct resource resource = { .kind = waiter->kind, .sockets = waiter->sockets };

	if (!label)
		return (struct resource){ 0 };
	if (!blame_caps_admit_label(&blame->caps, stack, label)) {
		const char *kind = label[0] == '/' ? resource_kind_name(RESOURCE_FILE) : label;
		AUTO_FREE char *others = xasprintf("%.*s (others)", (int)strcspn(kind, " "), kind);

		omit(blame, OMITTED_LABELS);
		resource.label = profile_add_string(blame->profile, others);
		return resource;
	}
	resource.label = profile_add_string(blame->profile, label);
	if (waiter->pending && blame_caps_admit_label(&blame->caps, stack, waiter->pending))
		resource.pending = profile_add_string(blame->profile, waiter->pending);
	else if (waiter->pending)
		omit(blame, OMITTED_LABELS);
	if (!waiter->identity || blame_caps_admit_identity(&blame->caps, stack, label, waiter->identity))
		resource.identity = waiter->identity;
	else
		omit(blame, OMITTED_LABELS);
	return resource;
}

static enum blocker_link link_of(const struct waiter *waiter)
{
	return waiter->exact ? LINK_EXACT : LINK_INFERRED;
}

static void update_resource(struct blame *blame, struct blame_thread *thread)
{
	thread->own.resource = add_resource(blame, thread->own.stack, &thread->waiter);
	thread->own.blocker = external_processes_add(&blame->externals, thread->waiter.external_pid);
	thread->own.link = thread->own.blocker ? link_of(&thread->waiter) : LINK_UNSTATED;
}

/* A stack is newer than its callers, so its id is higher. */
static stack_id common_callers(const struct profile *profile, stack_id a, stack_id b)
{
	while (a != b) {
		stack_id *deeper = a > b ? &a : &b;

		*deeper = profile_stack(profile, *deeper)->caller;
	}
	return a;
}

static bool take_full_cause(const struct blame *blame, struct blame_thread *blocker)
{
	if (blocker->full_causes_us != blame->tick_us)
		blocker->full_causes = 0;
	blocker->full_causes_us = blame->tick_us;
	return blocker->full_causes++ < MIN_FULL_CAUSES;
}

/* What the thread at the end of a chain does.  Only a runnable thread has countless stacks. */
static struct activity capped_cause(struct blame *blame, const struct blame_thread *waiter,
				    struct blame_thread *blocker, struct activity cause)
{
	if (!blocker->waiter.thread.running ||
	    blame_caps_admit_cause(&blame->caps, waiter->id, cause.stack) || take_full_cause(blame, blocker))
		return cause;
	omit(blame, OMITTED_CAUSE_FRAMES);
	blocker->common_stack =
		common_callers(blame->profile, blocker->common_stack ?: cause.stack, cause.stack);
	return (struct activity){ profile_add_marker(blame->profile, blocker->common_stack, MARKER_OTHER),
				  cause.state };
}

/* Past the cap, one entry stands for all the blockers of a name. */
static thread_id capped_blocker(struct blame *blame, const struct blame_thread *waiter,
				struct blame_thread *blocker)
{
	if (blame_caps_admit_blocker(&blame->caps, waiter->id, blocker->id) ||
	    take_full_cause(blame, blocker))
		return blocker->id;

	const struct thread *entry = profile_thread(blame->profile, blocker->id);

	omit(blame, OMITTED_BLOCKER_IDS);
	return profile_add_thread(blame->profile, &(struct thread){ .name = entry->name,
								    .process_name = entry->process_name,
								    .cmdline = entry->cmdline,
								    .flags = THREAD_MERGED });
}

/*
 * What the blocker does for the waiter, or 0.  A stack that comes after its tick may be from after a lock's
 * release, so it counts only from the next tick on, once the lock has been read again.
 */
static activity_id cause_of(struct blame *blame, const struct blame_thread *head, const struct waiter *waiter,
			    activity_id complete)
{
	struct blame_thread *blocker = waiter->blocker->owner;

	if (blocker_stack_is_cause(waiter))
		return complete;
	if (!blocker->coming_round || !blocker_stack_lock_held_since(waiter, blocker->earlier_round))
		return 0;

	struct activity cause = capped_cause(blame, head, blocker,
					     (struct activity){ blocker->earlier_stack, STATE_RUNNING });

	return profile_add_activity(blame->profile, &cause);
}

/* Builds the thread's complete activity, starting from the far end of its chain of blockers. */
static void update_chain(struct blame *blame, struct blame_thread *thread)
{
	struct waiter *chain[WAIT_GRAPH_MAX_CHAIN];
	size_t count = wait_graph_chain(&thread->waiter, chain);
	struct blame_thread *blocker = NULL;
	activity_id complete = 0;

	if (count == WAIT_GRAPH_MAX_CHAIN && chain[count - 1]->blocker && !chain[count - 1]->cycle)
		omit(blame, OMITTED_CHAIN_END);
	for (size_t i = count; i-- > 0;) {
		struct blame_thread *member = chain[i]->owner;
		struct activity activity =
			i && !blocker ? capped_cause(blame, thread, member, member->own) : member->own;

		if (blocker) {
			activity.blocker = capped_blocker(blame, thread, blocker);
			activity.link = link_of(chain[i]);
			activity.cause = cause_of(blame, thread, chain[i], complete);
		}
		complete = profile_add_activity(blame->profile, &activity);
		blocker = member;
	}
	if (complete != thread->complete)
		array_push(&blame->changes, (struct blame_change){ thread->owner, complete });
	thread->complete = complete;
}

static int64_t run_time_us(const struct blame *blame, int64_t time_ns)
{
	return blame->tick_us - (blame->tick_ns - time_ns) / NS_PER_US;
}

static void add_deadlock(struct blame *blame, struct wait_cycle *cycle)
{
	AUTO_FREE struct deadlock_member *members = xcalloc(cycle->members.count, sizeof(*members));

	for (size_t i = 0; i < cycle->members.count; i++) {
		const struct waiter *waiter = cycle->members.items[i];
		const struct blame_thread *thread = waiter->owner;
		struct activity activity = thread->own;

		/* The caps do not apply: a deadlock always names its locks. */
		activity.resource.label = profile_add_string(blame->profile, waiter->label);
		activity.resource.identity = waiter->identity;
		members[i].thread = thread->id;
		members[i].activity = profile_add_activity(blame->profile, &activity);
		members[i].since_us = run_time_us(blame, cycle->formed_ns);
	}
	cycle->number = profile_add_deadlock(blame->profile, members, cycle->members.count);
}

static void update_deadlocks(struct blame *blame, const struct deadlock_changes *changes)
{
	array_each(cycle, &changes->found)
		add_deadlock(blame, *cycle);
	array_each(cycle, &changes->ended)
		if (!blame->finished)
			profile_end_deadlock(blame->profile, (*cycle)->number,
					     run_time_us(blame, (*cycle)->broken_ns));
}

struct blame *blame_create(struct profile *profile, bool resources, bool kernel)
{
	struct blame *blame = xmalloc(sizeof(*blame));

	*blame = (struct blame){ .profile = profile, .probe = { resources, kernel } };
	owner_poll_init(&blame->probe.owners);
	blame->graph = wait_graph_create(&blame->probe.owners);
	blame_caps_init(&blame->caps);
	external_processes_init(&blame->externals, profile);
	table_init(&blame->callers, sizeof(stack_id), sizeof(struct stack_caller));
	return blame;
}

void blame_destroy(struct blame *blame)
{
	if (!blame)
		return;
	array_deinit(&blame->changes);
	kallsyms_destroy(blame->kallsyms);
	table_deinit(&blame->callers);
	external_processes_deinit(&blame->externals);
	blame_caps_deinit(&blame->caps);
	wait_graph_destroy(blame->graph);
	owner_poll_deinit(&blame->probe.owners);
	free(blame);
}

void blame_prepare_dump(struct blame *blame)
{
	lookup_budget_enlarge(wait_graph_budget(blame->graph));
}

struct blame_probe *blame_get_probe(struct blame *blame)
{
	return &blame->probe;
}

struct blame_thread *blame_thread_create(struct blame *blame, pid_t pid, pid_t tid,
					 struct address_space *space, void *owner)
{
	struct blame_thread *thread = xmalloc(sizeof(*thread));

	*thread = (struct blame_thread){ .blame = blame, .owner = owner };
	wait_graph_init_waiter(&thread->waiter, pid, tid, space, thread);
	return thread;
}

void blame_thread_destroy(struct blame_thread *thread)
{
	if (!thread)
		return;
	update_deadlocks(thread->blame, wait_graph_remove(thread->blame->graph, &thread->waiter));
	wait_graph_deinit_waiter(&thread->waiter);
	if (thread->id)
		LIST_REMOVE(thread, in_threads);
	free(thread);
}

static struct futex_caller classify_stack(const struct profile *profile, stack_id stack)
{
	ARRAY(struct futex_frame) frames = { 0 };

	for (; stack; stack = profile_stack(profile, stack)->caller) {
		const struct frame *frame = profile_frame(profile, profile_stack(profile, stack)->frame);

		array_push(&frames,
			   (struct futex_frame){
				   profile_string(profile, frame->function),
				   profile_string(profile, profile_module(profile, frame->module)->path) });
	}

	struct futex_caller caller = futex_caller_classify(frames.items, frames.count);

	array_deinit(&frames);
	return caller;
}

static struct futex_caller caller_at(struct blame *blame, stack_id stack)
{
	bool added;
	struct stack_caller *cached = table_put(&blame->callers, &stack, &added);

	if (added)
		cached->caller = classify_stack(blame->profile, stack);
	return cached->caller;
}

static enum stack_source source_of(const struct sample *sample)
{
	if (sample->snapshot)
		return sample->snapshot->origin == SNAPSHOT_PERF ? STACK_SOURCE_PERF : STACK_SOURCE_SNAPSHOT;
	if (sample->stack == STACK_SAME)
		return STACK_SOURCE_LAST_SAMPLE;
	if (sample->stack == STACK_LAST_RUN)
		return STACK_SOURCE_LAST_RUN;
	if (sample->stack == STACK_LAST_WAIT || sample->stack == STACK_LAST_QUEUED)
		return STACK_SOURCE_GUESS;
	/* An unseen stack is a marker that says only that the thread is running now. */
	return sample->stack == STACK_UNSEEN ? STACK_SOURCE_SNAPSHOT : STACK_SOURCE_UNKNOWN;
}

static void keep_earlier_stack(struct blame_thread *thread, bool coming)
{
	const struct profile *profile = thread->blame->profile;
	frame_id innermost = profile_stack(profile, thread->own.stack)->frame;

	if (thread->coming_round && !(profile_frame(profile, innermost)->flags & FRAME_MARKER)) {
		thread->earlier_stack = thread->own.stack;
		thread->earlier_round = thread->coming_round;
	}
	thread->coming_round = coming ? wait_graph_round(thread->blame->graph) : 0;
}

void blame_observe_stack(struct blame_thread *thread, const struct sample *sample)
{
	struct wait_sample_stack stack = { .source = source_of(sample),
					   .running =
						   sample->snapshot && sample->timing.state == SAMPLE_RUNNING,
					   .same_wait = sample->timing.same_wait,
					   .time_ns = sample->timing.time_ns,
					   .timeslices = sample->timing.times.timeslices };

	if (sample->snapshot)
		stack.held = owner_poll_held(sample->snapshot);
	keep_earlier_stack(thread, sample->stack == STACK_COMING);
	blocker_stack_observe(&thread->waiter, wait_graph_round(thread->blame->graph), &stack);
}

bool blame_observe(struct blame_thread *thread, thread_id id, activity_id plain, const void *probe_data)
{
	const struct probe_data *data = probe_data;
	struct blame *blame = thread->blame;
	struct profile *profile = blame->profile;

	if (!thread->id)
		LIST_INSERT_HEAD(&blame->threads, thread, in_threads);
	thread->id = id;
	thread->complete = plain;
	thread->own = *profile_activity(profile, plain);

	struct wait_sample sample = {
		.thread_name = profile_string(profile, profile_thread(profile, id)->name),
		.process_name = profile_string(profile, profile_thread(profile, id)->process_name),
		.running = thread->own.state == STATE_RUNNING || thread->own.state == STATE_CPU_WAIT,
		.probed = data && data->wait_size ? (const void *)data->bytes : NULL,
	};

	if (data && data->bytes[data->wait_size])
		thread->own.kernel_stack = kernel_frames_from_text(profile, data->bytes + data->wait_size);
	if (data && data->only_wait_channel)
		omit(blame, OMITTED_KERNEL_STACKS);
	if (sample.probed && sample.probed->kind == PROBED_FUTEX)
		sample.caller = caller_at(blame, thread->own.stack);
	wait_graph_observe(blame->graph, &thread->waiter, &sample);
	if (sample.probed && sample.probed->premature)
		return false;
	return !blame->probe.kernel || thread->own.state != STATE_BLOCKED || thread->own.kernel_stack;
}

const blame_change_list *blame_settle_tick(struct blame *blame, int64_t tick_us, int64_t lag_ns,
					   const void *probe_data)
{
	int64_t now_ns = clock_now_ns();
	const struct wait_graph_changes *changes =
		wait_graph_settle(blame->graph, probe_data, now_ns, lag_ns);

	blame->tick_us = tick_us;
	blame->tick_ns = now_ns - lag_ns;
	blame->changes.count = 0;
	array_each(waiter, &changes->resources)
		update_resource(blame, (*waiter)->owner);
	array_each(waiter, &changes->chains)
		update_chain(blame, (*waiter)->owner);
	update_deadlocks(blame, &changes->deadlocks);
	note_omissions(blame);
	return &blame->changes;
}

void blame_begin_period(struct blame *blame)
{
	struct blame_thread *thread;

	blame_caps_clear(&blame->caps);
	LIST_FOREACH(thread, &blame->threads, in_threads) {
		thread->common_stack = 0;
		if (thread->own.resource.label)
			wait_graph_touch(blame->graph, &thread->waiter);
	}
}

void blame_renumber(struct blame *blame, struct copier *copier)
{
	struct blame_thread *thread;

	LIST_FOREACH(thread, &blame->threads, in_threads) {
		copier_renumber(copier, ENTRY_THREAD, &thread->id);
		copier_renumber(copier, ENTRY_ACTIVITY, &thread->complete);
		copier_renumber(copier, ENTRY_STACK, &thread->own.stack);
		copier_renumber(copier, ENTRY_STACK, &thread->earlier_stack);
		copier_renumber(copier, ENTRY_STACK, &thread->own.kernel_stack);
		copier_renumber(copier, ENTRY_STRING, &thread->own.reason);
		copier_renumber(copier, ENTRY_STRING, &thread->own.resource.label);
		copier_renumber(copier, ENTRY_STRING, &thread->own.resource.pending);
		copier_renumber(copier, ENTRY_THREAD, &thread->own.blocker);
	}
	/* The caches and the caps hold the old ids. */
	external_processes_forget(&blame->externals);
	table_clear(&blame->callers);
	blame_begin_period(blame);
}

bool blame_is_urgent(const struct blame *blame)
{
	return wait_graph_is_urgent(blame->graph);
}

void blame_finish(struct blame *blame)
{
	update_deadlocks(blame, wait_graph_finish(blame->graph));
	note_omissions(blame);
	blame->finished = true;
}

stack_id blame_kernel_stack(struct blame *blame, const uint64_t *addresses, size_t count)
{
	bool unnamed = false;

	if (!blame->kallsyms)
		blame->kallsyms = kallsyms_load();

	stack_id stack =
		kernel_frames_from_addresses(blame->profile, blame->kallsyms, addresses, count, &unnamed);

	if (unnamed)
		omit(blame, OMITTED_KERNEL_NAMES);
	return stack;
}
