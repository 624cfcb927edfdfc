/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/sockets.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "process/proc.h"
#include "waits/socket_query.h"

enum { MAX_LISTS = 512, HOST_SIZE = INET6_ADDRSTRLEN + 2 };

struct kept_list {
	struct list_key {
		uint64_t net_namespace, protocol;
	} key;
	struct socket_list list;
	struct pace pace;
};

void sockets_init(struct sockets *sockets, struct budget *budget)
{
	struct roster_thread self = { .pid = getpid() };
	char text[64], *rest;

	*sockets = (struct sockets){ .budget = budget, .own_namespace = roster_namespace(&self, "ns/net") };
	table_init(&sockets->lists, sizeof(struct list_key), sizeof(struct kept_list));
	if (proc_read(self.pid, 0, "../sys/net/ipv4/ip_local_port_range", text, sizeof(text)) <= 0)
		snprintf(text, sizeof(text), "32768 60999");
	sockets->first_ephemeral_port = (uint32_t)strtoul(text, &rest, 10);
	sockets->last_ephemeral_port = (uint32_t)strtoul(rest, NULL, 10);
}

void sockets_deinit(struct sockets *sockets)
{
	table_each(struct kept_list, kept, &sockets->lists)
		socket_list_deinit(&kept->list);
	table_deinit(&sockets->lists);
}

static struct kept_list *list_of(struct sockets *sockets, uint64_t net_namespace,
				 enum socket_protocol protocol)
{
	bool added;

	if (sockets->lists.count > MAX_LISTS)
		sockets_deinit(sockets);

	struct kept_list *kept =
		table_put(&sockets->lists, &(struct list_key){ net_namespace, protocol }, &added);

	if (added)
		socket_list_init(&kept->list);
	return kept;
}

/* A peer appears late if the connection has yet to be accepted. */
static bool is_complete(const struct socket_list *list, const struct socket_entry *entry)
{
	const struct socket_route *route = &entry->route;
	bool remote_host = route->remote.port && !socket_list_is_local(route);

	return entry->listening || remote_host || socket_list_peer(list, entry);
}

/* The list that the socket should be in, renewed if that is called for and can be afforded. */
static const struct socket_list *list_with(struct sockets *sockets, const struct roster_thread *thread,
					   enum socket_protocol protocol, uint64_t inode, int64_t since_ns)
{
	uint64_t *net_namespace = &thread->process->net_namespace;
	struct kept_list *kept = list_of(sockets, *net_namespace, protocol);
	const struct socket_entry *entry = socket_list_find(&kept->list, inode);

	if (entry && is_complete(&kept->list, entry))
		return &kept->list;
	if (!entry) {
		uint64_t current = roster_namespace(thread, "ns/net");

		if (!current)
			return &kept->list;
		*net_namespace = current;
		kept = list_of(sockets, current, protocol);
	}
	if (pace_begin(&kept->pace, sockets->budget, since_ns)) {
		socket_list_deinit(&kept->list);
		socket_list_init(&kept->list);
		socket_query(&kept->list, protocol, thread->tid, *net_namespace != sockets->own_namespace);
		pace_end(&kept->pace, sockets->budget, 0);
	}
	return &kept->list;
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

/* A connection is labelled by the port of the side that serves, since the other's differs each time. */
static void label_connection(const struct sockets *sockets, const struct socket_list *list,
			     const struct socket_entry *entry, const char *protocol, char *label)
{
	uint32_t local = entry->route.local.port, remote = entry->route.remote.port;
	const struct socket_entry *peer = socket_list_peer(list, entry);
	char text[HOST_SIZE];
	const char *host = format_host(&entry->route.remote.host, text);
	bool called = !is_ephemeral(sockets, remote) || socket_list_has_listener(list, remote) ||
		      (peer && !peer->route.remote.port);

	if (socket_list_has_listener(list, local) || (!called && !is_ephemeral(sockets, local)))
		snprintf(label, SOCKET_LABEL_SIZE, "%s :%u from %s", protocol, local, host);
	else if (called || !peer)
		snprintf(label, SOCKET_LABEL_SIZE, "%s %s:%u", protocol, host, remote);
	else
		snprintf(label, SOCKET_LABEL_SIZE, "%s %s", protocol, host);
}

static void label_inet(const struct sockets *sockets, const struct socket_list *list,
		       const struct socket_entry *entry, const char *protocol, char *label)
{
	const struct socket_address *local = &entry->route.local;
	char text[HOST_SIZE];

	if (entry->route.remote.port)
		label_connection(sockets, list, entry, protocol, label);
	else if (entry->listening || !is_wildcard(&local->host) || !is_ephemeral(sockets, local->port))
		snprintf(label, SOCKET_LABEL_SIZE, "%s listen %s:%u", protocol,
			 format_host(&local->host, text), local->port);
}

/* "" also for the five hexadecimal digits that the kernel makes up. */
static const char *unix_name(const struct socket_list *list, const struct socket_entry *entry)
{
	const char *name = entry ? strings_text(&list->names, entry->name) : "";

	return name[0] == '@' && strlen(name) == 6 && strspn(name + 1, "0123456789abcdef") == 5 ? "" : name;
}

static void label_unix(const struct socket_list *list, const struct socket_entry *entry,
		       const struct socket_entry *peer, char *label)
{
	const char *own = unix_name(list, entry), *peers = unix_name(list, peer);

	if (own[0] || peers[0])
		snprintf(label, SOCKET_LABEL_SIZE, "unix %s%s", entry->listening ? "listen " : "",
			 own[0] ? own : peers);
	else if (entry->peer)
		snprintf(label, SOCKET_LABEL_SIZE, "unix pair");
}

struct socket_facts sockets_describe(struct sockets *sockets, const struct roster_thread *thread,
				     const struct link *link, int64_t since_ns)
{
	struct socket_facts facts = { 0 };
	enum socket_protocol protocol = SOCKET_TCP;

	snprintf(facts.label, sizeof(facts.label), "%s", link->name);
	while (protocol < SOCKET_PROTOCOLS && strcmp(link->name, socket_query_names[protocol]) != 0)
		protocol++;
	if (protocol == SOCKET_PROTOCOLS)
		return facts;

	const struct socket_list *list = list_with(sockets, thread, protocol, link->inode, since_ns);
	const struct socket_entry *entry = socket_list_find(list, link->inode);

	if (!entry)
		return facts;

	const struct socket_entry *peer = socket_list_peer(list, entry);
	const struct socket_entry *acceptor = socket_list_acceptor(list, entry);

	facts.acceptor = acceptor ? acceptor->inode : 0;
	facts.listening = entry->listening;
	facts.peer = peer ? peer->inode : entry->peer;
	if (protocol == SOCKET_UNIX)
		label_unix(list, entry, peer ?: acceptor, facts.label);
	else
		label_inet(sockets, list, entry, link->name, facts.label);
	return facts;
}
