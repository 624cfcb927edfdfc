/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/connections.h"

#include <unistd.h>

#include "process/task.h"

#define DIAG_LIFE_NS (2 * WAIT_VALID_NS)

enum { MAX_CONVERSATIONS = 1 << 15 };

struct known_conversation {
	uint64_t inode;
	struct conversation conversation;
};

void connections_init(struct connections *connections, struct lookup_budget *budget)
{
	*connections = (struct connections){ budget, task_read_namespace(getpid(), 0, "ns/net") };
	table_init(&connections->conversations, sizeof(uint64_t), sizeof(struct known_conversation));
}

static void close_diag(struct diag_socket *diag)
{
	if (diag->net_namespace && diag->fd >= 0)
		close(diag->fd);
	*diag = (struct diag_socket){ 0 };
}

void connections_deinit(struct connections *connections)
{
	for (size_t i = 0; i < CONNECTIONS_MAX_NAMESPACES; i++)
		close_diag(&connections->diags[i]);
	table_deinit(&connections->conversations);
}

int connections_diag(struct connections *connections, const struct registry_thread *thread)
{
	uint64_t wanted = thread->process->net_namespace;
	struct diag_socket *diag = connections->diags;

	if (!wanted)
		return -1;
	for (size_t i = 1; i < CONNECTIONS_MAX_NAMESPACES && diag->net_namespace != wanted; i++)
		if (connections->diags[i].net_namespace == wanted ||
		    connections->diags[i].used_ns < diag->used_ns)
			diag = &connections->diags[i];
	if (diag->net_namespace != wanted) {
		close_diag(diag);
		*diag = (struct diag_socket){
			wanted, socket_query_open(thread->tid, wanted != connections->own_namespace)
		};
	}
	/* A failure is not kept in use, so that it is tried again. */
	if (diag->fd >= 0 || !diag->used_ns)
		diag->used_ns = connections->budget->now_ns;
	return diag->fd;
}

void connections_close_unused(struct connections *connections)
{
	for (size_t i = 0; i < CONNECTIONS_MAX_NAMESPACES; i++)
		if (connections->budget->now_ns - connections->diags[i].used_ns > DIAG_LIFE_NS)
			close_diag(&connections->diags[i]);
}

static struct conversation *conversation_of(struct connections *connections, uint64_t inode)
{
	if (connections->conversations.count > MAX_CONVERSATIONS)
		table_clear(&connections->conversations);
	return &((struct known_conversation *)table_put(&connections->conversations, &inode, NULL))
			->conversation;
}

struct connection_state connections_tcp_state(struct connections *connections,
					      const struct registry_thread *thread,
					      const struct socket_entry *entry, enum socket_state state,
					      bool alone)
{
	int64_t now_ns = connections->budget->now_ns, lag_ns = now_ns - connections->budget->tick_ns;
	struct tcp_facts tcp;

	if (!socket_query_tcp(connections_diag(connections, thread), entry, &tcp))
		return (struct connection_state){ state };
	if (tcp.connecting || tcp.send_full)
		return (struct connection_state){ tcp.connecting ? SOCKET_CONNECTING : SOCKET_SEND_FULL };
	if (state == SOCKET_OTHER)
		return (struct connection_state){ state };

	struct exchange exchange = state == SOCKET_ACCEPTED ?
					   (struct exchange){ tcp.received, tcp.sent } :
					   (struct exchange){ tcp.sent, tcp.received, tcp.unanswered };
	struct conversation *conversation = conversation_of(connections, entry->inode);
	enum next_sender next = conversation_update(conversation, &exchange, now_ns, lag_ns);
	bool reply_due = next == SENDER_SERVER;
	/* After a request since the tick: a reading server was waiting for it, a client for its reply. */
	bool went_on = alone && exchange.requests.any && exchange.requests.age_ms * NS_PER_MS <= lag_ns;

	if (state == SOCKET_ACCEPTED)
		return (struct connection_state){ reply_due && !went_on ? SOCKET_OWES_REPLY : state };
	if (went_on || (reply_due && (alone || conversation->proven)))
		return (struct connection_state){ SOCKET_AWAITS_REPLY };
	return (struct connection_state){ next == SENDER_CLIENT ? SOCKET_ANSWERED : state, reply_due };
}

enum socket_state connections_unix_state(struct connections *connections,
					 const struct registry_thread *thread,
					 const struct socket_entry *entry, enum socket_state state)
{
	bool unread = state == SOCKET_OUTGOING &&
		      socket_query_unix_unread(connections_diag(connections, thread), entry->inode);

	return unread ? SOCKET_AWAITS_REPLY : state;
}
