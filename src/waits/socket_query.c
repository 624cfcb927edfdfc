/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/socket_query.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "process/proc.h"

enum { REPLY_BYTES = 32 << 10, ATTRIBUTE_BYTES = 2048 };

/* The kernel's states of a socket.  <netinet/tcp.h> has them too, but only the start of struct tcp_info. */
enum { TCP_SYN_SENT = 2, TCP_SYN_RECV, TCP_TIME_WAIT = 6, TCP_CLOSE, TCP_LISTEN = 10, TCP_CLOSING };

/* A receiver that has no reply to send acknowledges data after 40 to 200 ms.  Keep-alives come far later. */
enum { MIN_DELAYED_ACK_MS = 20, MAX_DELAYED_ACK_MS = 500 };

const char *const socket_query_names[SOCKET_PROTOCOLS] = { "tcp", "udp", "unix" };

struct namespace_job {
	int namespace_fd, diag_fd;
};

static int open_diag(void)
{
	return socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

static void *open_diag_in_namespace(void *argument)
{
	struct namespace_job *job = argument;

	if (setns(job->namespace_fd, CLONE_NEWNET) == 0)
		job->diag_fd = open_diag();
	return NULL;
}

/* A socket stays in the namespace where it was made, so only a temporary thread has to enter it. */
int socket_query_open(pid_t tid, bool foreign)
{
	if (!foreign)
		return open_diag();

	AUTO_CLOSE int namespace_fd = proc_open(tid, 0, "ns/net");
	struct namespace_job job = { namespace_fd, -1 };
	pthread_t thread;

	if (namespace_fd >= 0 && pthread_create(&thread, NULL, open_diag_in_namespace, &job) == 0)
		pthread_join(thread, NULL);
	return job.diag_fd;
}

static string_id intern_unix_name(struct socket_list *list, const char *bytes, size_t size)
{
	char name[sizeof(struct sockaddr_un)] = "";

	memcpy(name, bytes, MIN(size, sizeof(name) - 1));
	if (size && !name[0])
		name[0] = '@';
	return strings_intern(&list->names, name);
}

static void add_backlog(struct socket_list *list, uint64_t listener, const uint32_t *inodes, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*inodes); i++)
		socket_list_add_pending(list, inodes[i], listener);
}

static void add_unix(struct socket_list *list, const struct nlmsghdr *header)
{
	const struct unix_diag_msg *message = NLMSG_DATA(header);
	struct socket_entry entry = { .inode = message->udiag_ino,
				      .listening = message->udiag_state == TCP_LISTEN };
	long left = (long)header->nlmsg_len - (long)NLMSG_LENGTH(sizeof(*message));

	for (const struct rtattr *field = (const void *)(message + 1); RTA_OK(field, left);
	     field = RTA_NEXT(field, left)) {
		if (field->rta_type == UNIX_DIAG_PEER && RTA_PAYLOAD(field) >= sizeof(uint32_t))
			entry.peer = *(const uint32_t *)RTA_DATA(field);
		else if (field->rta_type == UNIX_DIAG_NAME)
			entry.name = intern_unix_name(list, RTA_DATA(field), RTA_PAYLOAD(field));
		else if (field->rta_type == UNIX_DIAG_ICONS)
			add_backlog(list, entry.inode, RTA_DATA(field), RTA_PAYLOAD(field));
	}
	socket_list_add(list, &entry);
}

static void add_tcp(struct socket_list *list, const struct nlmsghdr *header)
{
	const struct inet_diag_msg *message = NLMSG_DATA(header);
	const struct inet_diag_sockid *id = &message->id;
	bool ipv6 = message->idiag_family == AF_INET6;
	struct socket_entry entry = {
		.inode = message->idiag_inode,
		.listening = message->idiag_state == TCP_LISTEN,
		.route.local = socket_list_address(id->idiag_src, ipv6, ntohs(id->idiag_sport)),
		.route.remote = socket_list_address(id->idiag_dst, ipv6, ntohs(id->idiag_dport)),
	};

	socket_list_add(list, &entry);
}

static bool dump(struct socket_list *list, int fd, const struct nlmsghdr *request, size_t body_size,
		 void (*add)(struct socket_list *list, const struct nlmsghdr *header))
{
	_Alignas(struct nlmsghdr) char reply[REPLY_BYTES];

	if (send(fd, request, request->nlmsg_len, 0) < 0)
		return false;
	for (ssize_t left; (left = recv(fd, reply, sizeof(reply), MSG_DONTWAIT)) > 0;) {
		for (const struct nlmsghdr *header = (const void *)reply; NLMSG_OK(header, left);
		     header = NLMSG_NEXT(header, left)) {
			if (header->nlmsg_type == NLMSG_DONE)
				return header->nlmsg_len >= NLMSG_LENGTH(sizeof(int)) &&
				       *(const int *)NLMSG_DATA(header) == 0;
			if (header->nlmsg_type != request->nlmsg_type ||
			    header->nlmsg_len < NLMSG_LENGTH(body_size))
				return false;
			add(list, header);
		}
	}
	return false;
}

static bool dump_unix(struct socket_list *list, int fd)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		{ AF_UNIX, .udiag_states = UINT32_MAX,
		  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_ICONS },
	};

	return dump(list, fd, &request.header, sizeof(struct unix_diag_msg), add_unix);
}

/* Uses the older request, which gives IPv4 and IPv6 in one walk through the kernel's table. */
static bool dump_tcp(struct socket_list *list, int fd)
{
	const uint32_t every_state = (2U << TCP_CLOSING) - 1;
	const uint32_t without_inode = 1U << TCP_TIME_WAIT | 1U << TCP_SYN_RECV | 1U << TCP_CLOSE;
	struct {
		struct nlmsghdr header;
		struct inet_diag_req body;
	} request = {
		{ sizeof(request), TCPDIAG_GETSOCK, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		{ .idiag_states = every_state & ~without_inode },
	};

	return dump(list, fd, &request.header, sizeof(struct inet_diag_msg), add_tcp);
}

static char *read_proc_net(pid_t tid, enum socket_protocol protocol, const char *suffix)
{
	AUTO_FREE char *name = xasprintf("net/%s%s", socket_query_names[protocol], suffix);

	return proc_read_all(tid, 0, name);
}

bool socket_query_list(struct socket_list *list, enum socket_protocol protocol, pid_t tid, int diag_fd)
{
	/* UDP's table is small, so /proc/net is fast enough for it. */
	if (protocol != SOCKET_UDP && (protocol == SOCKET_TCP ? dump_tcp : dump_unix)(list, diag_fd))
		return true;

	AUTO_FREE char *text = read_proc_net(tid, protocol, "");
	AUTO_FREE char *ipv6 = protocol == SOCKET_UNIX ? NULL : read_proc_net(tid, protocol, "6");

	if (protocol == SOCKET_UNIX)
		socket_list_parse_unix(list, text);
	else
		socket_list_parse_inet(list, text);
	socket_list_parse_inet(list, ipv6);
	return protocol == SOCKET_UDP;
}

/* The kernel answers a request for one socket at once, with one message of the same type or an error. */
static bool ask(int fd, const struct nlmsghdr *request, struct nlmsghdr *reply, size_t size, size_t body_size)
{
	ssize_t length =
		send(fd, request, request->nlmsg_len, 0) < 0 ? -1 : recv(fd, reply, size, MSG_DONTWAIT);

	return length > 0 && NLMSG_OK(reply, length) && reply->nlmsg_type == request->nlmsg_type &&
	       reply->nlmsg_len >= NLMSG_LENGTH(body_size);
}

/* Copies as much of a reply's attribute as this kernel has. */
static void copy_attribute(const struct nlmsghdr *reply, size_t body_size, int type, void *value, size_t size)
{
	long left = (long)reply->nlmsg_len - (long)NLMSG_LENGTH(body_size);

	for (const struct rtattr *field = (const void *)((const char *)NLMSG_DATA(reply) + body_size);
	     RTA_OK(field, left); field = RTA_NEXT(field, left))
		if (field->rta_type == type)
			memcpy(value, RTA_DATA(field), MIN(size, RTA_PAYLOAD(field)));
}

static struct inet_diag_req_v2 request_for(const struct socket_route *route)
{
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(&route->remote.host);
	size_t size = ipv4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	struct inet_diag_req_v2 request = {
		.sdiag_family = ipv4 ? AF_INET : AF_INET6,
		.sdiag_protocol = IPPROTO_TCP,
		.idiag_ext = 1 << (INET_DIAG_INFO - 1) | 1 << (INET_DIAG_SKMEMINFO - 1),
		.id = { htons((uint16_t)route->local.port), htons((uint16_t)route->remote.port),
			.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
	};

	memcpy(request.id.idiag_src, route->local.host.s6_addr + sizeof(struct in6_addr) - size, size);
	memcpy(request.id.idiag_dst, route->remote.host.s6_addr + sizeof(struct in6_addr) - size, size);
	return request;
}

bool socket_query_tcp(int diag_fd, const struct socket_entry *entry, struct tcp_facts *facts)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = { { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST }, request_for(&entry->route) };
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
		char attributes[ATTRIBUTE_BYTES];
	} reply;
	uint32_t memory[SK_MEMINFO_WMEM_QUEUED + 1] = { 0 };
	struct tcp_info info = { 0 };

	if (!ask(diag_fd, &request.header, &reply.header, sizeof(reply), sizeof(reply.body)) ||
	    reply.body.idiag_inode != entry->inode)
		return false;
	copy_attribute(&reply.header, sizeof(reply.body), INET_DIAG_INFO, &info, sizeof(info));
	copy_attribute(&reply.header, sizeof(reply.body), INET_DIAG_SKMEMINFO, memory, sizeof(memory));

	int64_t ack_delay_ms = (int64_t)info.tcpi_last_data_sent - info.tcpi_last_ack_recv;

	*facts = (struct tcp_facts){
		.connecting = reply.body.idiag_state == TCP_SYN_SENT,
		/* The kernel lets a writer go on once a third of the buffer is free. */
		.send_full = (uint64_t)memory[SK_MEMINFO_WMEM_QUEUED] * 3 >
			     (uint64_t)memory[SK_MEMINFO_SNDBUF] * 2,
		.unanswered = reply.body.idiag_wqueue ||
			      (ack_delay_ms >= MIN_DELAYED_ACK_MS && ack_delay_ms <= MAX_DELAYED_ACK_MS),
		.sent = { info.tcpi_bytes_acked + reply.body.idiag_wqueue, info.tcpi_data_segs_out > 0,
			  info.tcpi_last_data_sent },
		.received = { info.tcpi_bytes_received, info.tcpi_data_segs_in > 0,
			      info.tcpi_last_data_recv },
	};
	return true;
}

bool socket_query_unix_unread(int diag_fd, uint64_t inode)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ AF_UNIX, .udiag_ino = (uint32_t)inode, .udiag_show = UDIAG_SHOW_RQLEN,
		  .udiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg body;
		char attributes[ATTRIBUTE_BYTES];
	} reply;
	struct unix_diag_rqlen queues = { 0 };

	if (ask(diag_fd, &request.header, &reply.header, sizeof(reply), sizeof(reply.body)))
		copy_attribute(&reply.header, sizeof(reply.body), UNIX_DIAG_RQLEN, &queues, sizeof(queues));
	return queues.udiag_wqueue > 0;
}
