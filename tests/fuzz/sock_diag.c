/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The replies of sock_diag, and what is made of them.  A socket pair stands for the kernel.  The input is a
 * byte that chooses the question, and then datagrams, each after its length in two bytes.
 */
#include <assert.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "waits/connections.h"

/* The kernel gives no process so high an id, so there is no /proc/net to fall back on. */
enum { NO_PID = 1 << 30, INODE = 7, MAX_DATAGRAMS = 8, MAX_DATAGRAM_BYTES = 4096 };

enum question { LIST_TCP, LIST_UNIX, STATE_TCP, STATE_UNIX, QUESTIONS };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void open_pair(int fds[2])
{
	int result = socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, fds);

	assert(result == 0);
}

static void send_replies(int fd, const uint8_t *data, size_t size)
{
	uint16_t length;

	for (size_t at = 1, count = 0; at + sizeof(length) < size && count < MAX_DATAGRAMS; count++) {
		memcpy(&length, data + at, sizeof(length));
		at += sizeof(length);
		length = (uint16_t)MIN(length % MAX_DATAGRAM_BYTES, size - at);
		send(fd, data + at, length, 0);
		at += length;
	}
}

static uint64_t hash_entry(const struct socket_list *list, const struct socket_entry *entry)
{
	const struct socket_entry *peer = socket_list_peer(list, entry);
	const struct socket_entry *acceptor = socket_list_acceptor(list, entry);
	const char *name = strings_text(&list->names, entry->name);
	const uint64_t facts[] = { entry->inode,
				   entry->listening,
				   entry->peer,
				   hash_bytes(&entry->route, sizeof(entry->route)),
				   hash_bytes(name, strlen(name)),
				   peer ? peer->inode : 0,
				   acceptor ? acceptor->inode : 0,
				   socket_list_has_listener(list, entry->route.local.port) };

	assert(entry->inode && strlen(name) < sizeof(struct sockaddr_un));
	return hash_bytes(facts, sizeof(facts));
}

/* A first datagram that holds no message fills the reader's buffer with `filler`. */
static uint64_t hash_list(enum socket_protocol protocol, const uint8_t *data, size_t size, int filler)
{
	char padding[2 * MAX_DATAGRAM_BYTES];
	struct socket_list list;
	int fds[2];

	open_pair(fds);
	send(fds[1], memset(padding, filler, sizeof(padding)), sizeof(padding), 0);
	send_replies(fds[1], data, size);
	socket_list_init(&list);

	uint64_t hash = socket_query_list(&list, protocol, NO_PID, fds[0]);

	table_each(struct socket_entry, entry, &list.entries)
		hash += hash_entry(&list, entry);
	socket_list_deinit(&list);
	close(fds[0]);
	close(fds[1]);
	return hash;
}

/* Each datagram answers one look at the same connection. */
static void follow_connection(enum question question, const uint8_t *data, size_t size)
{
	static const enum socket_state states[] = { SOCKET_OUTGOING, SOCKET_ACCEPTED, SOCKET_OTHER };
	enum socket_state state = states[(data[0] >> 4) % COUNT_OF(states)];
	struct registry_process process = { .net_namespace = 1 };
	struct registry_thread thread = { NO_PID, NO_PID, .process = &process };
	struct socket_entry entry = { INODE, .route.remote = socket_list_address((uint32_t[4]){ 1 },
										 data[0] & 4, 80) };
	struct lookup_budget budget = { 0 };
	struct connections connections;
	int fds[2];

	open_pair(fds);
	send_replies(fds[1], data, size);
	connections_init(&connections, &budget);
	connections.diags[0] = (struct diag_socket){ process.net_namespace, fds[0] };
	for (int i = 0; i < MAX_DATAGRAMS; i++) {
		budget.now_ns += 300 * NS_PER_MS;
		budget.tick_ns = budget.now_ns - 10 * NS_PER_MS;

		enum socket_state found =
			question == STATE_UNIX ?
				connections_unix_state(&connections, &thread, &entry, state) :
				connections_tcp_state(&connections, &thread, &entry, state, data[0] & 8)
					.state;

		assert(found != SOCKET_OWES_REPLY || state == SOCKET_ACCEPTED);
		assert((found != SOCKET_AWAITS_REPLY && found != SOCKET_ANSWERED) ||
		       state == SOCKET_OUTGOING);
	}
	connections_deinit(&connections);
	close(fds[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;

	enum question question = data[0] % QUESTIONS;
	enum socket_protocol protocol = question == LIST_TCP ? SOCKET_TCP : SOCKET_UNIX;

	/* A read past the end of a reply stays inside the buffer, so no sanitizer would see it. */
	if (question == LIST_TCP || question == LIST_UNIX)
		assert(hash_list(protocol, data, size, 0) == hash_list(protocol, data, size, UINT8_MAX));
	else
		follow_connection(question, data, size);
	return 0;
}
