/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a connection is doing now.  Unlike its addresses, that has to be asked of the kernel for each wait. */
#pragma once

#include "waits/socket_query.h"
#include "waits/thread_wait.h"

enum { CONNECTIONS_MAX_NAMESPACES = 8 };

struct connections {
	struct lookup_budget *budget;
	uint64_t own_namespace;
	struct diag_socket {
		uint64_t net_namespace; /* 0 if the slot is free */
		int fd;			/* -1 if it could not be opened */
		int64_t used_ns;
	} diags[CONNECTIONS_MAX_NAMESPACES];
	struct table conversations;
};

struct connection_state {
	enum socket_state state;
	bool may_await; /* it is SOCKET_OUTGOING and sent last, but perhaps only a heartbeat */
};

void connections_init(struct connections *connections, struct lookup_budget *budget);
void connections_deinit(struct connections *connections);

/* A sock_diag socket in the net_namespace of the thread's process, or -1.  Lasts until the next call. */
int connections_diag(struct connections *connections, const struct registry_thread *thread);

/* Closes the sockets that have not been used lately, since each keeps its namespace in being. */
void connections_close_unused(struct connections *connections);

/*
 * Each takes SOCKET_ACCEPTED, SOCKET_OUTGOING or SOCKET_OTHER, and returns that or a more exact state.
 * With `alone`, the thread waits on no other descriptor.
 */
struct connection_state connections_tcp_state(struct connections *connections,
					      const struct registry_thread *thread,
					      const struct socket_entry *entry, enum socket_state state,
					      bool alone);
enum socket_state connections_unix_state(struct connections *connections,
					 const struct registry_thread *thread,
					 const struct socket_entry *entry, enum socket_state state);
