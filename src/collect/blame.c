/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/blame.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "waits/kernel.h"
#include "waits/wait_graph.h"

/* Past these, labels give way to their kind, or a server's locks and files would never add up. */
enum { MAX_LABELS_PER_STACK = 100, MAX_LABELS = 1 << 16 };

/* Keeps the serials of processes outside the run apart from those of its threads. */
#define OUTSIDER_SERIAL (UINT32_C(1) << 31)

#define KERNEL_NAME "[kernel]"

struct blame {
	struct profile *profile;
	struct blame_probe probe;

	/* The collecting thread's: */
	struct wait_graph *graph;
	struct table sites, labels;
	struct kernel_symbols *kernel_symbols;
	int64_t now_us;
	LIST_HEAD(, blame_thread) threads; /* those that have had a sample */
	blame_change_list changes;
};

struct blame_thread {
	struct waiter waiter; /* first, so that one converts to the other */
	struct blame *blame;
	void *owner;

	LIST_ENTRY(blame_thread) link;
	thread_id id;
	struct activity own; /* without a cause */
	activity_id given;
};

/* A stack at which threads wait. */
struct site {
	stack_id stack;
	unsigned label_count;
	bool judged;
	struct futex_caller caller;
};

struct site_label {
	uint64_t stack, label_hash;
};

static struct blame_thread *thread_of(struct waiter *waiter)
{
	return (struct blame_thread *)waiter;
}

static bool admit_label(struct blame *blame, stack_id stack, const char *label)
{
	struct site_label key = { stack, hash_bytes(label, strlen(label)) };

	if (table_find(&blame->labels, &key))
		return true;

	struct site *site = table_put(&blame->sites, &stack, NULL);

	if (site->label_count == MAX_LABELS_PER_STACK || blame->labels.count == MAX_LABELS)
		return false;
	site->label_count++;
	table_put(&blame->labels, &key, NULL);
	return true;
}

static string_id add_resource(struct blame *blame, stack_id stack, const char *label)
{
	if (!label || admit_label(blame, stack, label))
		return profile_add_string(blame->profile, label);

	const char *kind = label[0] == '/' ? "file" : label;
	AUTO_FREE char *others = xasprintf("%.*s (others)", (int)strcspn(kind, " "), kind);

	return profile_add_string(blame->profile, others);
}

static thread_id add_outsider(struct profile *profile, pid_t pid, const char *name)
{
	uint32_t serial = OUTSIDER_SERIAL | (uint32_t)pid;
	string_id id = profile_add_string(profile, name);

	return profile_add_thread(profile, &(struct thread){ serial, serial, (uint32_t)pid, (uint32_t)pid,
							     .name = id, .process_name = id, .cmdline = id });
}

static void resource_changed(void *context, struct waiter *waiter)
{
	struct blame *blame = context;
	struct activity *own = &thread_of(waiter)->own;
	struct task_stat outsider;
	bool alive = waiter->outsider && task_read_stat(waiter->outsider, 0, &outsider);

	own->resource.label = add_resource(blame, own->stack, waiter->resource);
	own->blocker = alive ? add_outsider(blame->profile, waiter->outsider, outsider.name) : 0;
}

static void chain_changed(void *context, struct waiter *waiter)
{
	struct blame *blame = context;
	struct blame_thread *thread = thread_of(waiter);
	struct waiter *chain[WAIT_GRAPH_MAX_CHAIN];
	size_t count = wait_graph_chain(waiter, chain);
	activity_id complete = 0;

	for (size_t i = count; i-- > 0;) {
		struct activity activity = thread_of(chain[i])->own;

		if (i + 1 < count) {
			activity.blocker = thread_of(chain[i + 1])->id;
			activity.cause = chain[i + 1]->outdated ? 0 : complete;
		}
		complete = profile_add_activity(blame->profile, &activity);
	}
	if (complete != thread->given)
		array_push(&blame->changes, (struct blame_change){ thread->owner, complete });
	thread->given = complete;
}

static void deadlock_found(void *context, struct waiter *const *members, size_t count, int64_t age_ns)
{
	struct blame *blame = context;
	struct profile *profile = blame->profile;

	struct deadlock_member member = {
		.cycle = profile->deadlocks.count ? array_last(&profile->deadlocks)->cycle + 1 : 0,
		.since_us = blame->now_us - age_ns / NS_PER_US,
	};

	for (size_t i = 0; i < count; i++) {
		struct activity activity = thread_of(members[i])->own;

		activity.resource.label = profile_add_string(profile, members[i]->resource);
		member.thread = thread_of(members[i])->id;
		member.activity = profile_add_activity(profile, &activity);
		array_push(&profile->deadlocks, member);
	}
}

struct blame *blame_create(struct profile *profile, bool resources, bool kernel)
{
	struct blame *blame = xmalloc(sizeof(*blame));

	*blame = (struct blame){ .profile = profile, .probe = { resources, kernel } };
	watch_init(&blame->probe.owners);
	blame->graph = wait_graph_create(
		&blame->probe.owners,
		(struct wait_graph_listener){ resource_changed, chain_changed, deadlock_found, blame });
	table_init(&blame->sites, sizeof(stack_id), sizeof(struct site));
	table_init(&blame->labels, sizeof(struct site_label), sizeof(struct site_label));
	return blame;
}

void blame_destroy(struct blame *blame)
{
	if (!blame)
		return;
	kernel_symbols_destroy(blame->kernel_symbols);
	array_deinit(&blame->changes);
	table_deinit(&blame->labels);
	table_deinit(&blame->sites);
	wait_graph_destroy(blame->graph);
	watch_deinit(&blame->probe.owners);
	free(blame);
}

struct blame_thread *blame_thread_create(struct blame *blame, pid_t pid, pid_t tid,
					 struct address_space *process, void *owner)
{
	struct blame_thread *thread = xmalloc(sizeof(*thread));

	*thread = (struct blame_thread){ .blame = blame, .owner = owner };
	wait_graph_init_waiter(&thread->waiter, pid, tid, process);
	return thread;
}

void blame_thread_destroy(struct blame_thread *thread)
{
	if (!thread)
		return;
	wait_graph_remove(thread->blame->graph, &thread->waiter);
	if (thread->id)
		LIST_REMOVE(thread, link);
	free(thread);
}

struct blame_probe *blame_get_probe(struct blame *blame)
{
	return &blame->probe;
}

void *blame_probe_thread(struct blame_thread *thread, const struct snapshot *snapshot)
{
	return blame_probe_wait(&thread->blame->probe, snapshot);
}

void *blame_probe_tick(struct blame *blame)
{
	return blame_probe_owners(&blame->probe);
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
	const char *functions[KERNEL_MAX_FRAMES];

	return add_kernel_stack(profile, functions, kernel_parse_stack(copy, functions));
}

static struct futex_caller judge_stack(const struct profile *profile, stack_id stack)
{
	ARRAY(struct futex_frame) frames = { 0 };

	for (; stack; stack = profile_stack(profile, stack)->caller) {
		const struct frame *frame = profile_frame(profile, profile_stack(profile, stack)->frame);

		array_push(&frames,
			   (struct futex_frame){
				   profile_string(profile, frame->function),
				   profile_string(profile, profile_module(profile, frame->module)->path) });
	}

	struct futex_caller caller = futex_caller_judge(frames.items, frames.count);

	array_deinit(&frames);
	return caller;
}

static struct futex_caller caller_at(struct blame *blame, stack_id stack)
{
	struct site *site = table_put(&blame->sites, &stack, NULL);

	if (!site->judged)
		site->caller = judge_stack(blame->profile, stack);
	site->judged = true;
	return site->caller;
}

bool blame_observe(struct blame_thread *thread, thread_id id, activity_id plain, const void *probe_data)
{
	const struct probe_data *probed = probe_data;
	struct profile *profile = thread->blame->profile;

	if (!thread->blame->probe.resources && !thread->blame->probe.kernel)
		return true;
	if (!thread->id)
		LIST_INSERT_HEAD(&thread->blame->threads, thread, link);
	thread->id = id;
	thread->given = plain;
	thread->own = *profile_activity(profile, plain);

	struct sighting sighting = {
		.thread_name = profile_string(profile, profile_thread(profile, id)->name),
		.process_name = profile_string(profile, profile_thread(profile, id)->process_name),
		.running = thread->own.state == STATE_RUNNING || thread->own.state == STATE_CPU_WAIT,
		.wait = probed && probed->wait_size ? (const void *)probed->bytes : NULL,
	};

	if (probed && probed->bytes[probed->wait_size])
		thread->own.kernel_stack = parse_kernel_stack(profile, probed->bytes + probed->wait_size);
	if (sighting.wait && sighting.wait->kind == WAIT_FUTEX)
		sighting.caller = caller_at(thread->blame, thread->own.stack);
	wait_graph_observe(thread->blame->graph, &thread->waiter, &sighting);
	if (sighting.wait && sighting.wait->premature)
		return false;
	return !thread->blame->probe.kernel || thread->own.state != STATE_BLOCKED || thread->own.kernel_stack;
}

const blame_change_list *blame_settle_tick(struct blame *blame, int64_t tick_us, int64_t lag_ns,
					   const void *probe_data)
{
	blame->now_us = tick_us;
	blame->changes.count = 0;
	wait_graph_settle(blame->graph, probe_data, clock_now_ns(), lag_ns);
	return &blame->changes;
}

void blame_settle(struct blame *blame, int64_t now_us, int64_t lag_ns, const void *probe_data,
		  void (*update)(void *owner, activity_id activity))
{
	blame_settle_tick(blame, now_us, lag_ns, probe_data);
	array_each(change, &blame->changes)
		update(change->owner, change->activity);
}

void blame_begin_period(struct blame *blame)
{
	struct blame_thread *thread;

	table_clear(&blame->sites);
	table_clear(&blame->labels);
	LIST_FOREACH(thread, &blame->threads, link)
		wait_graph_repeat(blame->graph, &thread->waiter);
}

void blame_renumber(struct blame *blame, struct copier *copier)
{
	struct blame_thread *thread;

	LIST_FOREACH(thread, &blame->threads, link) {
		copier_renumber(copier, ENTRY_THREAD, &thread->id);
		copier_renumber(copier, ENTRY_ACTIVITY, &thread->given);
		copier_renumber(copier, ENTRY_STACK, &thread->own.stack);
		copier_renumber(copier, ENTRY_STACK, &thread->own.kernel_stack);
		copier_renumber(copier, ENTRY_STRING, &thread->own.reason);
		copier_renumber(copier, ENTRY_STRING, &thread->own.resource.label);
		copier_renumber(copier, ENTRY_THREAD, &thread->own.blocker);
	}
	blame_begin_period(blame);
}

bool blame_in_haste(const struct blame *blame)
{
	return wait_graph_in_haste(blame->graph);
}

void blame_finish(struct blame *blame)
{
	wait_graph_finish(blame->graph);
}

stack_id blame_kernel_stack(struct blame *blame, const uint64_t *addresses, size_t count)
{
	const char *functions[KERNEL_MAX_FRAMES];
	size_t named = 0;

	if (!blame->kernel_symbols)
		blame->kernel_symbols = kernel_symbols_load();
	for (size_t i = 0; i < count && named < KERNEL_MAX_FRAMES; i++) {
		if (addresses[i] >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		/* A return address may lie just past its function. */
		functions[named] =
			kernel_symbols_find(blame->kernel_symbols, addresses[i] - (named > 0)) ?: KERNEL_NAME;
		named++;
	}

	stack_id stack = add_kernel_stack(blame->profile, functions, named);

	return stack;
}
