/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * rpc SECONDS [deadlock]: a slow service whose cause is two waits away.
 *
 * An idle parent forks a client and a server. The client waits on a socket
 * for the server, whose handler waits for journal_lock, which the thread
 * "flusher" holds while it sleeps in flush_journal. With "deadlock", two
 * threads of one process take journal_lock and index_lock in opposite orders.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noipa)) static void
#define NO_TAIL_CALL __asm__ volatile("")

pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

FRAME flush_journal(void)
{
	usleep(40000);
	NO_TAIL_CALL;
}

static void *flusher(void *unused)
{
	pthread_setname_np(pthread_self(), "flusher");
	for (;;) {
		pthread_mutex_lock(&journal_lock);
		flush_journal();
		pthread_mutex_unlock(&journal_lock);
		usleep(1000);
	}
	return unused;
}

FRAME handle_request(int fd)
{
	char byte;
	if (read(fd, &byte, 1) != 1)
		_exit(0);
	pthread_mutex_lock(&journal_lock);
	pthread_mutex_unlock(&journal_lock);
	if (send(fd, &byte, 1, MSG_NOSIGNAL) != 1)
		_exit(0);
}

FRAME serve(int fd)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll_fd = epoll_create1(0);
	pthread_t thread;
	pthread_setname_np(pthread_self(), "server");
	pthread_create(&thread, NULL, flusher, NULL);
	epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event);
	for (;;)
		if (epoll_wait(epoll_fd, &event, 1, -1) == 1)
			handle_request(fd);
}

FRAME call_server(int fd)
{
	char byte = 0;
	if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
		_exit(1);
}

FRAME run_client(int fd, unsigned seconds)
{
	pthread_setname_np(pthread_self(), "client");
	alarm(seconds);
	for (;;) {
		call_server(fd);
		usleep(2000);
	}
}

FRAME take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	usleep(100000);
	pthread_mutex_lock(second);
	NO_TAIL_CALL;
}

static void *indexer(void *unused)
{
	pthread_setname_np(pthread_self(), "indexer");
	take_both(&index_lock, &journal_lock);
	return unused;
}

int main(int argc, char **argv)
{
	unsigned seconds = argc > 1 ? (unsigned)atoi(argv[1]) : 3;
	int ends[2];
	if (argc > 2) {
		pthread_t thread;
		alarm(seconds);
		pthread_create(&thread, NULL, indexer, NULL);
		take_both(&journal_lock, &index_lock);
	}
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		return 2;
	for (int side = 0; side < 2; side++) {
		if (fork() != 0)
			continue;
		close(ends[!side]);
		if (side == 0)
			serve(ends[side]);
		run_client(ends[side], seconds);
	}
	close(ends[0]);
	close(ends[1]);
	while (wait(NULL) > 0)
		;
	return 0;
}
