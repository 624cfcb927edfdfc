/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/fd_waits.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "waits/label_set.h"

enum {
	MAX_RESURVEYED_MEMBERS = 16, /* a larger set is surveyed only when it has been read anew */
	MAX_LISTED_LABELS = 4,	     /* a set with more is labelled by names such as "tcp" and "pipe" */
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

/* One pass over a wait's descriptors. */
struct fd_survey {
	struct fd_waits *waits;
	const struct thread_wait *wait;
	struct far_search search;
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
	far_ends_init(&waits->ends, fds);
}

void fd_waits_deinit(struct fd_waits *waits)
{
	far_ends_deinit(&waits->ends);
	poll_sets_deinit(&waits->sets);
	sockets_deinit(&waits->sockets);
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
	member->kind = open_fd && open_fd->on_disk ? RESOURCE_DISK_FILE : RESOURCE_FILE;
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
	bool writing = probed->writing || (probed->kind == PROBED_DESCRIPTORS &&
					   strcmp(member->symlink.name, "tcp") != 0 && !facts->listening);

	if (probed->connecting || facts->state == SOCKET_CONNECTING)
		return SOCKET_CONNECTING;
	return side == ENDPOINT_WRITE && writing ? SOCKET_SEND_FULL : facts->state;
}

static void describe_socket(const struct fd_survey *survey, struct wait_member *member,
			    enum endpoint_side side)
{
	member->near.inode = member->symlink.inode;

	struct socket_facts facts =
		sockets_describe(&survey->waits->sockets, survey->wait->thread, &member->symlink,
				 far_ends_first_seen_ns(&survey->waits->ends, member->near),
				 !survey->search.in_set && survey->wait->probed->kind != PROBED_EPOLL &&
					 side == ENDPOINT_READ);

	snprintf(member->label, sizeof(member->label), "%s", facts.label);
	member->kind = facts.kind;
	member->identity = facts.kind == RESOURCE_LISTENER ? descriptor_identity(member->near) : 0;
	member->far.inode = facts.peer ?: facts.acceptor;
	member->listening = facts.listening;
	member->may_await = facts.may_await;
	member->state = state_at_tick(survey, member, &facts, side);
	if (facts.peer)
		far_ends_add_connection(&survey->waits->ends, member->far, facts.acceptor);
}

static void survey_socket(struct fd_survey *survey, const struct wait_member *member)
{
	survey->states |= member->state;
	survey->has_listener |= member->listening;
	survey->has_connection |= !member->listening;
	far_ends_guess(&survey->search, member->far, &survey->sockets);
	if (member->state & SOCKET_PENDING) {
		label_set_add(&survey->pending_labels, member->label);
		far_ends_guess(&survey->search, member->far, &survey->pending);
	} else if (member->may_await) {
		label_set_add(&survey->likely_labels, member->label);
		far_ends_guess(&survey->search, member->far, &survey->likely);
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
		far_ends_record_waiter(&survey->search, member.near);
	if (member.state)
		survey_socket(survey, &member);
	else
		far_ends_guess(&survey->search, member.far, &survey->pipes);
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
	resolved->identity = !survey->search.in_set ? survey->identity : 0;
	resolved->blocker = side->unclear ? NULL : side->thread;
	resolved->peer = side->endpoint;
	resolved->own_pipe = !survey->search.in_set && side == &survey->pipes &&
			     far_ends_in_own_process(&survey->search, side->endpoint, NULL);
	if (survey->has_listener && !survey->has_connection)
		resolved->role = SERVER_ROLE_ACCEPTING;
}

static void resolve_probed(struct fd_survey *survey, struct resolved_wait *resolved)
{
	const struct probed_wait *wait = survey->wait->probed;
	const char *text = probe_text(wait);

	survey->search.in_set = wait->descriptor_count > 1;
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
	resolved->blocker = resolved->peer.inode ? far_ends_thread(&survey->search, resolved->peer) : NULL;
}

static void resolve_set(struct fd_survey *survey, struct resolved_wait *resolved)
{
	struct poll_set *set = poll_sets_get(&survey->waits->sets, survey->wait);

	survey->search.in_set = set->members.count > 1;
	if (set->members.count > MAX_RESURVEYED_MEMBERS)
		resolve_large_set(survey, set, resolved);
	else
		survey_set(survey, set, resolved);
}

void fd_waits_resolve(struct fd_waits *waits, const struct thread_wait *wait, struct resolved_wait *resolved)
{
	struct fd_survey survey = { .waits = waits,
				    .wait = wait,
				    .search = { &waits->ends, wait->thread },
				    .record_waiter = wait->fresh };

	if (wait->probed->kind == PROBED_DESCRIPTORS && wait->probed->descriptor_count <= PROBE_MAX_SYMLINKS)
		resolve_probed(&survey, resolved);
	else
		resolve_set(&survey, resolved);
	resolved->valid_ns = WAIT_VALID_NS;
}
