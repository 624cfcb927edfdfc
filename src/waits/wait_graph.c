/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/wait_graph.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "waits/blocker_stack.h"
#include "waits/resolver.h"
#include "waits/waiter_index.h"

enum { EXPIRY_CHECKS_PER_TICK = 32 };

struct wait_graph {
	struct wait_graph_changes changes;
	struct owner_poll *owner_poll;
	struct resolver resolver;
	struct table locks, peers; /* see waiter_index.h */
	ARRAY(struct lock_key) changed_locks;
	struct deadlock_detector detector;
	TAILQ_HEAD(, waiter_node) queues[WAITER_QUEUES];
	int64_t layout_misses[RESOURCE_KINDS]; /* waits that did not fit their layout, less those that did */
	int64_t now_ns;
	uint64_t round; /* counts ticks; samples belong to the round that settles them */
};

struct wait_graph *wait_graph_create(struct owner_poll *owner_poll)
{
	struct wait_graph *graph = xcalloc(1, sizeof(*graph));

	graph->owner_poll = owner_poll;
	graph->round = 1;
	graph->detector.changes = &graph->changes.deadlocks;
	graph->detector.omissions = &graph->resolver.budget.omissions;
	resolver_init(&graph->resolver);
	waiter_index_init(&graph->locks);
	waiter_index_init(&graph->peers);
	for (int queue = 0; queue < WAITER_QUEUES; queue++)
		TAILQ_INIT(&graph->queues[queue]);
	return graph;
}

void wait_graph_destroy(struct wait_graph *graph)
{
	deadlock_detector_deinit(&graph->detector);
	array_deinit(&graph->changes.resources);
	array_deinit(&graph->changes.chains);
	array_deinit(&graph->changed_locks);
	table_deinit(&graph->locks);
	table_deinit(&graph->peers);
	resolver_deinit(&graph->resolver);
	free(graph);
}

struct lookup_budget *wait_graph_budget(struct wait_graph *graph)
{
	return &graph->resolver.budget;
}

void wait_graph_init_waiter(struct waiter *waiter, pid_t pid, pid_t tid, struct address_space *space,
			    void *owner)
{
	*waiter = (struct waiter){ { pid, tid, waiter }, owner, .wait = { &waiter->thread, space } };
}

void wait_graph_deinit_waiter(struct waiter *waiter)
{
	free(waiter->wait.probed);
	free(waiter->label);
	free(waiter->pending);
}

static void enqueue(struct wait_graph *graph, enum waiter_queue queue, struct waiter *waiter)
{
	struct waiter_node *node = &waiter->nodes[queue];

	if (!node->waiter)
		TAILQ_INSERT_TAIL(&graph->queues[queue], node, in_queue);
	node->waiter = waiter;
}

static void dequeue(struct wait_graph *graph, enum waiter_queue queue, struct waiter *waiter)
{
	struct waiter_node *node = &waiter->nodes[queue];

	if (node->waiter)
		TAILQ_REMOVE(&graph->queues[queue], node, in_queue);
	node->waiter = NULL;
}

/* NULL if the queue is empty. */
static struct waiter *dequeue_first(struct wait_graph *graph, enum waiter_queue queue)
{
	struct waiter *waiter =
		TAILQ_EMPTY(&graph->queues[queue]) ? NULL : TAILQ_FIRST(&graph->queues[queue])->waiter;

	if (waiter)
		dequeue(graph, queue, waiter);
	return waiter;
}

static void set_blocker(struct wait_graph *graph, struct waiter *waiter, struct registry_thread *thread,
			bool exact)
{
	struct waiter *blocker = thread ? thread->waiter : NULL;
	const struct probed_wait *probed = waiter->wait.probed;
	bool timed = probed && probed->kind == PROBED_FUTEX && probed->futex.timed;

	waiter->outdated = blocker == waiter && waiter_has_polled_owner(waiter) &&
			   probed->futex.owner != waiter->probed_owner;

	bool indefinite = exact && !timed && !waiter->outdated;

	if (blocker == waiter->blocker && exact == waiter->exact && indefinite == waiter->indefinite)
		return;
	deadlock_detector_break(&graph->detector, waiter);
	if (waiter->blocker)
		LIST_REMOVE(waiter, in_blocked_list);
	if (blocker)
		LIST_INSERT_HEAD(&blocker->blocked_by_me, waiter, in_blocked_list);
	waiter->blocker = blocker;
	waiter->exact = exact;
	waiter->indefinite = indefinite;
	enqueue(graph, QUEUE_CHANGED, waiter);
}

/* The lock's waiters are updated when the tick is settled, as the owner may change again until then. */
static void set_lock_owner(struct wait_graph *graph, struct waiter_group *lock, pid_t owner)
{
	if (lock->lock_owner == owner)
		return;
	if (!lock->owner_changed)
		array_push(&graph->changed_locks, lock->key.lock);
	lock->owner_changed = true;
	lock->lock_owner = owner;
}

static void check_layout(struct wait_graph *graph, struct futex *futex, struct futex_caller caller)
{
	bool fits = futex_caller_reconcile(futex, caller);

	if (futex_caller_expects_owner(caller))
		graph->layout_misses[caller.kind] += fits ? -1 : 1;
}

static void adopt_wait(struct wait_graph *graph, struct waiter *waiter, const struct wait_sample *sample)
{
	struct probed_wait *wait = sample->probed ? xmemdup(sample->probed, sample->probed->size) : NULL;

	free(waiter->wait.probed);
	waiter->wait = (struct thread_wait){ &waiter->thread, waiter->wait.space, wait, .fresh = true };
	if (wait && wait->kind == PROBED_FUTEX)
		check_layout(graph, &wait->futex, sample->caller);
	if (!waiter_has_polled_owner(waiter)) {
		waiter_index_leave(waiter);
		return;
	}
	waiter_index_join(&graph->locks, waiter,
			  &(struct lock_key){ (uint64_t)waiter->thread.pid, wait->futex.owner_address });
	waiter->probed_owner = wait->futex.owner;
	set_lock_owner(graph, waiter->group, wait->futex.owner);
}

void wait_graph_observe(struct wait_graph *graph, struct waiter *waiter, const struct wait_sample *sample)
{
	struct registry_thread *thread = &waiter->thread;
	struct waiter *blocked;

	if (!thread->process)
		registry_add(&graph->resolver.registry, thread);
	if (strcmp(thread->name, sample->thread_name) != 0 ||
	    strcmp(thread->process->name, sample->process_name) != 0) {
		snprintf(thread->name, sizeof(thread->name), "%s", sample->thread_name);
		snprintf(thread->process->name, sizeof(thread->process->name), "%s", sample->process_name);
		/* The labels of waits for this thread or process contain the names. */
		LIST_FOREACH(blocked, &waiter->blocked_by_me, in_blocked_list)
			enqueue(graph, QUEUE_STALE, blocked);
	}
	thread->running = sample->running;
	registry_count_sample(thread, sample->running, graph->now_ns);
	adopt_wait(graph, waiter, sample);
	enqueue(graph, QUEUE_STALE, waiter);
	enqueue(graph, QUEUE_CHANGED, waiter);
}

void wait_graph_touch(struct wait_graph *graph, struct waiter *waiter)
{
	waiter->resource_changed = true;
	enqueue(graph, QUEUE_CHANGED, waiter);
}

const struct deadlock_changes *wait_graph_remove(struct wait_graph *graph, struct waiter *waiter)
{
	deadlock_detector_clear_changes(&graph->detector);
	if (!waiter->thread.process)
		return &graph->changes.deadlocks;
	deadlock_detector_remove(&graph->detector, waiter);
	for (struct waiter *blocked; (blocked = LIST_FIRST(&waiter->blocked_by_me));) {
		set_blocker(graph, blocked, NULL, false);
		enqueue(graph, QUEUE_STALE, blocked);
	}
	set_blocker(graph, waiter, NULL, false);
	waiter_index_leave(waiter);
	for (enum waiter_queue queue = 0; queue < WAITER_QUEUES; queue++)
		dequeue(graph, queue, waiter);
	registry_remove(&graph->resolver.registry, &waiter->thread);
	if (!registry_find_process(&graph->resolver.registry, waiter->thread.pid))
		fd_index_forget(&graph->resolver.fds, waiter->thread.pid);
	return &graph->changes.deadlocks;
}

static void take_readings(struct wait_graph *graph, const struct owner_readings *readings)
{
	ARRAY(struct owner_reading) unwanted = { 0 };

	for (size_t i = 0; i < readings->count; i++) {
		struct waiter_group *lock = waiter_index_find(&graph->locks, &readings->items[i].key);

		if (lock)
			set_lock_owner(graph, lock, readings->items[i].owner);
		else
			array_push(&unwanted, readings->items[i]);
	}
	owner_poll_drop(graph->owner_poll, unwanted.items, unwanted.count);
	array_deinit(&unwanted);
}

/* A lock may have thousands of waiters, so a wait is resolved again only if its label can change. */
static void follow_owner(struct wait_graph *graph, struct waiter *waiter)
{
	struct futex *futex = &waiter->wait.probed->futex;

	futex->owner = waiter->group->lock_owner;

	struct registry_thread *owner = resolver_owner(&graph->resolver, &waiter->wait);

	if (futex->owner && (!owner || futex->proof == FUTEX_PROOF_UNOWNED))
		enqueue(graph, QUEUE_STALE, waiter);
	if (futex->owner && futex->proof == FUTEX_PROOF_UNOWNED)
		futex->proof = FUTEX_PROOF_LAYOUT;
	set_blocker(graph, waiter, owner, true);
}

static void apply_new_owners(struct wait_graph *graph)
{
	struct waiter *waiter;

	array_each(key, &graph->changed_locks) {
		struct waiter_group *lock = waiter_index_find(&graph->locks, key);

		if (!lock)
			continue;
		lock->owner_changed = false;
		if (lock->lock_owner != lock->settled_owner)
			lock->release_round = graph->round;
		lock->settled_owner = lock->lock_owner;
		LIST_FOREACH(waiter, &lock->waiters, in_group)
			follow_owner(graph, waiter);
	}
	graph->changed_locks.count = 0;
}

static void set_resource(struct wait_graph *graph, struct waiter *waiter,
			 const struct resolved_wait *resolved)
{
	if (!waiter->wait.fresh && waiter->external_pid == resolved->external_pid &&
	    waiter->identity == resolved->identity && strcmp(waiter->label ?: "", resolved->label) == 0 &&
	    waiter->kind == resolved->kind && waiter->sockets == resolved->sockets &&
	    strcmp(waiter->pending ?: "", resolved->pending) == 0)
		return;
	free(waiter->label);
	waiter->label = resolved->label[0] ? xstrdup(resolved->label) : NULL;
	free(waiter->pending);
	waiter->pending = resolved->pending[0] ? xstrdup(resolved->pending) : NULL;
	waiter->sockets = resolved->sockets;
	waiter->kind = resolved->kind;
	waiter->identity = resolved->identity;
	waiter->external_pid = resolved->external_pid;
	wait_graph_touch(graph, waiter);
}

static void set_cause_times(struct wait_graph *graph, struct waiter *waiter, struct time_range times)
{
	bool knew = waiter->blocker && blocker_stack_is_cause(waiter);

	waiter->cause_times = times;
	if (waiter->blocker && blocker_stack_is_cause(waiter) != knew)
		enqueue(graph, QUEUE_CHANGED, waiter);
}

/* A result is likeliest to change while the wait is young, so it is kept no longer than the wait's age. */
static void set_expiry(struct wait_graph *graph, struct waiter *waiter, int64_t valid_ns)
{
	waiter->expiry_ns = graph->now_ns + MIN(graph->now_ns - waiter->wait.since_ns, valid_ns);

	enum waiter_queue queue = waiter->kind == RESOURCE_FILE_LOCK ? QUEUE_POLLED : QUEUE_EXPIRING;

	dequeue(graph, queue == QUEUE_POLLED ? QUEUE_EXPIRING : QUEUE_POLLED, waiter);
	if (valid_ns)
		enqueue(graph, queue, waiter);
	else
		dequeue(graph, queue, waiter);
}

/* An endpoint's new waiter may be the blocker of those who wait at the other end. */
static void requeue_peers(struct wait_graph *graph)
{
	struct far_ends *ends = &graph->resolver.fd_waits.ends;
	struct waiter *waiter;

	array_each(endpoint, &ends->with_new_waiter) {
		const struct waiter_group *group = waiter_index_find(&graph->peers, endpoint);

		if (group)
			LIST_FOREACH(waiter, &group->waiters, in_group)
				enqueue(graph, QUEUE_STALE, waiter);
	}
	ends->with_new_waiter.count = 0;
}

static void resolve(struct wait_graph *graph, struct waiter *waiter)
{
	struct resolved_wait resolved;

	if (waiter->wait.fresh)
		waiter->wait.since_ns = graph->now_ns;
	resolver_resolve(&graph->resolver, &waiter->wait, &resolved);
	waiter->thread.role = resolved.role;
	set_resource(graph, waiter, &resolved);
	set_blocker(graph, waiter, resolved.blocker, resolved.exact);
	set_cause_times(graph, waiter, resolved.cause_times);
	set_expiry(graph, waiter, resolved.valid_ns);
	if (resolved.peer.inode)
		waiter_index_join(&graph->peers, waiter, &resolved.peer);
	waiter->wait.fresh = false;
	requeue_peers(graph);
}

/* False if it did not get through the whole queue. */
static bool requeue_expired(struct wait_graph *graph, enum waiter_queue queue)
{
	const struct waiter *first = NULL;

	for (int left = EXPIRY_CHECKS_PER_TICK; left > 0; left--) {
		struct waiter *waiter = dequeue_first(graph, queue);

		if (!waiter)
			return true;
		enqueue(graph, queue, waiter);
		if (waiter == first)
			return true;
		first = first ?: waiter;
		if (graph->now_ns >= waiter->expiry_ns)
			enqueue(graph, QUEUE_STALE, waiter);
	}
	return false;
}

/* Lists a changed waiter, and the waiters whose chains reach it within `depth` more steps. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a chain */
static void list_chains(struct wait_graph *graph, struct waiter *waiter, unsigned depth)
{
	struct waiter *blocked;

	if (waiter->listed_round != graph->round)
		array_push(&graph->changes.chains, waiter);
	else if (waiter->listed_depth >= depth)
		return;
	waiter->listed_round = graph->round;
	waiter->listed_depth = depth;
	if (depth)
		LIST_FOREACH(blocked, &waiter->blocked_by_me, in_blocked_list)
			list_chains(graph, blocked, depth - 1);
}

const struct wait_graph_changes *wait_graph_settle(struct wait_graph *graph,
						   const struct owner_readings *readings, int64_t now_ns,
						   int64_t lag_ns)
{
	struct waiter *waiter;

	graph->now_ns = now_ns;
	graph->changes.resources.count = graph->changes.chains.count = 0;
	deadlock_detector_clear_changes(&graph->detector);
	resolver_advance(&graph->resolver, now_ns, lag_ns);
	graph->detector.tick_ns = now_ns - lag_ns;
	if (readings)
		take_readings(graph, readings);
	apply_new_owners(graph);
	requeue_expired(graph, QUEUE_EXPIRING);
	if (!requeue_expired(graph, QUEUE_POLLED) || (readings && readings->partial))
		omissions_add(&graph->resolver.budget.omissions, OMITTED_OWNER_READINGS);
	while ((waiter = dequeue_first(graph, QUEUE_STALE)))
		resolve(graph, waiter);
	while ((waiter = dequeue_first(graph, QUEUE_CHANGED))) {
		if (waiter->resource_changed)
			array_push(&graph->changes.resources, waiter);
		waiter->resource_changed = false;
		deadlock_detector_search(&graph->detector, waiter, now_ns);
		list_chains(graph, waiter, WAIT_GRAPH_MAX_CHAIN - 1);
	}
	deadlock_detector_review(&graph->detector, now_ns, false);
	graph->round++;
	return &graph->changes;
}

bool wait_graph_is_urgent(const struct wait_graph *graph)
{
	return graph->now_ns < graph->resolver.budget.urgent_until_ns;
}

const struct deadlock_changes *wait_graph_finish(struct wait_graph *graph)
{
	deadlock_detector_clear_changes(&graph->detector);
	deadlock_detector_review(&graph->detector, graph->now_ns, true);
	/* A lock that changes while it is read may not fit either, but only now and then. */
	for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
		if (graph->layout_misses[kind] > 0)
			omissions_add(&graph->resolver.budget.omissions, OMITTED_LIBC_LAYOUT);
	return &graph->changes.deadlocks;
}

uint64_t wait_graph_round(const struct wait_graph *graph)
{
	return graph->round;
}

size_t wait_graph_chain(struct waiter *waiter, struct waiter *chain[WAIT_GRAPH_MAX_CHAIN])
{
	size_t count = 0;

	for (; waiter && count < WAIT_GRAPH_MAX_CHAIN; waiter = waiter->blocker) {
		for (size_t i = 0; i < count; i++)
			if (chain[i] == waiter)
				return count;
		chain[count++] = waiter;
	}
	return count;
}
