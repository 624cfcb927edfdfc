/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sockets of one protocol in one network namespace, at one moment. */
#pragma once

#include <netinet/in.h>
#include <sys/types.h>

#include "base/strings.h"
#include "base/table.h"

/* IPv4 addresses are held in their IPv6 form, so that both ends of a connection agree. */
struct socket_address {
	struct in6_addr host;
	uint32_t port;
};

struct socket_route {
	struct socket_address local, remote;
};

struct socket_entry {
	uint64_t inode;
	bool listening;
	struct socket_route route; /* TCP and UDP */
	string_id name;		   /* Unix: a path, or "@" and an abstract name */
	uint64_t peer;		   /* Unix: the other end's inode, or 0 */
};

struct socket_list {
	struct table entries, routes, backlog;
	struct strings names;
};

void socket_list_init(struct socket_list *list);
void socket_list_deinit(struct socket_list *list);

/* Ignores an entry without an inode, such as a connection that has yet to be accepted. */
void socket_list_add(struct socket_list *list, const struct socket_entry *entry);

/* Records that a Unix socket's connection is in a listener's backlog. */
void socket_list_add_pending(struct socket_list *list, uint64_t inode, uint64_t listener);

/* Makes an address from one word (IPv4) or four (IPv6) in network order. */
struct socket_address socket_list_address(const uint32_t *words, bool ipv6, uint16_t port);

/* These two add the sockets in a file of /proc/net.  They overwrite the text, which may be NULL. */
void socket_list_parse_inet(struct socket_list *list, char *text);
void socket_list_parse_unix(struct socket_list *list, char *text);

/* These two return NULL if there is no such socket. */
const struct socket_entry *socket_list_find(const struct socket_list *list, uint64_t inode);
const struct socket_entry *socket_list_peer(const struct socket_list *list, const struct socket_entry *entry);

/* The listener that a socket has connected to, or NULL.  For a Unix socket, only until it is accepted. */
const struct socket_entry *socket_list_acceptor(const struct socket_list *list,
						const struct socket_entry *entry);

bool socket_list_has_listener(const struct socket_list *list, uint32_t port);

/* Whether the remote address is one of this host's. */
bool socket_list_is_local(const struct socket_route *route);
