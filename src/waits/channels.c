/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/channels.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

enum {
	MAX_ENDS = 1 << 17,
	SMALL_SET = 16, /* a larger one is gone through only when it has been read anew */
	MAX_LISTED = 4, /* more labels than this give way to their kinds */
	MAX_KINDS = 8,
	MEMBER_LABEL_SIZE = FINDING_LABEL_SIZE / 2,
};

struct known_end {
	struct end end;
	int64_t since_ns;
	pid_t last_waiter;
	uint64_t acceptor; /* the listener that a socket came from, or 0 */
};

/* One descriptor of a wait. */
struct member {
	char label[FINDING_LABEL_SIZE];
	struct link link;
	struct end near, far;
	bool listening;
};

/* Sorted and distinct.  The count goes one past the limit if there were more. */
struct word_set {
	size_t count;
	char words[MAX_KINDS][MEMBER_LABEL_SIZE];
};

/* The other ends of a wait's sockets, or of its pipes. */
struct far_side {
	struct end end;
	struct roster_thread *thread;
	bool used, unclear;
};

/* One pass over a wait's descriptors. */
struct survey {
	struct channels *channels;
	const struct roster_thread *thread;
	int64_t since_ns;
	size_t count;
	bool announce; /* the thread as the last waiter */

	struct word_set labels, kinds;
	bool has_listener, has_connection;
	struct far_side sockets, pipes;
};

void channels_init(struct channels *channels, struct holders *holders)
{
	*channels = (struct channels){ .holders = holders };
	sockets_init(&channels->sockets, holders->budget);
	poll_sets_init(&channels->sets, holders->budget);
	table_init(&channels->ends, sizeof(struct end), sizeof(struct known_end));
}

void channels_deinit(struct channels *channels)
{
	array_deinit(&channels->taken_over);
	table_deinit(&channels->ends);
	poll_sets_deinit(&channels->sets);
	sockets_deinit(&channels->sockets);
}

static int64_t now_ns(const struct channels *channels)
{
	return channels->holders->budget->now_ns;
}

static struct known_end *know_end(struct channels *channels, struct end end)
{
	bool added;

	if (channels->ends.count > MAX_ENDS)
		table_clear(&channels->ends);

	struct known_end *known = table_put(&channels->ends, &end, &added);

	if (added)
		known->since_ns = now_ns(channels);
	return known;
}

static void describe_pipe(struct member *member, struct end pipe, enum end_side side)
{
	member->near = member->far = pipe;
	member->near.side = side;
	member->far.side = side == END_READ ? END_WRITE : END_READ;
}

static void describe_path(const struct survey *survey, struct member *member, struct descriptor descriptor,
			  const char *path)
{
	const struct holding *holding = holders_identify(survey->channels->holders, survey->thread,
							 descriptor.fd, path, survey->since_ns);

	snprintf(member->label, sizeof(member->label), "%s", path);
	if (holding && holding->end.side != END_WHOLE)
		describe_pipe(member, holding->end, descriptor.side);
}

static void describe_socket(const struct survey *survey, struct member *member)
{
	member->near.inode = member->link.inode;

	struct socket_facts facts =
		sockets_describe(&survey->channels->sockets, survey->thread, &member->link,
				 know_end(survey->channels, member->near)->since_ns);

	snprintf(member->label, sizeof(member->label), "%s", facts.label);
	member->far.inode = facts.peer ?: facts.acceptor;
	member->listening = facts.listening;
	if (facts.peer && facts.acceptor)
		know_end(survey->channels, member->far)->acceptor = facts.acceptor;
}

/* Prefers another process to the waiter's own, then the busier, then the younger, as a child is. */
static bool is_likelier(const struct survey *survey, const struct roster_thread *a,
			const struct roster_thread *b)
{
	const struct roster_process *own = survey->thread->process;
	uint64_t effort = roster_effort(a, now_ns(survey->channels));
	uint64_t other = roster_effort(b, now_ns(survey->channels));

	if ((a->process == own) != (b->process == own))
		return b->process == own;
	return effort != other ? effort > other : roster_is_younger(a->process, b->process);
}

/* NULL if there is none but the waiter itself. */
static struct roster_thread *last_waiter_on(const struct survey *survey, struct end end)
{
	const struct known_end *known = table_find(&survey->channels->ends, &end);
	struct roster_thread *thread =
		known ? roster_thread(survey->channels->holders->roster, known->last_waiter) : NULL;

	return thread == survey->thread ? NULL : thread;
}

/* The thread that accepted a connection serves it, unless it is back to accepting. */
static struct roster_thread *server_in(const struct survey *survey, struct roster_process *process,
				       struct roster_thread *acceptor)
{
	if (acceptor && acceptor->process == process && acceptor->post != POST_ACCEPTING)
		return acceptor;

	int64_t at_ns = now_ns(survey->channels);
	struct roster_thread *busiest = roster_busiest(process, survey->thread, at_ns);
	struct roster_thread *next =
		busiest && busiest->post == POST_ACCEPTING ? roster_busiest(process, busiest, at_ns) : NULL;

	return next && next != survey->thread ? next : busiest;
}

static bool holds(const holding_list *holdings, pid_t pid)
{
	array_each(holding, holdings)
		if (holding->pid == pid)
			return true;
	return false;
}

static struct roster_thread *thread_at(const struct survey *survey, struct end end)
{
	struct roster_thread *best = last_waiter_on(survey, end);

	if (best)
		return best;

	struct holders *holders = survey->channels->holders;
	struct known_end known = *know_end(survey->channels, end);
	struct roster_thread *acceptor = last_waiter_on(survey, (struct end){ .inode = known.acceptor });
	const holding_list *holdings = holders_of(holders, end, known.since_ns);
	/* Where a family shares both ends, as with make's job server, its idle parents write nothing. */
	bool shared = holds(holdings, survey->thread->pid);

	array_each(holding, holdings) {
		/* A process holds a FIFO open both ways so as not to see it end.  Others come by its path. */
		if (end.device && holding->pid == survey->thread->pid)
			continue;

		struct roster_thread *thread =
			server_in(survey, roster_process(holders->roster, holding->pid), acceptor);

		if (!thread || (shared && thread->post == POST_REAPING))
			continue;
		if (!best || is_likelier(survey, thread, best))
			best = thread;
	}
	return best;
}

static bool leads_back(const struct survey *survey, struct end far, const struct roster_thread *thread)
{
	if (thread)
		return thread->process == survey->thread->process;
	return far.inode && holds(holders_of(survey->channels->holders, far, 0), survey->thread->pid);
}

/*
 * A set leads to the likeliest of its members' threads, but only if every member has
 * one, apart from those by which the process wakes itself.
 */
static void follow(const struct survey *survey, struct end far, struct far_side *side)
{
	if (side->unclear)
		return;

	struct roster_thread *thread = far.inode ? thread_at(survey, far) : NULL;

	if (survey->count > 1 && leads_back(survey, far, thread))
		return;
	if (!thread || !side->thread || is_likelier(survey, thread, side->thread))
		*side = (struct far_side){ far, thread, .used = true, .unclear = !thread };
}

static void add_word(struct word_set *set, const char *word)
{
	size_t at = 0, count = MIN(set->count, MAX_KINDS);
	int order = 1;

	while (at < count && (order = strncmp(word, set->words[at], MEMBER_LABEL_SIZE - 1)) > 0)
		at++;
	if (order == 0)
		return;
	set->count = count + 1;
	if (count == MAX_KINDS)
		return;
	memmove(set->words + at + 1, set->words + at, (count - at) * sizeof(*set->words));
	snprintf(set->words[at], MEMBER_LABEL_SIZE, "%s", word);
}

static void announce(const struct survey *survey, struct end end)
{
	struct known_end *known = know_end(survey->channels, end);

	if (known->last_waiter != survey->thread->tid)
		array_push(&survey->channels->taken_over, end);
	known->last_waiter = survey->thread->tid;
}

static void survey_member(struct survey *survey, struct descriptor descriptor, const char *text)
{
	struct member member = { .link = descriptor_parse_link(text) };

	if (!text[0])
		return;
	snprintf(member.label, sizeof(member.label), "%s", member.link.name);
	if (member.link.kind == LINK_PATH)
		describe_path(survey, &member, descriptor, text);
	else if (member.link.kind == LINK_PIPE)
		describe_pipe(&member, (struct end){ .inode = member.link.inode }, descriptor.side);
	else if (member.link.kind == LINK_SOCKET)
		describe_socket(survey, &member);
	add_word(&survey->labels, member.label);
	add_word(&survey->kinds, member.link.name);
	if (!member.near.inode) {
		survey->pipes.unclear = true;
		return;
	}
	if (survey->announce)
		announce(survey, member.near);
	survey->has_listener |= member.listening;
	survey->has_connection |= member.link.kind == LINK_SOCKET && !member.listening;
	follow(survey, member.far, member.link.kind == LINK_SOCKET ? &survey->sockets : &survey->pipes);
}

static void conclude(const struct survey *survey, struct finding *finding)
{
	const struct word_set *set = survey->labels.count <= MAX_LISTED ? &survey->labels : &survey->kinds;
	/* Beside anything else, pipes mostly carry signals and news of a parent's death. */
	const struct far_side *side = survey->sockets.used ? &survey->sockets : &survey->pipes;
	size_t length = 0;

	for (size_t i = 0; i < MIN(set->count, MAX_KINDS) && length < sizeof(finding->label); i++) {
		const char *lead = survey->labels.count > 1 ? "any of " : "";

		length += (size_t)snprintf(finding->label + length, sizeof(finding->label) - length, "%s%s",
					   i ? ", " : lead, set->words[i]);
	}
	finding->behind = side->unclear ? NULL : side->thread;
	finding->far_end = side->end;
	finding->own_pipe =
		survey->count == 1 && side == &survey->pipes && leads_back(survey, side->end, NULL);
	if (survey->has_listener && !survey->has_connection)
		finding->post = POST_ACCEPTING;
}

static void resolve_probed(struct survey *survey, const struct wait *wait, struct finding *finding)
{
	const char *text = probe_text(wait);

	survey->count = wait->descriptor_count;
	for (unsigned i = 0; i < wait->descriptor_count; i++, text += strlen(text) + 1)
		survey_member(survey, wait->descriptors[i], text);
	conclude(survey, finding);
}

static void resolve_set(struct survey *survey, const struct wait *wait, struct finding *finding)
{
	struct poll_set *set = poll_sets_get(&survey->channels->sets, survey->thread, wait, survey->since_ns);

	survey->count = set->members.count;
	if (set->label && survey->count > SMALL_SET) {
		snprintf(finding->label, sizeof(finding->label), "%s", set->label);
		finding->behind = set->far_end.inode ? thread_at(survey, set->far_end) : NULL;
		finding->far_end = set->far_end;
		return;
	}
	survey->announce |= !set->label;
	array_each(member, &set->members)
		survey_member(survey, member->descriptor, member->link);
	conclude(survey, finding);
	if (!set->label)
		set->label = xstrdup(finding->label);
	set->far_end = finding->behind ? finding->far_end : (struct end){ 0 };
}

void channels_resolve(struct channels *channels, const struct roster_thread *thread, const struct wait *wait,
		      int64_t since_ns, bool fresh, struct finding *finding)
{
	struct survey survey = {
		.channels = channels, .thread = thread, .since_ns = since_ns, .announce = fresh
	};

	if (wait->kind == WAIT_DESCRIPTORS && wait->descriptor_count <= PROBE_MAX_LINKS)
		resolve_probed(&survey, wait, finding);
	else
		resolve_set(&survey, wait, finding);
	finding->life_ns = NS_PER_S;
}
