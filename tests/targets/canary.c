/* SPDX-License-Identifier: GPL-3.0-or-later */
/* canary SECONDS [PROBE...]: does being profiled change what a program sees?
 *
 * Each probe is a thread that repeats one blocking system call and never retries.
 * The program handles no signal, so left alone it sees no EINTR, no short
 * transfer and no timeout that ends early. Prints one line per probe and
 * exits 1 if any call was disturbed.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "target.h"

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

enum { WAIT_MS = 50, BULK = 1 << 20, FILE_SIZE = 4 * BULK };

struct probe {
	const char *name;
	bool (*call)(void); /* true if the system call behaved as it does without a profiler */
	bool chosen;
	long calls, disturbed;
	pthread_t thread;
};

static const struct timespec wait_span = { 0, WAIT_MS * 1000000L };
static int epoll_fd, semaphore, quiet_socket[2], slow_pipe[2], fast_pipe[2], drip_socket[2], zero_fd;
static aio_context_t aio;
static int terminal_fd, ring_fd, original_fd, copy_fd;
static char *ring;
static struct io_uring_params ring_params;
static struct io_uring_sqe *ring_entry;
static struct sockaddr_in listener = { .sin_family = AF_INET };

/* Some timeouts count in jiffies, so allow one 100 Hz tick. */
static bool waited_out(double start)
{
	return now_ms() - start > WAIT_MS - 10;
}

static bool call_epoll(void)
{
	struct epoll_event event;
	double start = now_ms();
	return epoll_wait(epoll_fd, &event, 1, WAIT_MS) == 0 && waited_out(start);
}

/* Alternates between running and waiting, so an interrupt meant for running code may hit the wait. */
static bool call_epoll_race(void)
{
	struct epoll_event event;
	struct timespec brief = { 0, 20000 };
	spin_ms(0.02);
	long count = syscall(SYS_epoll_pwait2, epoll_fd, &event, 1, &brief, NULL, 0);

	return (count < 0 && errno == ENOSYS ? epoll_wait(epoll_fd, &event, 1, 1) : count) ==
	       0; /* before Linux 5.11 */
}

static bool call_sigtimedwait(void)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	return sigtimedwait(&set, NULL, &wait_span) < 0 && errno == EAGAIN;
}

static bool call_semtimedop(void)
{
	struct sembuf take = { 0, -1, 0 };
	return semtimedop(semaphore, &take, 1, &wait_span) < 0 && errno == EAGAIN;
}

static bool call_recv_timeout(void)
{
	char byte;
	return recv(quiet_socket[0], &byte, 1, 0) < 0 && errno == EAGAIN;
}

static bool call_aio(void)
{
	struct io_event event;
	struct timespec span = wait_span;
	double start = now_ms();
	return syscall(SYS_io_getevents, aio, 1, 1, &event, &span) == 0 && waited_out(start);
}

static bool call_nanosleep(void)
{
	return nanosleep(&wait_span, NULL) == 0;
}
static bool call_poll(void)
{
	return poll(NULL, 0, WAIT_MS) == 0;
}

static char source[BULK];
static bool call_write_slow(void)
{
	return write(slow_pipe[1], source, BULK) == BULK;
}
static bool call_write_fast(void)
{
	return write(fast_pipe[1], source, BULK) == BULK;
}

static bool call_waitall(void)
{
	char bytes[10];
	return recv(drip_socket[0], bytes, sizeof bytes, MSG_WAITALL) == sizeof bytes;
}

/* A read of /dev/zero and getrandom never block, but return early when a signal is pending. */
static bool call_read_zero(void)
{
	static char sink[8 * BULK];
	usleep(2000);
	return read(zero_fd, sink, sizeof sink) == sizeof sink;
}

static bool call_getrandom(void)
{
	static char sink[BULK / 4];
	usleep(2000);
	return getrandom(sink, sizeof sink, 0) == sizeof sink;
}

/* A traced thread is woken even by signals that it ignores, such as this child's SIGCHLD. */
static bool call_epoll_sigchld(void)
{
	pid_t child = fork();
	if (child == 0) {
		usleep(5000);
		_exit(0);
	}
	spin_ms(2);
	bool fine = call_epoll();
	waitpid(child, NULL, 0);
	return fine;
}

/* tcdrain's ioctl fails with EINTR if a signal is pending, even when there is no output to drain. */
static bool call_ioctl(void)
{
	usleep(2000);
	for (int i = 0; i < 2000; i++)
		if (ioctl(terminal_fd, TCSBRK, 1) != 0)
			return false;
	return true;
}

static bool call_sendfile(void)
{
	off_t offset = 0;

	usleep(2000);
	return lseek(copy_fd, 0, SEEK_SET) == 0 &&
	       sendfile(copy_fd, original_fd, &offset, FILE_SIZE) == FILE_SIZE;
}

/* Submits a short timeout and waits for it in one call, which reports success even if its wait was cut. */
static bool call_io_uring(void)
{
	static const int64_t brief[] = { 0, 50000 }; /* seconds and nanoseconds */
	unsigned *tail = (unsigned *)(ring + ring_params.sq_off.tail);
	unsigned *taken = (unsigned *)(ring + ring_params.cq_off.head);
	const volatile unsigned *completed = (unsigned *)(ring + ring_params.cq_off.tail);

	*ring_entry =
		(struct io_uring_sqe){ .opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&brief, .len = 1 };
	++*tail;
	spin_ms(0.02);
	bool fine = syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1 &&
		    *completed != *taken;

	while (*completed == *taken)
		usleep(100);
	++*taken;
	return fine;
}

/* The listener's queue is full, so the call times out. */
static bool call_connect(void)
{
	struct timeval timeout = { 0, 1000 };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
	spin_ms(0.02);
	bool fine = connect(fd, (struct sockaddr *)&listener, sizeof listener) == 0 || errno == EINPROGRESS;

	close(fd);
	return fine;
}

/* While this probe waits, the main thread spins and send_ignored sends the process an ignored signal. */
static bool call_ignored(void)
{
	return call_epoll();
}

static double cpu_wait_ms(void)
{
	char text[80] = "0 0";
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);
	bool found = read(fd, text, sizeof text - 1) > 0;

	close(fd);
	return found ? strtod(strchr(text, ' '), NULL) / 1e6 : 0;
}

/* A restart begins the timeout afresh, so the wait would end late.  Time waiting for CPU is subtracted. */
static bool call_timeout_late(void)
{
	struct timespec span = { 0, 300 * 1000000L };
	double start = now_ms() - cpu_wait_ms();
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	sigtimedwait(&set, NULL, &span);
	return now_ms() - cpu_wait_ms() - start < 550;
}

/* The kernel restarts select with the time that was left, so each stop would make it later. */
static bool call_select_late(void)
{
	double start = now_ms() - cpu_wait_ms();

	return select(0, NULL, NULL, NULL, &(struct timeval){ 0, 300000 }) == 0 &&
	       now_ms() - cpu_wait_ms() - start < 550;
}

static void *send_ignored(void *unused)
{
	for (; !finishing; usleep(500))
		kill(getpid(), SIGWINCH);
	return unused;
}

static struct probe probes[] = {
	{ .name = "epoll", .call = call_epoll },
	{ .name = "sigtimedwait", .call = call_sigtimedwait },
	{ .name = "semtimedop", .call = call_semtimedop },
	{ .name = "recv-timeout", .call = call_recv_timeout },
	{ .name = "aio", .call = call_aio },
	{ .name = "nanosleep", .call = call_nanosleep },
	{ .name = "poll", .call = call_poll },
	{ .name = "waitall", .call = call_waitall },
	{ .name = "write-slow", .call = call_write_slow },
	{ .name = "epoll-sigchld", .call = call_epoll_sigchld },
	{ .name = "epoll-race", .call = call_epoll_race },
	{ .name = "write-fast", .call = call_write_fast },
	{ .name = "read-zero", .call = call_read_zero },
	{ .name = "getrandom", .call = call_getrandom },
	{ .name = "ioctl", .call = call_ioctl },
	{ .name = "io_uring", .call = call_io_uring },
	{ .name = "connect", .call = call_connect },
	{ .name = "timeout-late", .call = call_timeout_late },
	{ .name = "select-late", .call = call_select_late },
	{ .name = "sendfile", .call = call_sendfile },
	{ .name = "ignored", .call = call_ignored },
};
enum { PROBES = sizeof probes / sizeof *probes };

static void *run_probe(void *arg)
{
	struct probe *probe = arg;
	pthread_setname_np(pthread_self(), probe->name);
	for (; !finishing; probe->calls++)
		probe->disturbed += !probe->call();
	return NULL;
}

static void *drain(void *pipe_fds)
{
	static _Thread_local char sink[1 << 16];
	int *fds = pipe_fds;
	while (read(fds[0], sink, sizeof sink) != 0)
		if (fds == slow_pipe)
			usleep(3000);
	return NULL;
}

static void *drip(void *unused)
{
	while (write(drip_socket[1], "x", 1) != 0)
		usleep(5000);
	return unused;
}

static void set_up_listener(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof listener;

	listener.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	require(!bind(fd, (struct sockaddr *)&listener, size) && !listen(fd, 0) &&
			!getsockname(fd, (struct sockaddr *)&listener, &size),
		"listen");
}

/* Returns false where io_uring is disabled. */
static bool set_up_ring(void)
{
	ring_fd = (int)syscall(SYS_io_uring_setup, 1, &ring_params);
	ring = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, IORING_OFF_SQ_RING);
	ring_entry = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, IORING_OFF_SQES);
	return ring != MAP_FAILED && ring_entry != MAP_FAILED &&
	       (ring_params.features & IORING_FEAT_SINGLE_MMAP);
}

static struct probe *find_probe(const char *name)
{
	for (int i = 0; i < PROBES; i++)
		if (strcmp(name, probes[i].name) == 0)
			return &probes[i];
	fprintf(stderr, "canary: no probe is called %s\n", name);
	exit(2);
}

static void set_up(void)
{
	struct timeval timeout = { 0, WAIT_MS * 1000 };
	pthread_t helper;

	set_up_listener();
	if (!set_up_ring())
		find_probe("io_uring")->chosen = false;
	if (find_probe("ignored")->chosen)
		require(!pthread_create(&helper, NULL, send_ignored, NULL), "pthread_create");
	require((terminal_fd = posix_openpt(O_RDWR | O_NOCTTY)) >= 0, "posix_openpt");
	require((original_fd = memfd_create("original", 0)) >= 0 &&
			(copy_fd = memfd_create("copy", 0)) >= 0 && ftruncate(original_fd, FILE_SIZE) == 0,
		"memfd_create");
	require((epoll_fd = epoll_create1(0)) >= 0, "epoll_create1");
	require((semaphore = semget(IPC_PRIVATE, 1, 0600)) >= 0, "semget");
	require((zero_fd = open("/dev/zero", O_RDONLY)) >= 0, "/dev/zero");
	require(syscall(SYS_io_setup, 1, &aio) == 0, "io_setup");
	require(!pipe(slow_pipe) && !pipe(fast_pipe), "pipe");
	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, quiet_socket) &&
			!socketpair(AF_UNIX, SOCK_STREAM, 0, drip_socket),
		"socketpair");
	require(!setsockopt(quiet_socket[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout),
		"setsockopt");
	require(!pthread_create(&helper, NULL, drain, slow_pipe) &&
			!pthread_create(&helper, NULL, drain, fast_pipe) &&
			!pthread_create(&helper, NULL, drip, NULL),
		"pthread_create");
}

int main(int argc, char **argv)
{
	for (int i = 0; i < PROBES; i++)
		probes[i].chosen = argc <= 2;
	for (int arg = 2; arg < argc; arg++)
		find_probe(argv[arg])->chosen = true;
	set_up();
	for (int i = 0; i < PROBES; i++)
		require(!probes[i].chosen || !pthread_create(&probes[i].thread, NULL, run_probe, &probes[i]),
			"pthread_create");
	for (double end = now_ms() + 1e3 * (argc > 1 ? strtod(argv[1], NULL) : 3); now_ms() < end;)
		if (!find_probe("ignored")->chosen)
			usleep(20000);
	finishing = true;

	long total = 0;
	for (int i = 0; i < PROBES; i++) {
		if (!probes[i].chosen)
			continue;
		pthread_join(probes[i].thread, NULL);
		fprintf(stderr, "canary: %-14s %7ld calls %6ld disturbed\n", probes[i].name, probes[i].calls,
			probes[i].disturbed);
		total += probes[i].disturbed;
	}
	semctl(semaphore, 0, IPC_RMID);
	fprintf(stderr, "canary: total %ld disturbed\n", total);
	return total != 0;
}
