/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/blame.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "symbols/kallsyms.h"
#include "waits/probe/kernel_stack.h"
#include "waits/wait_graph.h"

/*
 * The caps on distinct labels in one period.  Past them a label becomes "KIND (others)", so that a
 * server's many locks and files still add up.  Identities have caps of the same size, and then become 0.
 */
enum { CAP_PER_STACK = 100, MAX_ADMITTED_ENTRIES = 1 << 17 };

#define KERNEL_NAME "[kernel]"

/* A label's hash or an identity that was admitted at a stack.  The entry with value 0 counts the others. */
struct admitted_value {
	uint64_t stack, value; /* the key */
	unsigned count;
};

struct stack_caller {
	stack_id stack;
	struct futex_caller caller;
};

struct blame {
	struct profile *profile;
	struct blame_probe probe;
	struct wait_graph *graph;
	LIST_HEAD(, blame_thread) threads; /* those that have had a sample */
	struct table labels, identities;   /* of struct admitted_value */
	struct table callers;		   /* a cache of struct stack_caller */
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
	activity_id complete; /* as the caller last heard of it */
};

/* False if the value is new at this stack and there is no room for it. */
static bool admit(struct table *table, stack_id stack, uint64_t value)
{
	if (table_find(table, &(struct admitted_value){ stack, value }))
		return true;
	if (table->count >= MAX_ADMITTED_ENTRIES)
		return false;

	struct admitted_value *counter = table_put(table, &(struct admitted_value){ stack }, NULL);

	if (counter->count == CAP_PER_STACK)
		return false;
	counter->count++;
	table_put(table, &(struct admitted_value){ stack, value }, NULL);
	return true;
}

static struct resource add_resource(struct blame *blame, stack_id stack, const struct waiter *waiter)
{
	const char *label = waiter->label;

	if (!label)
		return (struct resource){ 0 };
	if (admit(&blame->labels, stack, hash_bytes(label, strlen(label)))) {
		bool identified = waiter->identity && admit(&blame->identities, stack, waiter->identity);

		return (struct resource){ profile_add_string(blame->profile, label), waiter->kind,
					  identified ? waiter->identity : 0 };
	}

	const char *kind = label[0] == '/' ? resource_kind_name(RESOURCE_FILE) : label;
	AUTO_FREE char *others = xasprintf("%.*s (others)", (int)strcspn(kind, " "), kind);

	return (struct resource){ profile_add_string(blame->profile, others), waiter->kind };
}

/* Adds a thread entry that represents a whole process outside the run.  0 if the process has gone. */
static thread_id add_external_process(struct profile *profile, pid_t pid)
{
	uint32_t serial = profile_external_serial((uint32_t)pid);
	struct task_stat stat;

	if (!pid || !task_read_stat(pid, 0, &stat))
		return 0;

	string_id name = profile_add_string(profile, stat.name);

	return profile_add_thread(profile,
				  &(struct thread){ serial, serial, (uint32_t)pid, (uint32_t)pid,
						    .name = name, .process_name = name, .cmdline = name });
}

static enum blocker_link link_of(const struct waiter *waiter)
{
	return waiter->exact ? LINK_EXACT : LINK_INFERRED;
}

static void update_resource(struct blame *blame, struct blame_thread *thread)
{
	thread->own.resource = add_resource(blame, thread->own.stack, &thread->waiter);
	thread->own.blocker = add_external_process(blame->profile, thread->waiter.external_pid);
	thread->own.link = thread->own.blocker ? link_of(&thread->waiter) : LINK_UNSTATED;
}

/* Builds the thread's complete activity, starting from the far end of its chain of blockers. */
static void update_chain(struct blame *blame, struct blame_thread *thread)
{
	struct waiter *chain[WAIT_GRAPH_MAX_CHAIN];
	const struct blame_thread *blocker = NULL;
	activity_id complete = 0;

	for (size_t i = wait_graph_chain(&thread->waiter, chain); i-- > 0;) {
		const struct blame_thread *member = chain[i]->owner;
		struct activity activity = member->own;

		if (blocker) {
			activity.blocker = blocker->id;
			activity.link = link_of(chain[i]);
			activity.cause = wait_graph_knows_cause(chain[i]) ? complete : 0;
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
	table_init(&blame->labels, offsetof(struct admitted_value, count), sizeof(struct admitted_value));
	table_init(&blame->identities, offsetof(struct admitted_value, count), sizeof(struct admitted_value));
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
	table_deinit(&blame->identities);
	table_deinit(&blame->labels);
	wait_graph_destroy(blame->graph);
	owner_poll_deinit(&blame->probe.owners);
	free(blame);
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

static stack_id add_kernel_stack(struct profile *profile, const char *const *functions, size_t count)
{
	struct module kernel = { .path = profile_add_string(profile, KERNEL_NAME) };
	module_id module = profile_add_module(profile, &kernel);
	stack_id stack = 0;

	while (count-- > 0) {
		struct frame frame = { .function = profile_add_string(profile, functions[count]),
				       .module = module,
				       .flags = FRAME_KERNEL };

		stack = profile_add_stack(profile, stack, profile_add_frame(profile, &frame));
	}
	return stack;
}

static stack_id parse_kernel_stack(struct profile *profile, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	const char *functions[KERNEL_STACK_MAX_FRAMES];

	return add_kernel_stack(profile, functions, kernel_stack_parse(copy, functions));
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
	if (sample->stack == STACK_SAME)
		return STACK_SOURCE_LAST_SAMPLE;
	if (sample->stack == STACK_LAST_RUN)
		return STACK_SOURCE_LAST_RUN;
	return sample->snapshot && sample->snapshot->origin == SNAPSHOT_PERF ? STACK_SOURCE_PERF :
									       STACK_SOURCE_SNAPSHOT;
}

void blame_observe_stack(struct blame_thread *thread, const struct sample *sample)
{
	struct wait_sample_stack stack = { .source = source_of(sample),
					   .running =
						   sample->snapshot && sample->timing.state == SAMPLE_RUNNING,
					   .same_wait = sample->timing.same_wait };

	if (sample->snapshot)
		stack.held = owner_poll_held(sample->snapshot);
	wait_graph_observe_stack(thread->blame->graph, &thread->waiter, &stack);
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
		thread->own.kernel_stack = parse_kernel_stack(profile, data->bytes + data->wait_size);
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
	return &blame->changes;
}

void blame_begin_period(struct blame *blame)
{
	struct blame_thread *thread;

	table_clear(&blame->labels);
	table_clear(&blame->identities);
	LIST_FOREACH(thread, &blame->threads, in_threads)
		if (thread->own.resource.label)
			wait_graph_touch(blame->graph, &thread->waiter);
}

void blame_renumber(struct blame *blame, struct copier *copier)
{
	struct blame_thread *thread;

	LIST_FOREACH(thread, &blame->threads, in_threads) {
		copier_renumber(copier, ENTRY_THREAD, &thread->id);
		copier_renumber(copier, ENTRY_ACTIVITY, &thread->complete);
		copier_renumber(copier, ENTRY_STACK, &thread->own.stack);
		copier_renumber(copier, ENTRY_STACK, &thread->own.kernel_stack);
		copier_renumber(copier, ENTRY_STRING, &thread->own.reason);
		copier_renumber(copier, ENTRY_STRING, &thread->own.resource.label);
		copier_renumber(copier, ENTRY_THREAD, &thread->own.blocker);
	}
	/* The cache and the caps are keyed by the old stack ids. */
	table_clear(&blame->callers);
	blame_begin_period(blame);
}

bool blame_in_haste(const struct blame *blame)
{
	return wait_graph_in_haste(blame->graph);
}

void blame_finish(struct blame *blame)
{
	update_deadlocks(blame, wait_graph_finish(blame->graph));
	blame->finished = true;
}

stack_id blame_kernel_stack(struct blame *blame, const uint64_t *addresses, size_t count)
{
	const char *functions[KERNEL_STACK_MAX_FRAMES];
	size_t named = 0;

	if (!blame->kallsyms)
		blame->kallsyms = kallsyms_load();
	for (size_t i = 0; i < count && named < KERNEL_STACK_MAX_FRAMES; i++) {
		if (addresses[i] >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		/* A return address may lie just past its function. */
		functions[named] = kallsyms_find(blame->kallsyms, addresses[i] - (named > 0)) ?: KERNEL_NAME;
		named++;
	}
	return add_kernel_stack(blame->profile, functions, named);
}
