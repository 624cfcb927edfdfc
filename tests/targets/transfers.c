/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * transfers KIND COUNT: large transfers, which an interrupt would cut short.  Prints how many were short.
 *
 *   pipe, sendfile, copy   each in a new process, as in a pipeline or a build
 *   late                   each to a pipe, in a new process that first computes for 100 ms
 *   server                 each to a pipe, in a new process that first sleeps briefly 1,000 times
 *   steady                 each by sendfile, all in one thread
 *   ring                   each a read by a new io_uring worker; exits 77 where io_uring is disabled
 */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "target.h"

enum { SIZE = 8 << 20, RING_READ_SIZE = 1 << 20 };

static char data[SIZE];
static int source;

FRAME bool write_to_pipe(void)
{
	int ends[2];

	require(pipe(ends) == 0, "pipe");
	if (fork() == 0) {
		close(ends[1]);
		while (read(ends[0], data, 65536) > 0)
			continue;
		_exit(0);
	}
	return write(ends[1], data, SIZE) == SIZE;
}

FRAME bool compute_and_write(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	return write_to_pipe();
}

FRAME bool serve_and_write(void)
{
	for (int i = 0; i < 1000; i++)
		usleep(100);
	return write_to_pipe();
}

FRAME bool send_file(void)
{
	int sink = memfd_create("sink", 0);
	bool whole = sendfile(sink, source, &(off_t){ 0 }, SIZE) == SIZE;

	close(sink);
	return whole;
}

FRAME bool copy_file(void)
{
	return copy_file_range(source, &(off_t){ 0 }, memfd_create("sink", 0), NULL, SIZE, 0) == SIZE;
}

FRAME bool read_by_worker(void)
{
	struct io_uring_params params = { 0 };
	int fd = (int)syscall(SYS_io_uring_setup, 1, &params);
	char *ring = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);

	if (ring == MAP_FAILED || request == MAP_FAILED)
		_exit(77);
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
					  .flags = IOSQE_ASYNC,
					  .fd = open("/dev/urandom", O_RDONLY),
					  .addr = (uintptr_t)data,
					  .len = RING_READ_SIZE };
	++*(unsigned *)(ring + params.sq_off.tail);
	require(syscall(SYS_io_uring_enter, fd, 1, 0, 0, NULL, 0) == 1, "io_uring_enter");
	while (syscall(SYS_io_uring_enter, fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 0)
		continue;
	return ((struct io_uring_cqe *)(ring + params.cq_off.cqes))->res == RING_READ_SIZE;
}

static bool in_new_process(bool (*transfer)(void))
{
	int status;

	if (fork() == 0)
		_exit(!transfer());
	require(wait(&status) > 0 && WIFEXITED(status), "wait");
	if (WEXITSTATUS(status) > 1)
		exit(WEXITSTATUS(status));
	return status == 0;
}

static const struct kind {
	const char *name;
	bool (*transfer)(void);
	bool one_thread;
} kinds[] = {
	{ "pipe", write_to_pipe },     { "sendfile", send_file },
	{ "copy", copy_file },	       { "late", compute_and_write },
	{ "steady", send_file, true }, { "ring", read_by_worker },
	{ "server", serve_and_write }, { NULL },
};

int main(int argc, char **argv)
{
	const struct kind *kind = kinds;
	int cut = 0;

	require(argc == 3, "usage");
	while (kind->name && strcmp(kind->name, argv[1]) != 0)
		kind++;
	require(kind->name, "usage");
	source = memfd_create("source", 0);
	require(write(source, data, SIZE) == SIZE, "write");
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
		cut += !(kind->one_thread ? kind->transfer() : in_new_process(kind->transfer));
	printf("%d\n", cut);
	return 0;
}
