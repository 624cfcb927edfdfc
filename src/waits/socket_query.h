/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Asks the kernel about sockets.  sock_diag(7) is many times faster than /proc/net, and only it tells a Unix
 * socket's peer or a connection's traffic.  But for another namespace it needs the privilege to enter that.
 */
#pragma once

#include "waits/conversation.h"
#include "waits/socket_list.h"

enum socket_protocol { SOCKET_TCP, SOCKET_UDP, SOCKET_UNIX, SOCKET_PROTOCOLS };

/* "tcp", "udp" and "unix". */
extern const char *const socket_query_names[SOCKET_PROTOCOLS];

struct tcp_facts {
	bool connecting, send_full;
	bool unanswered; /* what was last sent is unacknowledged, or was acknowledged without any data */
	struct traffic sent, received;
};

/* A sock_diag socket in a thread's namespace, which is `foreign` unless it is wprof's own.  -1 on failure. */
int socket_query_open(pid_t tid, bool foreign);

/* Adds the sockets of a thread's namespace.  False if sock_diag failed, so that they came from /proc/net. */
bool socket_query_list(struct socket_list *list, enum socket_protocol protocol, pid_t tid, int diag_fd);

/* False if the connection has been closed, or sock_diag failed. */
bool socket_query_tcp(int diag_fd, const struct socket_entry *entry, struct tcp_facts *facts);

/* Whether a Unix socket has sent something that its peer has yet to read. */
bool socket_query_unix_unread(int diag_fd, uint64_t inode);
