/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Labels and peers for sockets, from lists that are kept for each network namespace. */
#pragma once

#include "waits/descriptor.h"
#include "waits/pace.h"
#include "waits/roster.h"

enum { SOCKET_LABEL_SIZE = 128 };

struct sockets {
	struct budget *budget;
	struct table lists;
	uint64_t own_namespace;
	uint32_t first_ephemeral_port, last_ephemeral_port;
};

struct socket_facts {
	char label[SOCKET_LABEL_SIZE]; /* at least the protocol */
	uint64_t peer;		       /* the inode of the other end, if that is in the same namespace */
	uint64_t acceptor;	       /* that of the listener that was called, if it is known */
	bool listening;
};

void sockets_init(struct sockets *sockets, struct budget *budget);
void sockets_deinit(struct sockets *sockets);

/* For a socket of the thread's that has been known of since `since_ns`. */
struct socket_facts sockets_describe(struct sockets *sockets, const struct roster_thread *thread,
				     const struct link *link, int64_t since_ns);
