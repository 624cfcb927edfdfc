/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Labels sockets and finds their peers, from a cached list for each protocol and network namespace. */
#pragma once

#include "waits/connections.h"

enum { SOCKET_LABEL_SIZE = 128 };

struct sockets {
	struct lookup_budget *budget;
	struct table lists;
	struct connections connections;
	uint64_t described, unlisted; /* counts of look-ups, and of those that found no such socket */
	uint32_t first_ephemeral_port, last_ephemeral_port;
};

struct socket_facts {
	char label[SOCKET_LABEL_SIZE]; /* at least the protocol */
	enum resource_kind kind;
	enum socket_state state;
	bool may_await;	   /* as in struct connection_state */
	uint64_t peer;	   /* the inode of the other end, if that is in the same namespace */
	uint64_t acceptor; /* the inode of the listener that it connected to, if known */
	bool listening;
};

void sockets_init(struct sockets *sockets, struct lookup_budget *budget);
void sockets_deinit(struct sockets *sockets);

/* Describes a socket of the thread's that was first seen at `since_ns`, and that it may wait on `alone`. */
struct socket_facts sockets_describe(struct sockets *sockets, const struct registry_thread *thread,
				     const struct fd_symlink *symlink, int64_t since_ns, bool alone);
