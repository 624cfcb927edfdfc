/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/fd_waits.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "waits/label_set.h"

enum {
	MAX_ENDPOINTS = 1 << 17,
	MAX_RESURVEYED_MEMBERS = 16, /* a larger set is surveyed only when it has been read anew */
	MAX_LISTED_LABELS = 4,	     /* a set with more is labelled by names such as "tcp" and "pipe" */
};

struct known_endpoint {
	struct endpoint endpoint;
	int64_t since_ns; /* when it was first seen */
	pid_t last_waiter;
	bool connection;
	uint64_t acceptor; /* the listener that a socket came from, or 0 */
};

/* One descriptor of a wait. */
struct wait_member {
	char label[WAIT_LABEL_SIZE];
	enum resource_kind kind;
	uint64_t identity;
	struct fd_symlink symlink;
	struct endpoint near, far; /* of a pipe or a socket: the waiter's end, and the other */
	bool listening;
	bool may_await;
	unsigned state; /* an enum socket_state, or 0 */
};

/* The likeliest blocker at the other ends of a wait's sockets, or of its pipes. */
struct peer_guess {
	struct endpoint endpoint;
	struct registry_thread *thread;
	bool used;
	bool unclear; /* some member has no known thread at its other end */
};

/* One pass over a wait's descriptors. */
struct fd_survey {
	struct fd_waits *waits;
	const struct thread_wait *wait;
	size_t count;
	bool record_waiter; /* whether to make the thread the last waiter of each endpoint */

	struct label_set labels, names;
	enum resource_kind kind; /* of the latest member */
	uint64_t identity;
	bool has_listener, has_connection;
	unsigned states;
	struct label_set pending_labels, likely_labels, unix_servers;
	struct peer_guess sockets, pipes, pending, likely;
};

void fd_waits_init(struct fd_waits *waits, struct fd_index *fds)
{
	*waits = (struct fd_waits){ .fds = fds };
	sockets_init(&waits->sockets, fds->budget);
	poll_sets_init(&waits->sets, fds->budget);
	table_init(&waits->endpoints, sizeof(struct endpoint), sizeof(struct known_endpoint));
}

void fd_waits_deinit(struct fd_waits *waits)
{
	array_deinit(&waits->with_new_waiter);
	table_deinit(&waits->endpoints);
	poll_sets_deinit(&waits->sets);
	sockets_deinit(&waits->sockets);
}

static int64_t now_ns(const struct fd_waits *waits)
{
	return waits->fds->budget->now_ns;
}

static struct known_endpoint *get_endpoint(struct fd_waits *waits, struct endpoint endpoint)
{
	bool added;

	if (waits->endpoints.count > MAX_ENDPOINTS) {
		omissions_add(&waits->fds->budget->omissions, OMITTED_LAST_WAITERS);
		table_clear(&waits->endpoints);
	}

	struct known_endpoint *known = table_put(&waits->endpoints, &endpoint, &added);

	if (added)
		known->since_ns = now_ns(waits);
	return known;
}

static void describe_pipe(struct wait_member *member, struct endpoint pipe, enum endpoint_side side)
{
	member->near = member->far = pipe;
	member->near.side = side;
	member->far.side = side == ENDPOINT_READ ? ENDPOINT_WRITE : ENDPOINT_READ;
}

static void describe_path(const struct fd_survey *survey, struct wait_member *member,
			  struct descriptor descriptor, const char *path)
{
	const struct open_fd *open_fd =
		fd_index_identify(survey->waits->fds, survey->wait, descriptor.fd, path);

	snprintf(member->label, sizeof(member->label), "%s", path);
	member->kind = RESOURCE_FILE;
	member->identity = open_fd ? descriptor_identity(open_fd->endpoint) : 0;
	if (open_fd && open_fd->endpoint.side != ENDPOINT_WHOLE)
		describe_pipe(member, open_fd->endpoint, descriptor.side);
}

/* A thread that is blocked on writing to a connection was so at the tick, whatever its state is by now. */
static enum socket_state state_at_tick(const struct fd_survey *survey, const struct wait_member *member,
				       const struct socket_facts *facts, enum endpoint_side side)
{
	const struct probed_wait *probed = survey->wait->probed;
	/* A poll for writing may instead have been for a TCP connection that has been made since. */
	bool writing = probed->writing || (strcmp(member->symlink.name, "tcp") != 0 && !facts->listening);

	if (probed->connecting || facts->state == SOCKET_CONNECTING)
		return SOCKET_CONNECTING;
	return side == ENDPOINT_WRITE && writing ? SOCKET_SEND_FULL : facts->state;
}

static void describe_socket(const struct fd_survey *survey, struct wait_member *member,
			    enum endpoint_side side)
{
	member->near.inode = member->symlink.inode;

	struct socket_facts facts = sockets_describe(
		&survey->waits->sockets, survey->wait->thread, &member->symlink,
		get_endpoint(survey->waits, member->near)->since_ns,
		survey->count == 1 && survey->wait->probed->kind != PROBED_EPOLL && side == ENDPOINT_READ);

	snprintf(member->label, sizeof(member->label), "%s", facts.label);
	member->kind = facts.kind;
	member->identity = facts.kind == RESOURCE_LISTENER ? descriptor_identity(member->near) : 0;
	member->far.inode = facts.peer ?: facts.acceptor;
	member->listening = facts.listening;
	member->may_await = facts.may_await;
	member->state = state_at_tick(survey, member, &facts, side);
	if (!facts.peer)
		return;

	struct known_endpoint *far = get_endpoint(survey->waits, member->far);

	far->connection = true;
	far->acceptor = facts.acceptor ?: far->acceptor;
}

/*
 * Whether `a` is the likelier blocker.  Another process beats the waiter's own, and a thread that neither
 * accepts nor reaps one that does.  Then the busier wins, and then the younger process, since a child
 * inherits ends that its parent no longer uses.
 */
static bool is_likelier(const struct fd_survey *survey, const struct registry_thread *a,
			const struct registry_thread *b)
{
	const struct registry_process *own = survey->wait->thread->process;
	uint64_t busy_score = registry_busy_score(a, now_ns(survey->waits));
	uint64_t other = registry_busy_score(b, now_ns(survey->waits));

	if ((a->process == own) != (b->process == own))
		return b->process == own;
	if ((a->role == SERVER_ROLE_OTHER) != (b->role == SERVER_ROLE_OTHER))
		return a->role == SERVER_ROLE_OTHER;
	return busy_score != other ? busy_score > other : registry_is_younger(a->process, b->process);
}

/* The thread last seen waiting on the endpoint.  NULL if there is none, or it is the waiter itself. */
static struct registry_thread *last_waiter_on(const struct fd_survey *survey, struct endpoint endpoint)
{
	const struct known_endpoint *known = table_find(&survey->waits->endpoints, &endpoint);
	struct registry_thread *thread =
		known ? registry_find_thread(survey->waits->fds->registry, known->last_waiter) : NULL;

	return thread == survey->wait->thread ? NULL : thread;
}

/*
 * Which thread of a process serves a connection: the one that accepted it, unless that is accepting again;
 * or else its only worker.  NULL among several, since being busy says nothing about whom a thread serves.
 */
static struct registry_thread *server_in(const struct fd_survey *survey, struct registry_process *process,
					 struct registry_thread *acceptor)
{
	if (acceptor && acceptor->process == process && acceptor->role != SERVER_ROLE_ACCEPTING)
		return acceptor;
	return registry_sole_worker(process, survey->wait->thread);
}

static bool holds(const open_fd_list *open_fds, pid_t pid)
{
	array_each(open_fd, open_fds)
		if (open_fd->pid == pid)
			return true;
	return false;
}

/* Whether nothing but how busy they are tells which of two holders of a connection serves it. */
static bool are_rivals(const struct fd_survey *survey, const struct registry_thread *a,
		       const struct registry_thread *b)
{
	const struct registry_process *own = survey->wait->thread->process;

	return a->process != b->process && a->process != own && b->process != own &&
	       a->role == SERVER_ROLE_OTHER && b->role == SERVER_ROLE_OTHER;
}

static struct registry_thread *guess_thread_at(const struct fd_survey *survey, struct endpoint endpoint)
{
	struct registry_thread *best = last_waiter_on(survey, endpoint);

	if (best)
		return best;

	struct fd_index *fds = survey->waits->fds;
	struct known_endpoint known = *get_endpoint(survey->waits, endpoint);
	struct registry_thread *acceptor =
		last_waiter_on(survey, (struct endpoint){ .inode = known.acceptor });
	const open_fd_list *open_fds = fd_index_holders(fds, endpoint, known.since_ns);
	const struct registry_process *own = survey->wait->thread->process;
	/* If the waiter holds this end too (make's job server), skip holders that wait for a child. */
	bool shared = holds(open_fds, survey->wait->thread->pid);

	array_each(open_fd, open_fds) {
		/* A reader often holds its FIFO open for writing too, only to avoid end-of-file. */
		if (endpoint.device && open_fd->pid == survey->wait->thread->pid)
			continue;

		struct registry_process *process = registry_find_process(fds->registry, open_fd->pid);
		struct registry_thread *thread = server_in(survey, process, acceptor);

		if (!thread && process != own)
			return NULL;
		if (!thread || (shared && thread->role == SERVER_ROLE_REAPING))
			continue;
		/* Any holder of a pipe or a listener may serve it, but a connection has one server. */
		if (best && known.connection && are_rivals(survey, thread, best))
			return NULL;
		if (!best || is_likelier(survey, thread, best))
			best = thread;
	}
	return best;
}

static bool leads_to_own_process(const struct fd_survey *survey, struct endpoint far,
				 const struct registry_thread *thread)
{
	if (thread)
		return thread->process == survey->wait->thread->process;
	return far.inode && holds(fd_index_holders(survey->waits->fds, far, 0), survey->wait->thread->pid);
}

/*
 * Adds one member to the guess.  A set's blocker is the likeliest of its members' blockers, but only if
 * every member has one.  Members by which the process wakes itself are left out.
 */
static void guess_peer(const struct fd_survey *survey, struct endpoint far, struct peer_guess *side)
{
	if (side->unclear)
		return;

	struct registry_thread *thread = far.inode ? guess_thread_at(survey, far) : NULL;

	if (survey->count > 1 && leads_to_own_process(survey, far, thread))
		return;
	if (!thread || !side->thread || is_likelier(survey, thread, side->thread))
		*side = (struct peer_guess){ far, thread, .used = true, .unclear = !thread };
}

static void record_waiter(const struct fd_survey *survey, struct endpoint endpoint)
{
	struct known_endpoint *known = get_endpoint(survey->waits, endpoint);

	if (known->last_waiter != survey->wait->thread->tid)
		array_push(&survey->waits->with_new_waiter, endpoint);
	known->last_waiter = survey->wait->thread->tid;
}

static void survey_socket(struct fd_survey *survey, const struct wait_member *member)
{
	survey->states |= member->state;
	survey->has_listener |= member->listening;
	survey->has_connection |= !member->listening;
	guess_peer(survey, member->far, &survey->sockets);
	if (member->state & SOCKET_PENDING) {
		label_set_add(&survey->pending_labels, member->label);
		guess_peer(survey, member->far, &survey->pending);
	} else if (member->may_await) {
		label_set_add(&survey->likely_labels, member->label);
		guess_peer(survey, member->far, &survey->likely);
	} else if (member->state == SOCKET_OUTGOING && strcmp(member->symlink.name, "unix") == 0) {
		label_set_add(&survey->unix_servers, member->label);
	}
}

/* Returns the member's state if it is a socket, else 0. */
static unsigned survey_member(struct fd_survey *survey, struct descriptor descriptor, const char *text)
{
	struct wait_member member = { .kind = RESOURCE_OTHER, .symlink = descriptor_parse_symlink(text) };

	if (!text[0])
		return 0;
	snprintf(member.label, sizeof(member.label), "%s", member.symlink.name);
	if (member.symlink.kind == SYMLINK_PATH) {
		describe_path(survey, &member, descriptor, text);
	} else if (member.symlink.kind == SYMLINK_PIPE) {
		member.kind = RESOURCE_PIPE;
		describe_pipe(&member, (struct endpoint){ .inode = member.symlink.inode }, descriptor.side);
	} else if (member.symlink.kind == SYMLINK_SOCKET) {
		describe_socket(survey, &member, descriptor.side);
	}
	survey->kind = member.kind;
	survey->identity = member.identity;
	label_set_add(&survey->labels, member.label);
	label_set_add(&survey->names, member.symlink.name);
	if (!member.near.inode) {
		survey->pipes.unclear = true;
		return 0;
	}
	if (survey->record_waiter)
		record_waiter(survey, member.near);
	if (member.state)
		survey_socket(survey, &member);
	else
		guess_peer(survey, member.far, &survey->pipes);
	return member.state;
}

/* While a client waits for the process, what the process last sent to a server is taken for a request. */
static void settle_pending(struct fd_survey *survey)
{
	if (survey->pending_labels.count || !survey->likely_labels.count ||
	    !(survey->states & SOCKET_OWES_REPLY))
		return;
	survey->states |= SOCKET_AWAITS_REPLY;
	survey->pending_labels = survey->likely_labels;
	survey->pending = survey->likely;
}

static void list_pending(const struct fd_survey *survey, char text[WAIT_LABEL_SIZE])
{
	bool guess = !survey->pending_labels.count && survey->states & SOCKET_OWES_REPLY;

	label_set_join(guess ? &survey->unix_servers : &survey->pending_labels, "", text);
}

/*
 * A set that has pending sockets waits for those.  In any other set with sockets, the pipes mostly carry
 * only signals or news of a parent's death.
 */
static const struct peer_guess *deciding_side(const struct fd_survey *survey)
{
	if (survey->pending.used)
		return &survey->pending;
	return survey->sockets.used ? &survey->sockets : &survey->pipes;
}

static void finish_survey(struct fd_survey *survey, struct resolved_wait *resolved)
{
	settle_pending(survey);

	const struct peer_guess *side = deciding_side(survey);

	label_set_join(survey->labels.count <= MAX_LISTED_LABELS ? &survey->labels : &survey->names,
		       survey->labels.count > 1 ? "any of " : "", resolved->label);
	if (survey->labels.count > 1)
		list_pending(survey, resolved->pending);
	resolved->sockets = survey->states;
	resolved->kind = survey->labels.count > 1 ? RESOURCE_SET : survey->kind;
	resolved->identity = survey->count == 1 ? survey->identity : 0;
	resolved->blocker = side->unclear ? NULL : side->thread;
	resolved->peer = side->endpoint;
	resolved->own_pipe = survey->count == 1 && side == &survey->pipes &&
			     leads_to_own_process(survey, side->endpoint, NULL);
	if (survey->has_listener && !survey->has_connection)
		resolved->role = SERVER_ROLE_ACCEPTING;
}

static void resolve_probed(struct fd_survey *survey, struct resolved_wait *resolved)
{
	const struct probed_wait *wait = survey->wait->probed;
	const char *text = probe_text(wait);

	survey->count = wait->descriptor_count;
	for (unsigned i = 0; i < wait->descriptor_count; i++, text += strlen(text) + 1)
		survey_member(survey, wait->descriptors[i], text);
	finish_survey(survey, resolved);
}

static struct endpoint known_peer(const struct peer_guess *side)
{
	return side->thread && !side->unclear ? side->endpoint : (struct endpoint){ 0 };
}

static void keep_pending(struct poll_set *set, const struct fd_survey *survey)
{
	char pending[WAIT_LABEL_SIZE];

	list_pending(survey, pending);
	free(set->pending);
	set->pending = xstrdup(pending);
	set->pending_peer = known_peer(&survey->pending);
}

static void survey_set(struct fd_survey *survey, struct poll_set *set, struct resolved_wait *resolved)
{
	survey->record_waiter |= !set->label;
	set->quiet_sockets = 0;
	set->active_count = 0;
	array_each(member, &set->members) {
		unsigned state = survey_member(survey, member->descriptor, member->symlink);

		member->active = state & ~(unsigned)(SOCKET_LISTENING | SOCKET_ACCEPTED | SOCKET_OTHER);
		set->active_count += member->active;
		set->quiet_sockets |= member->active ? 0 : state;
	}
	finish_survey(survey, resolved);
	if (!set->label) {
		set->label = xstrdup(resolved->label);
		set->kind = resolved->kind;
	}
	set->active_sockets = survey->states;
	set->peer = survey->pending.used ? (struct endpoint){ 0 } : known_peer(deciding_side(survey));
	keep_pending(set, survey);
}

/* Most members of a large set are idle clients, so between its readings only the others are asked about. */
static void survey_active(struct fd_survey *survey, struct poll_set *set)
{
	struct lookup_budget *budget = survey->waits->fds->budget;
	bool many = set->active_count > MAX_RESURVEYED_MEMBERS;

	if (!set->active_count ||
	    (many && !rate_limit_begin(&set->active_limit, budget, survey->wait->since_ns)))
		return;
	array_each(member, &set->members)
		if (member->active)
			survey_member(survey, member->descriptor, member->symlink);
	settle_pending(survey);
	set->active_sockets = survey->states;
	keep_pending(set, survey);
	if (many)
		rate_limit_end(&set->active_limit, budget, 0);
}

static void resolve_large_set(struct fd_survey *survey, struct poll_set *set, struct resolved_wait *resolved)
{
	if (!set->label) {
		int64_t began_ns = clock_thread_cpu_ns();

		survey_set(survey, set, resolved);
		rate_limit_add(&set->limit, survey->waits->fds->budget, clock_thread_cpu_ns() - began_ns);
		return;
	}
	survey_active(survey, set);
	snprintf(resolved->label, sizeof(resolved->label), "%s", set->label);
	if (set->kind == RESOURCE_SET)
		snprintf(resolved->pending, sizeof(resolved->pending), "%s", set->pending);
	resolved->kind = set->kind;
	resolved->sockets = set->quiet_sockets | set->active_sockets;
	resolved->peer = resolved->sockets & SOCKET_PENDING ? set->pending_peer : set->peer;
	resolved->blocker = resolved->peer.inode ? guess_thread_at(survey, resolved->peer) : NULL;
}

static void resolve_set(struct fd_survey *survey, struct resolved_wait *resolved)
{
	struct poll_set *set = poll_sets_get(&survey->waits->sets, survey->wait);

	survey->count = set->members.count;
	if (survey->count > MAX_RESURVEYED_MEMBERS)
		resolve_large_set(survey, set, resolved);
	else
		survey_set(survey, set, resolved);
}

void fd_waits_resolve(struct fd_waits *waits, const struct thread_wait *wait, struct resolved_wait *resolved)
{
	struct fd_survey survey = { .waits = waits, .wait = wait, .record_waiter = wait->fresh };

	if (wait->probed->kind == PROBED_DESCRIPTORS && wait->probed->descriptor_count <= PROBE_MAX_SYMLINKS)
		resolve_probed(&survey, resolved);
	else
		resolve_set(&survey, resolved);
	resolved->valid_ns = WAIT_VALID_NS;
}
