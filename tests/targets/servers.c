/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * servers [on-request]: clients that wait for servers which do not read from them.  Each is a process
 * of its own.  With "on-request", there is one client, which connects when it has read a line.
 */
#include <arpa/inet.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "named_threads.h"

enum { CROWD = 40 };

struct service {
	int listener, calls;
	struct sockaddr_storage address;
	socklen_t size;
	struct service *also; /* a second server that the client connects to */
};

static int told[2];

static void tell(void)
{
	must(write(told[1], "", 1) == 1);
}

BODY accept_all(void *argument)
{
	const struct service *service = argument;

	while (accept(service->listener, NULL, NULL) >= 0)
		;
}

BODY accept_for_handler(void *service)
{
	spawn_thread("handler", idle, NULL);
	accept_all(service);
}

BODY accept_and_sleep(void *argument)
{
	const struct service *service = argument;

	for (int i = 0; i < service->calls; i++)
		must(accept(service->listener, NULL, NULL) >= 0);
}

BODY wake_often(void *unused)
{
	(void)unused;
	for (;;)
		usleep(1000);
}

BODY accept_beside_busy_thread(void *service)
{
	spawn_thread("wake_often", wake_often, NULL);
	accept_and_sleep(service);
}

/* Starts a server process.  The kernel chooses its port, or its abstract Unix address. */
static struct service serve(const char *name, void (*body)(void *), sa_family_t family, int calls)
{
	struct sockaddr_in wanted = { .sin_family = family, .sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1) };
	struct service service = { socket(family, SOCK_STREAM, 0), calls, .size = sizeof(service.address) };

	must(bind(service.listener, (void *)&wanted, family == AF_UNIX ? sizeof(family) : sizeof(wanted)) ==
	     0);
	must(getsockname(service.listener, (void *)&service.address, &service.size) == 0);
	must(listen(service.listener, CROWD) == 0);
	spawn_process(name, body, &service);
	close(service.listener);
	return service;
}

static int call(const struct service *service)
{
	int fd = socket(service->address.ss_family, SOCK_STREAM, 0);

	must(connect(fd, (const void *)&service->address, service->size) == 0);
	return fd;
}

BODY await_answers(void *argument)
{
	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);

	for (const struct service *service = argument; service; service = service->also)
		for (int i = 0; i < service->calls; i++)
			epoll_ctl(set, EPOLL_CTL_ADD, call(service), &event);
	tell();
	epoll_wait(set, &event, 1, -1);
}

BODY call_on_request(void *service)
{
	tell();
	must(getchar() != EOF);
	await_answers(service);
}

BODY read_shared_pipe(void *fd)
{
	char byte;

	must(read(*(int *)fd, &byte, 1) == 1);
}

BODY share_pipe(void *unused)
{
	int tokens[2];

	(void)unused;
	must(pipe(tokens) == 0);
	spawn_process("job", read_shared_pipe, tokens);
	tell();
	wait(NULL);
}

BODY overfill_backlog(void *service)
{
	tell();
	for (;;)
		call(service);
}

static void start_client(const char *client, void (*body)(void *), struct service service)
{
	char byte;

	spawn_process(client, body, &service);
	must(read(told[0], &byte, 1) == 1);
}

static void set_up_one_call(void)
{
	start_client("caller", call_on_request, serve("serial", accept_beside_busy_thread, AF_INET, 1));
}

static void set_up_all(void)
{
	start_client("job-server", share_pipe, (struct service){ 0 });
	start_client("tcp-pending", await_answers, serve("tcp-deaf", idle, AF_INET, 1));
	start_client("unix-pending", await_answers, serve("unix-deaf", idle, AF_UNIX, 1));
	start_client("turned-away", overfill_backlog, serve("full", idle, AF_UNIX, 0));
	start_client("handed-over", await_answers, serve("acceptor", accept_for_handler, AF_INET, 1));
	start_client("crowd", await_answers, serve("popular", accept_and_sleep, AF_INET, CROWD));

	struct service first = serve("shard", accept_and_sleep, AF_UNIX, 1);
	struct service second = serve("shard", accept_and_sleep, AF_UNIX, 1);

	first.also = &second;
	start_client("fan-out", await_answers, first);
}

int main(int argc, char **argv)
{
	must(pipe(told) == 0);
	if (argc > 1 && strcmp(argv[1], "on-request") == 0)
		set_up_one_call();
	else
		set_up_all();
	say("ready");
	sleep_forever();
}
