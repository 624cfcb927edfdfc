/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/socket_list.h"

#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

enum { UNIX_ACCEPTS_CONNECTIONS = 1 << 16 };

struct route_entry {
	struct socket_route route;
	uint64_t inode;
};

struct backlog_entry {
	uint64_t inode, listener;
};

void socket_list_init(struct socket_list *list)
{
	table_init(&list->entries, sizeof(uint64_t), sizeof(struct socket_entry));
	table_init(&list->routes, sizeof(struct socket_route), sizeof(struct route_entry));
	table_init(&list->backlog, sizeof(uint64_t), sizeof(struct backlog_entry));
	strings_init(&list->names);
}

void socket_list_deinit(struct socket_list *list)
{
	table_deinit(&list->entries);
	table_deinit(&list->routes);
	table_deinit(&list->backlog);
	strings_deinit(&list->names);
}

/* These two make route keys for unconnected sockets.  No real connection has a port of 0. */
static struct socket_route listener_key(uint32_t port)
{
	return (struct socket_route){ .local.port = port };
}

static struct socket_route receiver_key(uint32_t port)
{
	return (struct socket_route){ .remote.port = port };
}

static void add_route(struct socket_list *list, const struct socket_entry *entry)
{
	struct socket_route key = entry->route;

	if (!key.remote.port)
		key = entry->listening ? listener_key(key.local.port) : receiver_key(key.local.port);
	((struct route_entry *)table_put(&list->routes, &key, NULL))->inode = entry->inode;
}

static const struct socket_entry *find_route(const struct socket_list *list, struct socket_route key)
{
	const struct route_entry *route = table_find(&list->routes, &key);

	return route ? socket_list_find(list, route->inode) : NULL;
}

void socket_list_add(struct socket_list *list, const struct socket_entry *entry)
{
	if (!entry->inode)
		return;
	*(struct socket_entry *)table_put(&list->entries, &entry->inode, NULL) = *entry;
	if (entry->route.local.port)
		add_route(list, entry);
}

void socket_list_add_pending(struct socket_list *list, uint64_t inode, uint64_t listener)
{
	((struct backlog_entry *)table_put(&list->backlog, &inode, NULL))->listener = listener;
}

struct socket_address socket_list_address(const uint32_t *words, bool ipv6, uint16_t port)
{
	struct socket_address address = { .host.s6_addr32 = { 0, 0, htonl(0xffff), words[0] }, .port = port };

	if (ipv6)
		memcpy(&address.host, words, sizeof(address.host));
	return address;
}

/* Cuts the next word off a line.  "" at its end. */
static char *next_word(char **line)
{
	char *word = *line + strspn(*line, " "), *end = word + strcspn(word, " ");

	*line = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static void split_words(char **line, char **words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = next_word(line);
}

/* Parses "0100007F:1F90": one or four 32-bit words as they lie in memory, and a port. */
static bool parse_address(const char *text, struct socket_address *address)
{
	size_t digits = strcspn(text, ":");
	uint32_t words[4];

	if ((digits != 8 && digits != 32) || !text[digits])
		return false;
	for (size_t i = 0; i < digits / 8; i++) {
		char word[9] = "";

		memcpy(word, text + 8 * i, 8);
		words[i] = (uint32_t)strtoul(word, NULL, 16);
	}
	*address = socket_list_address(words, digits == 32, (uint16_t)strtoul(text + digits + 1, NULL, 16));
	return true;
}

void socket_list_parse_inet(struct socket_list *list, char *text)
{
	enum { LOCAL = 1, REMOTE, STATE, INODE = 9, WORDS };

	for (char *line; (line = strsep(&text, "\n"));) {
		char *words[WORDS];

		split_words(&line, words, WORDS);

		struct socket_entry entry = { .inode = strtoull(words[INODE], NULL, 10),
					      .listening = strtoul(words[STATE], NULL, 16) == TCP_LISTEN };

		if (parse_address(words[LOCAL], &entry.route.local) &&
		    parse_address(words[REMOTE], &entry.route.remote))
			socket_list_add(list, &entry);
	}
}

void socket_list_parse_unix(struct socket_list *list, char *text)
{
	enum { FLAGS = 3, INODE = 6, WORDS };

	for (char *line; (line = strsep(&text, "\n"));) {
		char *words[WORDS];

		split_words(&line, words, WORDS);

		struct socket_entry entry = {
			.inode = strtoull(words[INODE], NULL, 10),
			.listening = strtoul(words[FLAGS], NULL, 16) & UNIX_ACCEPTS_CONNECTIONS,
			.name = strings_intern(&list->names, line),
		};

		socket_list_add(list, &entry);
	}
}

const struct socket_entry *socket_list_find(const struct socket_list *list, uint64_t inode)
{
	return table_find(&list->entries, &inode);
}

const struct socket_entry *socket_list_peer(const struct socket_list *list, const struct socket_entry *entry)
{
	const struct socket_address *local = &entry->route.local, *remote = &entry->route.remote;

	if (!remote->port)
		return socket_list_find(list, entry->peer);

	const struct socket_entry *peer = find_route(list, (struct socket_route){ *remote, *local });

	/* A UDP server's socket is seldom connected, so look it up by its port alone. */
	if (!peer && socket_list_is_local(&entry->route))
		peer = find_route(list, receiver_key(remote->port));
	return peer;
}

const struct socket_entry *socket_list_acceptor(const struct socket_list *list,
						const struct socket_entry *entry)
{
	const struct backlog_entry *pending = table_find(&list->backlog, &entry->inode);

	if (pending)
		return socket_list_find(list, pending->listener);
	if (!entry->route.remote.port || !socket_list_is_local(&entry->route))
		return NULL;
	return find_route(list, listener_key(entry->route.remote.port));
}

bool socket_list_is_local(const struct socket_route *route)
{
	const struct in6_addr *host = &route->remote.host;

	return IN6_ARE_ADDR_EQUAL(host, &route->local.host) ||
	       (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

bool socket_list_has_listener(const struct socket_list *list, uint32_t port)
{
	return find_route(list, listener_key(port)) != NULL;
}
