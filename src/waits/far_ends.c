/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/far_ends.h"

#include "waits/waiter.h"

enum { MAX_ENDPOINTS = 1 << 17, MAX_CHAINED_THREADS = 4 };

struct known_endpoint {
	struct endpoint endpoint;
	int64_t since_ns; /* when it was first seen */
	pid_t last_waiter;
	bool connection;
	uint64_t acceptor; /* the listener that a socket came from, or 0 */
};

void far_ends_init(struct far_ends *ends, struct fd_index *fds)
{
	*ends = (struct far_ends){ .fds = fds };
	table_init(&ends->endpoints, sizeof(struct endpoint), sizeof(struct known_endpoint));
}

void far_ends_deinit(struct far_ends *ends)
{
	array_deinit(&ends->with_new_waiter);
	table_deinit(&ends->endpoints);
}

static int64_t now_ns(const struct far_ends *ends)
{
	return ends->fds->budget->now_ns;
}

static struct known_endpoint *get_endpoint(struct far_ends *ends, struct endpoint endpoint)
{
	bool added;

	if (ends->endpoints.count > MAX_ENDPOINTS) {
		omissions_add(&ends->fds->budget->omissions, OMITTED_LAST_WAITERS);
		table_clear(&ends->endpoints);
	}

	struct known_endpoint *known = table_put(&ends->endpoints, &endpoint, &added);

	if (added)
		known->since_ns = now_ns(ends);
	return known;
}

int64_t far_ends_first_seen_ns(struct far_ends *ends, struct endpoint endpoint)
{
	return get_endpoint(ends, endpoint)->since_ns;
}

void far_ends_add_connection(struct far_ends *ends, struct endpoint far, uint64_t acceptor)
{
	struct known_endpoint *known = get_endpoint(ends, far);

	known->connection = true;
	known->acceptor = acceptor ?: known->acceptor;
}

/*
 * Whether `a` is the likelier blocker.  Another process beats the waiter's own, and a thread that neither
 * accepts nor reaps one that does.  Then the busier wins, and then the younger process, since a child
 * inherits ends that its parent no longer uses.
 */
static bool is_likelier(const struct far_search *search, const struct registry_thread *a,
			const struct registry_thread *b)
{
	const struct registry_process *own = search->waiter->process;
	uint64_t busy_score = registry_busy_score(a, now_ns(search->ends));
	uint64_t other = registry_busy_score(b, now_ns(search->ends));

	if ((a->process == own) != (b->process == own))
		return b->process == own;
	if ((a->role == SERVER_ROLE_OTHER) != (b->role == SERVER_ROLE_OTHER))
		return a->role == SERVER_ROLE_OTHER;
	return busy_score != other ? busy_score > other : registry_is_younger(a->process, b->process);
}

/* The thread last seen waiting on the endpoint.  NULL if there is none, or it is the waiter itself. */
static struct registry_thread *last_waiter_on(const struct far_search *search, struct endpoint endpoint)
{
	const struct known_endpoint *known = table_find(&search->ends->endpoints, &endpoint);
	struct registry_thread *thread =
		known ? registry_find_thread(search->ends->fds->registry, known->last_waiter) : NULL;

	return thread == search->waiter ? NULL : thread;
}

/* How many of its process's threads the chain of exact links from this one has.  One too many for a cycle. */
static size_t chain_length(const struct registry_thread *thread)
{
	size_t length = 0;

	for (const struct waiter *at = thread->waiter;
	     at && at->thread.process == thread->process && length <= thread->process->threads.count;
	     at = at->exact ? at->blocker : NULL)
		length++;
	return length;
}

/* The first of a chain of waits through all of a process's threads, whose end holds up whichever serves. */
static struct registry_thread *head_of_all(const struct registry_process *process)
{
	if (process->threads.count > MAX_CHAINED_THREADS)
		return NULL;
	array_each(thread, &process->threads)
		if (chain_length(*thread) == process->threads.count)
			return *thread;
	return NULL;
}

/*
 * Which thread of a process serves a connection: the one that accepted it, unless that is accepting again;
 * or else its only worker.  Among several, being busy says nothing about whom a thread serves.
 */
static struct registry_thread *server_in(const struct far_search *search, struct registry_process *process,
					 struct registry_thread *acceptor)
{
	if (acceptor && acceptor->process == process && acceptor->role != SERVER_ROLE_ACCEPTING)
		return acceptor;

	struct registry_thread *worker = registry_sole_worker(process, search->waiter);

	return worker || process == search->waiter->process ? worker : head_of_all(process);
}

static bool holds(const open_fd_list *open_fds, pid_t pid)
{
	array_each(open_fd, open_fds)
		if (open_fd->pid == pid)
			return true;
	return false;
}

/* Whether nothing but how busy they are tells which of two holders of a connection serves it. */
static bool are_rivals(const struct far_search *search, const struct registry_thread *a,
		       const struct registry_thread *b)
{
	const struct registry_process *own = search->waiter->process;

	return a->process != b->process && a->process != own && b->process != own &&
	       a->role == SERVER_ROLE_OTHER && b->role == SERVER_ROLE_OTHER;
}

struct registry_thread *far_ends_thread(const struct far_search *search, struct endpoint endpoint)
{
	struct registry_thread *best = last_waiter_on(search, endpoint);

	if (best)
		return best;

	struct fd_index *fds = search->ends->fds;
	struct known_endpoint known = *get_endpoint(search->ends, endpoint);
	struct registry_thread *acceptor =
		last_waiter_on(search, (struct endpoint){ .inode = known.acceptor });
	const open_fd_list *open_fds = fd_index_holders(fds, endpoint, known.since_ns);
	const struct registry_process *own = search->waiter->process;
	/* If the waiter holds this end too (make's job server), skip holders that wait for a child. */
	bool shared = holds(open_fds, search->waiter->pid);

	array_each(open_fd, open_fds) {
		/* A reader often holds its FIFO open for writing too, only to avoid end-of-file. */
		if (endpoint.device && open_fd->pid == search->waiter->pid)
			continue;

		struct registry_process *process = registry_find_process(fds->registry, open_fd->pid);
		struct registry_thread *thread = server_in(search, process, acceptor);

		if (!thread && process != own)
			return NULL;
		if (!thread || (shared && thread->role == SERVER_ROLE_REAPING))
			continue;
		/* Any holder of a pipe or a listener may serve it, but a connection has one server. */
		if (best && known.connection && are_rivals(search, thread, best))
			return NULL;
		if (!best || is_likelier(search, thread, best))
			best = thread;
	}
	return best;
}

bool far_ends_in_own_process(const struct far_search *search, struct endpoint far,
			     const struct registry_thread *thread)
{
	if (thread)
		return thread->process == search->waiter->process;
	return far.inode && holds(fd_index_holders(search->ends->fds, far, 0), search->waiter->pid);
}

void far_ends_guess(const struct far_search *search, struct endpoint far, struct peer_guess *side)
{
	if (side->unclear)
		return;

	struct registry_thread *thread = far.inode ? far_ends_thread(search, far) : NULL;

	if (search->in_set && far_ends_in_own_process(search, far, thread))
		return;
	if (!thread || !side->thread || is_likelier(search, thread, side->thread))
		*side = (struct peer_guess){ far, thread, .used = true, .unclear = !thread };
}

void far_ends_record_waiter(const struct far_search *search, struct endpoint endpoint)
{
	struct known_endpoint *known = get_endpoint(search->ends, endpoint);

	if (known->last_waiter != search->waiter->tid)
		array_push(&search->ends->with_new_waiter, endpoint);
	known->last_waiter = search->waiter->tid;
}
