/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * suspects MODE: waits whose cause is easily mistaken.
 *
 *   mutex      100 threads take turns at a mutex.  Its owner is always in `holding`, never in `innocent`.
 *   busy       three threads do, and its owner is always in `computing`.
 *   flock      as the first, with 60 processes and a file lock.
 *   crowd      1,000 threads wait for a mutex while its owner runs through thousands of stacks.
 *   bystander  a client waits for a server's handler, and a rival for its file lock.  Its compactor is busy.
 *   chained    the same, but the handler waits for a mutex that the only other thread holds.
 *   pair       one thread reads from a pair of Unix sockets.
 *   haystack   of 200 processes with 900 descriptors each, the last two are in a deadlock of file locks.
 *   ring       all of those processes are.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "named_threads.h"

enum { HOLD_US = 1000, REST_US = 50000, BUSY_MS = 200, DEPTH = 12, PROCESSES = 200, DESCRIPTORS = 900 };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static int wire[2];

FRAME void holding(void)
{
	must(usleep(HOLD_US) <= 0);
}

FRAME void innocent(void)
{
	must(usleep(REST_US) <= 0);
}

BODY take_mutex(void *unused)
{
	for ((void)unused;; innocent()) {
		pthread_mutex_lock(&table_lock);
		holding();
		pthread_mutex_unlock(&table_lock);
	}
}

FRAME void computing(void)
{
	for (double end = now_ms() + BUSY_MS; now_ms() < end;)
		continue;
}

BODY compute_with_mutex(void *unused)
{
	for ((void)unused;; innocent()) {
		pthread_mutex_lock(&table_lock);
		computing();
		pthread_mutex_unlock(&table_lock);
	}
}

static int open_lock(void)
{
	return open("table.lock", O_RDWR | O_CREAT, 0600);
}

BODY take_flock(void *unused)
{
	(void)unused;
	for (int fd = open_lock();; innocent()) {
		must(flock(fd, LOCK_EX) == 0);
		holding();
		flock(fd, LOCK_UN);
	}
}

/* Each of the two calls has its own return address, so each path makes another stack. */
/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME void branch(int depth)
{
	static volatile long left, right;

	for (int i = 0; !depth && i < 10000; i++)
		left++;
	if (depth && random() & 1) {
		branch(depth - 1);
		left++;
	} else if (depth) {
		branch(depth - 1);
		right--;
	}
}

BODY compute(void *unused)
{
	for ((void)unused;;)
		branch(DEPTH);
}

BODY serve(void *unused)
{
	close(wire[0]);
	must(flock(open_lock(), LOCK_EX) == 0);
	spawn_thread("compactor", compute, unused);
	spawn_thread("handler", idle, NULL);
	must(write(wire[1], "", 1) == 1);
}

BODY serve_behind_mutex(void *unused)
{
	close(wire[0]);
	pthread_mutex_lock(&table_lock);
	spawn_thread("handler", take_mutex, unused);
	must(write(wire[1], "", 1) == 1);
}

static void start_client(void (*server)(void *))
{
	char byte;

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, wire) == 0);
	spawn_process("server", server, NULL);
	close(wire[1]);
	must(read(wire[0], &byte, 1) == 1);
	spawn_process("rival", take_flock, NULL);
	prctl(PR_SET_NAME, "client");
	say("ready");
	must(read(wire[0], &byte, 1) == 1);
}

static void start_crowd(void)
{
	pthread_mutex_lock(&table_lock);
	for (int i = 0; i < 1000; i++)
		spawn_thread("waiter", take_mutex, NULL);
	prctl(PR_SET_NAME, "owner");
	say("ready");
	compute(NULL);
}

static int lock_file(int number)
{
	char name[32];

	snprintf(name, sizeof(name), "%d.lock", number);
	return flock(open(name, O_RDWR | O_CREAT, 0600), LOCK_EX);
}

/* Locks its own file, says so, and when all have done that locks another. */
BODY lock_two_files(void *numbers)
{
	const int *number = numbers;
	char byte = 0;

	close(wire[0]);
	must(lock_file(number[0]) == 0 && write(wire[1], &byte, 1) == 1 && read(wire[1], &byte, 1) == 0);
	lock_file(number[1]);
}

static void start_deadlock(int members)
{
	char byte;

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, wire) == 0);
	for (int i = 0; i < DESCRIPTORS; i++)
		must(open("/dev/null", O_RDONLY) >= 0);
	for (int i = PROCESSES; i-- > 0;) {
		spawn_process("locker", lock_two_files, (int[]){ i, i < members ? (i + 1) % members : -i });
		must(read(wire[0], &byte, 1) == 1);
	}
	close(wire[0]);
}

int main(int argc, char **argv)
{
	must(argc > 1);
	if (strcmp(argv[1], "bystander") == 0)
		start_client(serve);
	if (strcmp(argv[1], "chained") == 0)
		start_client(serve_behind_mutex);
	if (strcmp(argv[1], "pair") == 0)
		must(socketpair(AF_UNIX, SOCK_STREAM, 0, wire) == 0 && read(wire[0], &(char){ 0 }, 1) == 1);
	if (strcmp(argv[1], "crowd") == 0)
		start_crowd();
	if (strcmp(argv[1], "haystack") == 0)
		start_deadlock(2);
	if (strcmp(argv[1], "ring") == 0)
		start_deadlock(PROCESSES);
	for (int i = 0; strcmp(argv[1], "mutex") == 0 && i < 100; i++)
		spawn_thread("taker", take_mutex, NULL);
	for (int i = 0; strcmp(argv[1], "busy") == 0 && i < 3; i++)
		spawn_thread("taker", compute_with_mutex, NULL);
	for (int i = 0; strcmp(argv[1], "flock") == 0 && i < 60; i++)
		spawn_process("taker", take_flock, NULL);
	say("ready");
	sleep_forever();
}
