/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/sockets.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "process/proc.h"
#include "process/task.h"

enum { MAX_LISTS = 512, HOST_SIZE = INET6_ADDRSTRLEN + 2 };

/* Any server closes a socket now and then before it is looked up.  That gets a note only if it is common. */
enum { MIN_NOTED_UNLISTED = 50, NOTED_UNLISTED_ONE_IN = 10 };

struct cached_socket_list {
	struct socket_list_key {
		uint64_t net_namespace, protocol;
	} key;
	struct socket_list list;
	struct rate_limit limit;
};

void sockets_init(struct sockets *sockets, struct lookup_budget *budget)
{
	char text[64], *rest;

	*sockets = (struct sockets){ .budget = budget };
	connections_init(&sockets->connections, budget);
	table_init(&sockets->lists, sizeof(struct socket_list_key), sizeof(struct cached_socket_list));
	if (proc_read(getpid(), 0, "../sys/net/ipv4/ip_local_port_range", text, sizeof(text)) <= 0)
		snprintf(text, sizeof(text), "32768 60999");
	sockets->first_ephemeral_port = (uint32_t)strtoul(text, &rest, 10);
	sockets->last_ephemeral_port = (uint32_t)strtoul(rest, NULL, 10);
}

static void forget_lists(struct sockets *sockets)
{
	table_each(struct cached_socket_list, cached, &sockets->lists)
		socket_list_deinit(&cached->list);
	table_deinit(&sockets->lists);
}

void sockets_deinit(struct sockets *sockets)
{
	forget_lists(sockets);
	connections_deinit(&sockets->connections);
}

static struct cached_socket_list *list_of(struct sockets *sockets, uint64_t net_namespace,
					  enum socket_protocol protocol)
{
	bool added;

	if (sockets->lists.count > MAX_LISTS)
		forget_lists(sockets);

	struct cached_socket_list *cached =
		table_put(&sockets->lists, &(struct socket_list_key){ net_namespace, protocol }, &added);

	if (added)
		socket_list_init(&cached->list);
	return cached;
}

/* Whether a newer list could tell no more.  A peer has no inode until the connection is accepted. */
static bool is_complete(const struct socket_list *list, const struct socket_entry *entry)
{
	const struct socket_route *route = &entry->route;
	bool remote_host = route->remote.port && !socket_list_is_local(route);

	return entry->listening || remote_host || socket_list_peer(list, entry);
}

/* The list that should hold the socket.  It is read again if it is incomplete and the rate limit allows. */
static const struct socket_list *list_with(struct sockets *sockets, const struct registry_thread *thread,
					   enum socket_protocol protocol, uint64_t inode, int64_t since_ns)
{
	uint64_t *net_namespace = &thread->process->net_namespace;
	struct cached_socket_list *cached = list_of(sockets, *net_namespace, protocol);
	const struct socket_entry *entry = socket_list_find(&cached->list, inode);

	if (entry && is_complete(&cached->list, entry))
		return &cached->list;
	if (!entry) {
		uint64_t current = task_read_namespace(thread->pid, thread->tid, "ns/net");

		if (!current)
			return &cached->list;
		*net_namespace = current;
		cached = list_of(sockets, current, protocol);
	}
	if (rate_limit_begin(&cached->limit, sockets->budget, since_ns)) {
		socket_list_deinit(&cached->list);
		socket_list_init(&cached->list);
		if (!socket_query_list(&cached->list, protocol, thread->tid,
				       connections_diag(&sockets->connections, thread)))
			omissions_add(&sockets->budget->omissions,
				      protocol == SOCKET_UNIX ? OMITTED_UNIX_PEERS : OMITTED_TCP_STATES);
		rate_limit_end(&cached->limit, sockets->budget, 0);
	}
	return &cached->list;
}

static const char *format_host(const struct in6_addr *host, char text[HOST_SIZE])
{
	char bare[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_V4MAPPED(host))
		return inet_ntop(AF_INET, &host->s6_addr32[3], text, HOST_SIZE);
	snprintf(text, HOST_SIZE, "[%s]", inet_ntop(AF_INET6, host, bare, sizeof(bare)));
	return text;
}

static bool is_wildcard(const struct in6_addr *host)
{
	return IN6_IS_ADDR_UNSPECIFIED(host) || (IN6_IS_ADDR_V4MAPPED(host) && !host->s6_addr32[3]);
}

static bool is_ephemeral(const struct sockets *sockets, uint32_t port)
{
	return port >= sockets->first_ephemeral_port && port <= sockets->last_ephemeral_port;
}

/* A connection is labelled by the server's port, since the client's differs each time. */
static void label_connection(const struct sockets *sockets, const struct socket_list *list,
			     const struct socket_entry *entry, const char *protocol,
			     struct socket_facts *facts)
{
	uint32_t local = entry->route.local.port, remote = entry->route.remote.port;
	const struct socket_entry *peer = socket_list_peer(list, entry);
	char text[HOST_SIZE];
	const char *host = format_host(&entry->route.remote.host, text);
	bool remote_serves = !is_ephemeral(sockets, remote) || socket_list_has_listener(list, remote) ||
			     (peer && !peer->route.remote.port);

	if (socket_list_has_listener(list, local) || (!remote_serves && !is_ephemeral(sockets, local))) {
		facts->state = SOCKET_ACCEPTED;
		snprintf(facts->label, SOCKET_LABEL_SIZE, "%s :%u from %s", protocol, local, host);
	} else if (remote_serves || !peer) {
		facts->state = SOCKET_OUTGOING;
		snprintf(facts->label, SOCKET_LABEL_SIZE, "%s %s:%u", protocol, host, remote);
	} else {
		snprintf(facts->label, SOCKET_LABEL_SIZE, "%s %s", protocol, host);
	}
}

static void label_inet(const struct sockets *sockets, const struct socket_list *list,
		       const struct socket_entry *entry, const char *protocol, struct socket_facts *facts)
{
	const struct socket_address *local = &entry->route.local;
	char text[HOST_SIZE];

	if (entry->route.remote.port) {
		label_connection(sockets, list, entry, protocol, facts);
	} else if (entry->listening || !is_wildcard(&local->host) || !is_ephemeral(sockets, local->port)) {
		facts->kind = RESOURCE_LISTENER;
		facts->state = SOCKET_LISTENING;
		snprintf(facts->label, SOCKET_LABEL_SIZE, "%s listen %s:%u", protocol,
			 format_host(&local->host, text), local->port);
	}
}

/* A Unix socket's name.  "" if it has none, or only the five hexadecimal digits of autobind. */
static const char *unix_name(const struct socket_list *list, const struct socket_entry *entry)
{
	const char *name = entry ? strings_text(&list->names, entry->name) : "";

	return name[0] == '@' && strlen(name) == 6 && strspn(name + 1, "0123456789abcdef") == 5 ? "" : name;
}

static void label_unix(const struct socket_list *list, const struct socket_entry *entry,
		       const struct socket_entry *peer, struct socket_facts *facts)
{
	const char *own = unix_name(list, entry), *name = own[0] ? own : unix_name(list, peer);

	/* An accepted socket has its listener's name.  A datagram server's has a name and no peer. */
	if (entry->listening || own[0])
		facts->state = entry->listening || !entry->peer ? SOCKET_LISTENING : SOCKET_ACCEPTED;
	else if (name[0] || (peer && peer->listening))
		facts->state = SOCKET_OUTGOING;
	if (name[0] && entry->listening)
		facts->kind = RESOURCE_LISTENER;
	if (name[0])
		snprintf(facts->label, SOCKET_LABEL_SIZE, "unix %s%s", entry->listening ? "listen " : "",
			 name);
	else if (entry->peer)
		snprintf(facts->label, SOCKET_LABEL_SIZE, "unix pair");
}

static void count_look_up(struct sockets *sockets, bool listed)
{
	sockets->described++;
	sockets->unlisted += !listed;
	if (sockets->unlisted >= MAX(MIN_NOTED_UNLISTED, sockets->described / NOTED_UNLISTED_ONE_IN))
		omissions_add(&sockets->budget->omissions, OMITTED_SOCKET_ADDRESSES);
}

struct socket_facts sockets_describe(struct sockets *sockets, const struct registry_thread *thread,
				     const struct fd_symlink *symlink, int64_t since_ns, bool alone)
{
	struct socket_facts facts = { .kind = RESOURCE_SOCKET, .state = SOCKET_OTHER };
	enum socket_protocol protocol = SOCKET_TCP;

	snprintf(facts.label, sizeof(facts.label), "%s", symlink->name);
	while (protocol < SOCKET_PROTOCOLS && strcmp(symlink->name, socket_query_names[protocol]) != 0)
		protocol++;
	if (protocol == SOCKET_PROTOCOLS)
		return facts;

	const struct socket_list *list = list_with(sockets, thread, protocol, symlink->inode, since_ns);
	const struct socket_entry *entry = socket_list_find(list, symlink->inode);

	count_look_up(sockets, entry);
	if (!entry)
		return facts;

	const struct socket_entry *peer = socket_list_peer(list, entry);
	const struct socket_entry *acceptor = socket_list_acceptor(list, entry);

	facts.acceptor = acceptor ? acceptor->inode : 0;
	facts.listening = entry->listening;
	facts.peer = peer ? peer->inode : entry->peer;
	if (protocol == SOCKET_UNIX) {
		label_unix(list, entry, peer ?: acceptor, &facts);
		facts.state = connections_unix_state(&sockets->connections, thread, entry, facts.state);
		return facts;
	}
	label_inet(sockets, list, entry, symlink->name, &facts);
	if (protocol == SOCKET_TCP && entry->route.remote.port) {
		struct connection_state now =
			connections_tcp_state(&sockets->connections, thread, entry, facts.state, alone);

		facts.state = now.state;
		facts.may_await = now.may_await;
	}
	return facts;
}
