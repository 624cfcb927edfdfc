/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/wait_graph.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "waits/topics.h"

enum { REVISITS_PER_TICK = 32 };

struct wait_graph {
	struct wait_graph_listener listener;
	struct watch *watch;
	struct roster roster;
	struct resolver resolver;
	struct table topics;
	ARRAY(struct topic_key) changed_locks;
	struct cycles cycles;
	TAILQ_HEAD(, waiter_place) queues[WAITER_QUEUES];
	int64_t now_ns;
	uint64_t round;
};

struct wait_graph *wait_graph_create(struct watch *watch, struct wait_graph_listener listener)
{
	struct wait_graph *graph = xcalloc(1, sizeof(*graph));

	graph->listener = listener;
	graph->watch = watch;
	graph->cycles = (struct cycles){ .tell = listener.deadlock_found, .context = listener.context };
	roster_init(&graph->roster);
	resolver_init(&graph->resolver, &graph->roster);
	topics_init(&graph->topics);
	for (int queue = 0; queue < WAITER_QUEUES; queue++)
		TAILQ_INIT(&graph->queues[queue]);
	return graph;
}

void wait_graph_destroy(struct wait_graph *graph)
{
	if (!graph)
		return;
	cycles_deinit(&graph->cycles);
	array_deinit(&graph->changed_locks);
	table_deinit(&graph->topics);
	resolver_deinit(&graph->resolver);
	roster_deinit(&graph->roster);
	free(graph);
}

void wait_graph_init_waiter(struct waiter *waiter, pid_t pid, pid_t tid, struct address_space *symbols)
{
	*waiter = (struct waiter){ .thread = { .pid = pid, .tid = tid },
				   .question = { .thread = &waiter->thread, .symbols = symbols } };
}

static void enqueue(struct wait_graph *graph, enum waiter_queue queue, struct waiter *waiter)
{
	struct waiter_place *place = &waiter->places[queue];

	if (!place->waiter)
		TAILQ_INSERT_TAIL(&graph->queues[queue], place, link);
	place->waiter = waiter;
}

static void dequeue(struct wait_graph *graph, enum waiter_queue queue, struct waiter *waiter)
{
	struct waiter_place *place = &waiter->places[queue];

	if (place->waiter)
		TAILQ_REMOVE(&graph->queues[queue], place, link);
	place->waiter = NULL;
}

/* Takes the first, if there is one. */
static struct waiter *take(struct wait_graph *graph, enum waiter_queue queue)
{
	struct waiter *waiter =
		TAILQ_EMPTY(&graph->queues[queue]) ? NULL : TAILQ_FIRST(&graph->queues[queue])->waiter;

	if (waiter)
		dequeue(graph, queue, waiter);
	return waiter;
}

static bool is_watched(const struct wait *wait)
{
	return wait && wait->kind == WAIT_FUTEX && watch_wants(&wait->futex);
}

static void set_link(struct wait_graph *graph, struct waiter *waiter, struct roster_thread *thread, bool firm)
{
	struct waiter *behind = (struct waiter *)thread;
	const struct wait *wait = waiter->question.wait;

	waiter->outdated = behind == waiter && is_watched(wait) && wait->futex.owner != waiter->probed_owner;
	firm &= !waiter->outdated;
	if (behind == waiter->behind && firm == waiter->firm)
		return;
	cycles_break(&graph->cycles, waiter);
	if (waiter->behind)
		LIST_REMOVE(waiter, among_followers);
	if (behind)
		LIST_INSERT_HEAD(&behind->followers, waiter, among_followers);
	waiter->behind = behind;
	waiter->firm = firm;
	enqueue(graph, QUEUE_CHANGED, waiter);
}

/* The waiters hear of it when the tick is settled, as the owner may change again before then. */
static void set_lock_owner(struct wait_graph *graph, struct topic *lock, pid_t owner)
{
	if (lock->lock_owner == owner)
		return;
	if (!lock->changed_hands)
		array_push(&graph->changed_locks, lock->key);
	lock->changed_hands = true;
	lock->lock_owner = owner;
}

static void adopt_wait(struct wait_graph *graph, struct waiter *waiter, const struct sighting *sighting)
{
	struct wait *wait = sighting->wait ? xmemdup(sighting->wait, sighting->wait->size) : NULL;

	free(waiter->question.wait);
	waiter->question = (struct question){ &waiter->thread, waiter->question.symbols, .wait = wait };
	if (wait && wait->kind == WAIT_FUTEX)
		futex_caller_reconcile(&wait->futex, sighting->caller);
	if (!is_watched(wait)) {
		topics_leave(&graph->topics, waiter);
		return;
	}
	topics_join(
		&graph->topics, waiter,
		topics_lock((struct watch_key){ (uint64_t)waiter->thread.pid, wait->futex.owner_address }));
	waiter->probed_owner = wait->futex.owner;
	set_lock_owner(graph, waiter->topic, wait->futex.owner);
}

void wait_graph_observe(struct wait_graph *graph, struct waiter *waiter, const struct sighting *sighting)
{
	struct roster_thread *thread = &waiter->thread;
	struct waiter *follower;

	if (!thread->process)
		roster_join(&graph->roster, thread);
	if (strcmp(thread->name, sighting->thread_name) != 0 ||
	    strcmp(thread->process->name, sighting->process_name) != 0) {
		snprintf(thread->name, sizeof(thread->name), "%s", sighting->thread_name);
		snprintf(thread->process->name, sizeof(thread->process->name), "%s", sighting->process_name);
		LIST_FOREACH(follower, &waiter->followers, among_followers)
			enqueue(graph, QUEUE_STALE, follower);
	}
	roster_count_sample(thread, sighting->running, graph->now_ns);
	adopt_wait(graph, waiter, sighting);
	waiter->fresh = true;
	enqueue(graph, QUEUE_STALE, waiter);
	enqueue(graph, QUEUE_CHANGED, waiter);
}

void wait_graph_repeat(struct wait_graph *graph, struct waiter *waiter)
{
	if (!waiter->resource)
		return;
	waiter->repeat = true;
	enqueue(graph, QUEUE_STALE, waiter);
}

void wait_graph_remove(struct wait_graph *graph, struct waiter *waiter)
{
	if (!waiter->thread.process)
		return;
	cycles_end_member(&graph->cycles, waiter);
	for (struct waiter *follower; (follower = LIST_FIRST(&waiter->followers));) {
		set_link(graph, follower, NULL, false);
		enqueue(graph, QUEUE_STALE, follower);
	}
	set_link(graph, waiter, NULL, false);
	topics_leave(&graph->topics, waiter);
	for (enum waiter_queue queue = 0; queue < WAITER_QUEUES; queue++)
		dequeue(graph, queue, waiter);
	roster_leave(&graph->roster, &waiter->thread);
	if (!roster_process(&graph->roster, waiter->thread.pid))
		holders_forget(&graph->resolver.holders, waiter->thread.pid);
	free(waiter->question.wait);
	free(waiter->resource);
}

static void take_readings(struct wait_graph *graph, const struct watch_readings *readings)
{
	struct watch_readings unwanted = { 0 };

	for (size_t i = 0; i < readings->count; i++) {
		struct topic *lock = topics_find(&graph->topics, topics_lock(readings->items[i].key));

		if (lock)
			set_lock_owner(graph, lock, readings->items[i].owner);
		else
			unwanted.items[unwanted.count++] = readings->items[i];
	}
	watch_drop(graph->watch, &unwanted);
}

/* A lock may have thousands of waiters, so the label is made again only if it can differ. */
static void follow_owner(struct wait_graph *graph, struct waiter *waiter)
{
	struct futex *futex = &waiter->question.wait->futex;

	futex->owner = waiter->topic->lock_owner;

	struct roster_thread *owner = resolver_owner(&graph->resolver, &waiter->question);

	if (futex->owner && (!owner || futex->proof == FUTEX_PROOF_VACANT))
		enqueue(graph, QUEUE_STALE, waiter);
	if (futex->owner && futex->proof == FUTEX_PROOF_VACANT)
		futex->proof = FUTEX_PROOF_LAYOUT;
	set_link(graph, waiter, owner, !futex->timed);
}

static void spread_owners(struct wait_graph *graph)
{
	struct waiter *waiter;

	array_each(key, &graph->changed_locks) {
		struct topic *lock = topics_find(&graph->topics, *key);

		if (!lock)
			continue;
		lock->changed_hands = false;
		LIST_FOREACH(waiter, &lock->waiters, in_topic)
			follow_owner(graph, waiter);
	}
	graph->changed_locks.count = 0;
}

static void set_resource(struct wait_graph *graph, struct waiter *waiter, const struct finding *finding)
{
	if (!waiter->fresh && !waiter->repeat && waiter->outsider == finding->outsider &&
	    strcmp(waiter->resource ?: "", finding->label) == 0)
		return;
	free(waiter->resource);
	waiter->resource = finding->label[0] ? xstrdup(finding->label) : NULL;
	waiter->outsider = finding->outsider;
	graph->listener.resource_changed(graph->listener.context, waiter);
	enqueue(graph, QUEUE_CHANGED, waiter);
}

/* An answer is likeliest to change while the wait is young. */
static void plan_revisit(struct wait_graph *graph, struct waiter *waiter, int64_t life_ns)
{
	waiter->revisit_ns = graph->now_ns + MIN(graph->now_ns - waiter->question.since_ns, life_ns);
	if (life_ns)
		enqueue(graph, QUEUE_ROTATION, waiter);
	else
		dequeue(graph, QUEUE_ROTATION, waiter);
}

static void spread_new_waiters(struct wait_graph *graph)
{
	struct channels *channels = &graph->resolver.channels;
	struct waiter *waiter;

	array_each(end, &channels->taken_over) {
		const struct topic *topic = topics_find(&graph->topics, topics_end(*end));

		if (topic)
			LIST_FOREACH(waiter, &topic->waiters, in_topic)
				enqueue(graph, QUEUE_STALE, waiter);
	}
	channels->taken_over.count = 0;
}

static void resolve(struct wait_graph *graph, struct waiter *waiter)
{
	struct finding finding;

	if (waiter->fresh)
		waiter->question.since_ns = graph->now_ns;
	resolver_answer(&graph->resolver, &waiter->question, waiter->fresh, &finding);
	waiter->thread.post = finding.post;
	set_resource(graph, waiter, &finding);
	set_link(graph, waiter, finding.behind, finding.firm);
	plan_revisit(graph, waiter, finding.life_ns);
	if (finding.far_end.inode)
		topics_join(&graph->topics, waiter, topics_end(finding.far_end));
	waiter->fresh = waiter->repeat = false;
	spread_new_waiters(graph);
}

static void rotate(struct wait_graph *graph)
{
	const struct waiter *first = NULL;

	for (int left = REVISITS_PER_TICK; left > 0; left--) {
		struct waiter *waiter = take(graph, QUEUE_ROTATION);

		if (!waiter)
			return;
		enqueue(graph, QUEUE_ROTATION, waiter);
		if (waiter == first)
			return;
		first = first ?: waiter;
		if (graph->now_ns >= waiter->revisit_ns)
			enqueue(graph, QUEUE_STALE, waiter);
	}
}

/* Tells of a waiter, and of those whose chains reach it within `depth` more links. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a chain */
static void tell_chains(struct wait_graph *graph, struct waiter *waiter, unsigned depth)
{
	struct waiter *follower;

	if (waiter->told_round != graph->round)
		graph->listener.chain_changed(graph->listener.context, waiter);
	else if (waiter->told_depth >= depth)
		return;
	waiter->told_round = graph->round;
	waiter->told_depth = depth;
	if (depth)
		LIST_FOREACH(follower, &waiter->followers, among_followers)
			tell_chains(graph, follower, depth - 1);
}

void wait_graph_settle(struct wait_graph *graph, const struct watch_readings *readings, int64_t now_ns,
		       int64_t lag_ns)
{
	struct waiter *waiter;

	graph->now_ns = now_ns;
	graph->round++;
	pace_refill(&graph->resolver.budget, now_ns);
	graph->resolver.budget.lag_ns = lag_ns;
	graph->cycles.tick_ns = now_ns - lag_ns;
	if (readings)
		take_readings(graph, readings);
	spread_owners(graph);
	rotate(graph);
	while ((waiter = take(graph, QUEUE_STALE)))
		resolve(graph, waiter);
	while ((waiter = take(graph, QUEUE_CHANGED))) {
		cycles_search(&graph->cycles, waiter, now_ns);
		tell_chains(graph, waiter, WAIT_GRAPH_MAX_CHAIN - 1);
	}
	cycles_review(&graph->cycles, now_ns, false);
}

bool wait_graph_in_haste(const struct wait_graph *graph)
{
	return graph->now_ns < graph->resolver.budget.haste_until_ns;
}

void wait_graph_finish(struct wait_graph *graph)
{
	cycles_review(&graph->cycles, graph->now_ns, true);
}

size_t wait_graph_chain(struct waiter *waiter, struct waiter *chain[WAIT_GRAPH_MAX_CHAIN])
{
	size_t count = 0;

	for (; waiter && count < WAIT_GRAPH_MAX_CHAIN; waiter = waiter->behind) {
		for (size_t i = 0; i < count; i++)
			if (chain[i] == waiter)
				return count;
		chain[count++] = waiter;
	}
	return count;
}
