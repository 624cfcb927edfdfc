/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/socket_list.h"

#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/un.h>

#include "base/alloc.h"
#include "target/proc.h"

enum { UNIX_ACCEPTS_CONNECTIONS = 1 << 16, REPLY_BYTES = 32 << 10 };

/* A listener is entered under its port alone. */
struct route_entry {
	struct socket_route route;
	uint64_t inode;
};

void socket_list_init(struct socket_list *list)
{
	table_init(&list->entries, sizeof(uint64_t), sizeof(struct socket_entry));
	table_init(&list->routes, sizeof(struct socket_route), sizeof(struct route_entry));
	strings_init(&list->names);
}

void socket_list_deinit(struct socket_list *list)
{
	table_deinit(&list->entries);
	table_deinit(&list->routes);
	strings_deinit(&list->names);
}

static void add_entry(struct socket_list *list, const struct socket_entry *entry)
{
	if (entry->inode)
		*(struct socket_entry *)table_put(&list->entries, &entry->inode, NULL) = *entry;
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

/* "0100007F:1F90": one or four 32-bit words as they lie in memory, and a port. */
static bool parse_address(const char *text, struct socket_address *address)
{
	size_t digits = strcspn(text, ":"), count = digits / 8;

	if ((digits != 8 && digits != 32) || !text[digits])
		return false;
	*address = (struct socket_address){ .port = (uint16_t)strtoul(text + digits + 1, NULL, 16) };
	address->host.s6_addr32[2] = htonl(0xffff);
	for (size_t i = 0; i < count; i++) {
		char word[9] = "";

		memcpy(word, text + 8 * i, 8);
		address->host.s6_addr32[4 - count + i] = (uint32_t)strtoul(word, NULL, 16);
	}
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

		if (!entry.inode || !parse_address(words[LOCAL], &entry.route.local) ||
		    !parse_address(words[REMOTE], &entry.route.remote))
			continue;

		struct socket_route port_alone = { .local.port = entry.route.local.port };
		struct route_entry *route =
			table_put(&list->routes, entry.listening ? &port_alone : &entry.route, NULL);

		route->inode = entry.inode;
		add_entry(list, &entry);
	}
}

void socket_list_parse_unix(struct socket_list *list, char *text)
{
	enum { FLAGS = 3, INODE = 6, WORDS };

	for (char *line; (line = strsep(&text, "\n"));) {
		char *words[WORDS];

		split_words(&line, words, WORDS);
		add_entry(list,
			  &(struct socket_entry){
				  .inode = strtoull(words[INODE], NULL, 10),
				  .listening = strtoul(words[FLAGS], NULL, 16) & UNIX_ACCEPTS_CONNECTIONS,
				  .name = strings_intern(&list->names, line),
			  });
	}
}

static void read_proc_net(struct socket_list *list, pid_t tid, const char *protocol, const char *suffix,
			  void (*parse)(struct socket_list *list, char *text))
{
	AUTO_FREE char *name = xasprintf("net/%s%s", protocol, suffix);
	AUTO_FREE char *text = proc_read_all(tid, 0, name);

	parse(list, text);
}

static int open_diag(void)
{
	return socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

struct visit {
	int namespace_fd, diag_fd;
};

static void *visit_namespace(void *argument)
{
	struct visit *visit = argument;

	if (setns(visit->namespace_fd, CLONE_NEWNET) == 0)
		visit->diag_fd = open_diag();
	return NULL;
}

/* A socket stays in the namespace where it was made, so only a passing thread need go there. */
static int open_foreign_diag(pid_t tid)
{
	AUTO_CLOSE int namespace_fd = proc_open(tid, 0, "ns/net");
	struct visit visit = { namespace_fd, -1 };
	pthread_t thread;

	if (namespace_fd >= 0 && pthread_create(&thread, NULL, visit_namespace, &visit) == 0)
		pthread_join(thread, NULL);
	return visit.diag_fd;
}

static string_id intern_unix_name(struct socket_list *list, const char *bytes, size_t size)
{
	char name[sizeof(struct sockaddr_un)] = "";

	memcpy(name, bytes, MIN(size, sizeof(name) - 1));
	if (size && !name[0])
		name[0] = '@';
	return strings_intern(&list->names, name);
}

static void add_diag_message(struct socket_list *list, const struct nlmsghdr *header)
{
	const struct unix_diag_msg *message = NLMSG_DATA(header);
	struct socket_entry entry = { .inode = message->udiag_ino,
				      .listening = message->udiag_state == TCP_LISTEN };
	long left = (long)header->nlmsg_len - (long)NLMSG_LENGTH(sizeof(*message));

	for (const struct rtattr *field = (const void *)(message + 1); RTA_OK(field, left);
	     field = RTA_NEXT(field, left)) {
		if (field->rta_type == UNIX_DIAG_PEER)
			entry.peer = *(const uint32_t *)RTA_DATA(field);
		else if (field->rta_type == UNIX_DIAG_NAME)
			entry.name = intern_unix_name(list, RTA_DATA(field), RTA_PAYLOAD(field));
	}
	add_entry(list, &entry);
}

static bool receive_diag(struct socket_list *list, int fd)
{
	_Alignas(struct nlmsghdr) char reply[REPLY_BYTES];

	for (ssize_t left; (left = recv(fd, reply, sizeof(reply), MSG_DONTWAIT)) > 0;) {
		for (const struct nlmsghdr *header = (const void *)reply; NLMSG_OK(header, left);
		     header = NLMSG_NEXT(header, left)) {
			if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
				return header->nlmsg_type == NLMSG_DONE;
			add_diag_message(list, header);
		}
	}
	return false;
}

/* sock_diag(7) alone tells a Unix socket's peer. */
static bool read_diag(struct socket_list *list, pid_t tid, bool foreign)
{
	AUTO_CLOSE int fd = foreign ? open_foreign_diag(tid) : open_diag();
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ .nlmsg_len = sizeof(request),
		  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		  .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		{ .sdiag_family = AF_UNIX,
		  .udiag_states = UINT32_MAX,
		  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER },
	};

	return fd >= 0 && send(fd, &request, sizeof(request), 0) > 0 && receive_diag(list, fd);
}

void socket_list_read(struct socket_list *list, const char *protocol, pid_t tid, bool foreign)
{
	if (strcmp(protocol, "unix") != 0) {
		read_proc_net(list, tid, protocol, "", socket_list_parse_inet);
		read_proc_net(list, tid, protocol, "6", socket_list_parse_inet);
	} else if (!read_diag(list, tid, foreign)) {
		read_proc_net(list, tid, protocol, "", socket_list_parse_unix);
	}
}

const struct socket_entry *socket_list_find(const struct socket_list *list, uint64_t inode)
{
	return table_find(&list->entries, &inode);
}

const struct socket_entry *socket_list_peer(const struct socket_list *list, const struct socket_entry *entry)
{
	if (!entry->route.remote.port)
		return socket_list_find(list, entry->peer);

	const struct route_entry *back =
		table_find(&list->routes, &(struct socket_route){ entry->route.remote, entry->route.local });

	return back ? socket_list_find(list, back->inode) : NULL;
}

bool socket_list_has_listener(const struct socket_list *list, uint32_t port)
{
	return table_find(&list->routes, &(struct socket_route){ .local.port = port }) != NULL;
}
