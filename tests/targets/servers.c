/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * servers [on-request]: clients that wait for servers which do not read from them.  Each is a process
 * of its own.  With "on-request", there is one client, which calls when it has read a line.
 */
#include <arpa/inet.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "actors.h"

enum { CROWD = 40 };

struct service {
	int listener, calls;
	struct sockaddr_storage address;
	socklen_t size;
	struct service *also; /* for the client to call as well */
};

static int told[2];

static void tell(void)
{
	must(write(told[1], "", 1) == 1);
}

ACTOR accept_all(void *argument)
{
	const struct service *service = argument;

	while (accept(service->listener, NULL, NULL) >= 0)
		;
}

ACTOR accept_for_handler(void *service)
{
	cast_thread("handler", idle, NULL);
	accept_all(service);
}

ACTOR accept_and_rest(void *argument)
{
	const struct service *service = argument;

	for (int i = 0; i < service->calls; i++)
		must(accept(service->listener, NULL, NULL) >= 0);
}

ACTOR fidget(void *unused)
{
	(void)unused;
	for (;;)
		usleep(1000);
}

ACTOR accept_beside_fidget(void *service)
{
	cast_thread("fidget", fidget, NULL);
	accept_and_rest(service);
}

/* The kernel makes up the address. */
static struct service serve(const char *name, void (*act)(void *), sa_family_t family, int calls)
{
	struct sockaddr_in wanted = { .sin_family = family, .sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1) };
	struct service service = { socket(family, SOCK_STREAM, 0), calls, .size = sizeof(service.address) };

	must(bind(service.listener, (void *)&wanted, family == AF_UNIX ? sizeof(family) : sizeof(wanted)) ==
	     0);
	must(getsockname(service.listener, (void *)&service.address, &service.size) == 0);
	must(listen(service.listener, CROWD) == 0);
	cast_process(name, act, &service);
	close(service.listener);
	return service;
}

static int call(const struct service *service)
{
	int fd = socket(service->address.ss_family, SOCK_STREAM, 0);

	must(connect(fd, (const void *)&service->address, service->size) == 0);
	return fd;
}

ACTOR await_answers(void *argument)
{
	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);

	for (const struct service *service = argument; service; service = service->also)
		for (int i = 0; i < service->calls; i++)
			epoll_ctl(set, EPOLL_CTL_ADD, call(service), &event);
	tell();
	epoll_wait(set, &event, 1, -1);
}

ACTOR call_on_cue(void *service)
{
	tell();
	must(getchar() != EOF);
	await_answers(service);
}

ACTOR read_shared_pipe(void *fd)
{
	char byte;

	must(read(*(int *)fd, &byte, 1) == 1);
}

ACTOR share_pipe(void *unused)
{
	int tokens[2];

	(void)unused;
	must(pipe(tokens) == 0);
	cast_process("job", read_shared_pipe, tokens);
	tell();
	wait(NULL);
}

ACTOR overfill_backlog(void *service)
{
	tell();
	for (;;)
		call(service);
}

static void stage(const char *client, void (*act)(void *), struct service service)
{
	char byte;

	cast_process(client, act, &service);
	must(read(told[0], &byte, 1) == 1);
}

static void stage_one_call(void)
{
	stage("caller", call_on_cue, serve("serial", accept_beside_fidget, AF_INET, 1));
}

static void stage_all(void)
{
	stage("job-server", share_pipe, (struct service){ 0 });
	stage("tcp-pending", await_answers, serve("tcp-deaf", idle, AF_INET, 1));
	stage("unix-pending", await_answers, serve("unix-deaf", idle, AF_UNIX, 1));
	stage("turned-away", overfill_backlog, serve("full", idle, AF_UNIX, 0));
	stage("handed-over", await_answers, serve("acceptor", accept_for_handler, AF_INET, 1));
	stage("crowd", await_answers, serve("popular", accept_and_rest, AF_INET, CROWD));

	struct service first = serve("shard", accept_and_rest, AF_UNIX, 1);
	struct service second = serve("shard", accept_and_rest, AF_UNIX, 1);

	first.also = &second;
	stage("fan-out", await_answers, first);
}

int main(int argc, char **argv)
{
	must(pipe(told) == 0);
	if (argc > 1 && strcmp(argv[1], "on-request") == 0)
		stage_one_call();
	else
		stage_all();
	announce();
	rest();
}
