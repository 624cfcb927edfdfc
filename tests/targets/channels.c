/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * channels: one thread asleep on each kind of descriptor, child and file lock, named
 * after it.  Two processes, "far" and "far-threads", hold the other ends.
 * Prints the TCP and UDP ports.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "named_threads.h"

enum { NEAR, FAR, CROWD = 40 };

enum channel { PIPE, FULL_PIPE, FIFO, PAIR, POLLED, SELECTED, SERVED, UNIX, TCP, ACCEPTED, UDP, CHANNELS };

static int ends[CHANNELS][2], listener, unix_listener, told[2];
static char whole[] = "whole.lock", records[] = "records.lock", description[] = "description.lock";
static char unopened[] = "unopened.fifo";

BODY read_one(void *fd)
{
	char byte;

	must(read(*(int *)fd, &byte, 1) == 1);
}

BODY receive_one(void *fd)
{
	char byte;

	recv(*(int *)fd, &byte, 1, 0);
}

BODY write_much(void *fd)
{
	while (write(*(int *)fd, ends, sizeof(ends)) > 0)
		;
}

BODY splice_to_file(void *fd)
{
	splice(*(int *)fd, NULL, open("spliced", O_WRONLY | O_CREAT, 0600), NULL, 1, 0);
}

BODY send_program(void *fd)
{
	while (sendfile(*(int *)fd, open("/proc/self/exe", O_RDONLY), NULL, 1 << 20) > 0)
		;
}

/* tee waits for its input.  Its output is a pipe without a reader, which must not be named instead. */
BODY tee_one(void *fd)
{
	int other[2];

	must(pipe(other) == 0 && close(other[0]) == 0);
	tee(*(int *)fd, other[1], 1, 0);
}

BODY vmsplice_one(void *fd)
{
	char byte;

	vmsplice(*(int *)fd, &(struct iovec){ &byte, 1 }, 1, 0);
}

BODY accept_one(void *fd)
{
	must(accept(*(int *)fd, NULL, NULL) >= 0);
}

BODY poll_one(void *fd)
{
	poll(&(struct pollfd){ *(int *)fd, POLLIN, 0 }, 1, -1);
}

BODY poll_crowd(void *fd)
{
	struct pollfd entries[CROWD] = { { *(int *)fd, POLLIN, 0 } };

	for (int i = 1; i < CROWD; i++)
		entries[i] = (struct pollfd){ eventfd(0, 0), POLLIN, 0 };
	poll(entries, CROWD, -1);
}

BODY select_one(void *fd)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(*(int *)fd, &set);
	select(*(int *)fd + 1, &set, NULL, NULL, NULL);
}

/* The set also has an eventfd, as event loops have for waking themselves. */
BODY epoll_one(void *fd)
{
	struct epoll_event event = { .events = EPOLLIN };
	int set = epoll_create1(0);

	epoll_ctl(set, EPOLL_CTL_ADD, *(int *)fd, &event);
	epoll_ctl(set, EPOLL_CTL_ADD, eventfd(0, 0), &event);
	epoll_wait(set, &event, 1, -1);
}

BODY open_fifo(void *path)
{
	must(open(path, O_RDONLY) >= 0);
}

BODY lock_whole(void *path)
{
	flock(open(path, O_RDWR | O_CREAT, 0600), LOCK_EX);
}

static void lock_bytes(const char *path, int command, off_t first)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = first, .l_len = 10 };

	must(fcntl(open(path, O_RDWR | O_CREAT, 0600), command, &range) == 0);
}

BODY lock_second_record(void *path)
{
	lock_bytes(path, F_SETLKW, 10);
}

BODY lock_from_position(void *path)
{
	int fd = open(path, O_RDWR);

	must(lseek(fd, 15, SEEK_SET) == 15 && lockf(fd, F_LOCK, 1) == 0);
}

BODY lock_description(void *path)
{
	lock_bytes(path, F_OFD_SETLKW, 0);
}

BODY await_child(void *child)
{
	waitpid(*(pid_t *)child, NULL, 0);
}

BODY await_only_child(void *unused)
{
	siginfo_t info;

	spawn_process("grandchild", idle, unused);
	waitid(P_ALL, 0, &info, WEXITED);
}

BODY await_signal(void *unused)
{
	sigset_t none;

	spawn_process("signaller", idle, unused);
	sigemptyset(&none);
	sigsuspend(&none);
}

/* Waits for the older of two children through a pidfd, or by its pid on a kernel without pidfds. */
BODY await_older_child(void *unused)
{
	enum { PIDFD_OPEN = 434, ID_TYPE_PIDFD = 3 };
	pid_t older = spawn_process("older", idle, unused);
	siginfo_t info;

	spawn_process("younger", idle, unused);
	waitid((idtype_t)ID_TYPE_PIDFD, (id_t)syscall(PIDFD_OPEN, older, 0), &info, WEXITED);
	await_child(&older);
}

static int stay(void *unused)
{
	(void)unused;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "unborn");
	sleep_forever();
}

BODY await_exec(void *unused)
{
	static _Alignas(16) char stack[64 << 10];

	clone(stay, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, unused);
}

static int bind_loopback(int type, struct sockaddr_in *address)
{
	int fd = socket(AF_INET, type, 0);
	socklen_t size = sizeof(*address);

	*address = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	must(bind(fd, (void *)address, size) == 0 && getsockname(fd, (void *)address, &size) == 0);
	return fd;
}

static void connect_ends(int *caller, int *called, int server, const void *address, socklen_t size)
{
	*caller = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);
	must(listen(server, 4) == 0 && connect(*caller, address, size) == 0);
	*called = accept(server, NULL, NULL);
}

static void make_sockets(struct sockaddr_in *tcp, struct sockaddr_in *udp)
{
	struct sockaddr_un path = { AF_UNIX, "service.sock" };

	for (int i = PAIR; i <= SERVED; i++)
		must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends[i]) == 0);
	unlink(path.sun_path);
	unix_listener = socket(AF_UNIX, SOCK_STREAM, 0);
	must(bind(unix_listener, (void *)&path, sizeof(path)) == 0);
	connect_ends(&ends[UNIX][NEAR], &ends[UNIX][FAR], unix_listener, &path, sizeof(path));
	listener = bind_loopback(SOCK_STREAM, tcp);
	connect_ends(&ends[TCP][NEAR], &ends[TCP][FAR], listener, tcp, sizeof(*tcp));
	connect_ends(&ends[ACCEPTED][FAR], &ends[ACCEPTED][NEAR], listener, tcp, sizeof(*tcp));
	ends[UDP][FAR] = bind_loopback(SOCK_DGRAM, udp);
	ends[UDP][NEAR] = socket(AF_INET, SOCK_DGRAM, 0);
	must(connect(ends[UDP][NEAR], (void *)udp, sizeof(*udp)) == 0);
}

static void make_pipes(void)
{
	int backwards[2];

	must(pipe(ends[PIPE]) == 0 && pipe(backwards) == 0 && pipe(told) == 0);
	ends[FULL_PIPE][NEAR] = backwards[1];
	ends[FULL_PIPE][FAR] = backwards[0];
	mkfifo("jobs.fifo", 0600);
	mkfifo(unopened, 0600);
	ends[FIFO][FAR] = open("jobs.fifo", O_RDWR);
	ends[FIFO][NEAR] = open("jobs.fifo", O_RDONLY);
}

static void close_side(int side)
{
	for (int i = 0; i < CHANNELS; i++)
		close(ends[i][side]);
}

BODY run_far(void *unused)
{
	(void)unused;
	close_side(NEAR);
	lock_whole(whole);
	lock_second_record(records);
	lock_description(description);
	must(write(told[1], "", 1) == 1);
}

BODY run_far_threads(void *unused)
{
	(void)unused;
	close_side(NEAR);
	for (int i = 0; i < CHANNELS; i++)
		if (i != SERVED && i != UDP && i != POLLED)
			close(ends[i][FAR]);
	spawn_thread("far-loop", epoll_one, &ends[SERVED][FAR]);
	spawn_thread("far-udp", receive_one, &ends[UDP][FAR]);
	spawn_thread("far-crowd", poll_crowd, &ends[POLLED][FAR]);
	must(write(told[1], "", 1) == 1);
}

/* Locks a range of the same file that no waiter wants, so this process must not be blamed. */
BODY run_bystander(void *unused)
{
	(void)unused;
	lock_bytes(records, F_SETLKW, 0);
	must(write(told[1], "", 1) == 1);
}

int main(void)
{
	static pid_t bystander;
	static int own_fifo;
	struct sockaddr_in tcp, udp;

	make_pipes();
	make_sockets(&tcp, &udp);
	spawn_process("far", run_far, NULL);
	spawn_process("far-threads", run_far_threads, NULL);
	close_side(FAR);
	bystander = spawn_process("bystander", run_bystander, NULL);
	spawn_process("parent", await_only_child, NULL);
	spawn_process("suspended", await_signal, NULL);
	spawn_process("pidfd", await_older_child, NULL);
	spawn_process("vforker", await_exec, NULL);
	for (int i = 0; i < 3; i++)
		read_one(&told[0]);

	spawn_thread("pipe", read_one, &ends[PIPE][NEAR]);
	spawn_thread("full-pipe", write_much, &ends[FULL_PIPE][NEAR]);
	spawn_thread("splice", splice_to_file, &ends[PIPE][NEAR]);
	spawn_thread("sendfile", send_program, &ends[FULL_PIPE][NEAR]);
	spawn_thread("tee", tee_one, &ends[PIPE][NEAR]);
	spawn_thread("vmsplice", vmsplice_one, &ends[PIPE][NEAR]);
	spawn_thread("fifo", read_one, &ends[FIFO][NEAR]);
	mkfifo("own.fifo", 0600);
	own_fifo = open("own.fifo", O_RDWR);
	spawn_thread("own-fifo", read_one, &own_fifo);
	spawn_thread("opener", open_fifo, unopened);
	spawn_thread("pair", receive_one, &ends[PAIR][NEAR]);
	spawn_thread("poll", poll_one, &ends[POLLED][NEAR]);
	spawn_thread("select", select_one, &ends[SELECTED][NEAR]);
	spawn_thread("served", read_one, &ends[SERVED][NEAR]);
	spawn_thread("unix", read_one, &ends[UNIX][NEAR]);
	spawn_thread("unix-accept", accept_one, &unix_listener);
	spawn_thread("tcp", receive_one, &ends[TCP][NEAR]);
	spawn_thread("tcp-accepted", read_one, &ends[ACCEPTED][NEAR]);
	spawn_thread("tcp-accept", accept_one, &listener);
	spawn_thread("epoll", epoll_one, &listener);
	spawn_thread("helper", epoll_one, &ends[PIPE][NEAR]);
	spawn_thread("udp", receive_one, &ends[UDP][NEAR]);
	spawn_thread("flock", lock_whole, whole);
	spawn_thread("fcntl", lock_second_record, records);
	spawn_thread("lockf", lock_from_position, records);
	spawn_thread("description", lock_description, description);
	spawn_thread("waitpid", await_child, &bystander);
	printf("%d %d\n", ntohs(tcp.sin_port), ntohs(udp.sin_port));
	fflush(stdout);
	sleep_forever();
}
