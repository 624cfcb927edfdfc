/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * wakers cond|sem|futex|int80|eventfd|tcp: two threads end the waits of "waiter".  "chatty" ends most of
 * them, but "rare" ends the long ones.  "decoy" runs far more than either, and wakes only "other".  For each
 * line that it reads, the program prints rare's percentage of the time waited since the line before.
 *
 * wakers timers: timers end every wait, on the CPU of a thread that never sleeps.
 * wakers long: for each line, a new thread ends the wait of "waiter" after 1.5 s, and exits.
 * wakers crowd: twelve threads each wait on a word of their own, which nothing writes.
 */
#include <arpa/inet.h>
#include <linux/futex.h>
#include <netinet/tcp.h>
#include <semaphore.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "named_threads.h"

enum { COND, SEM, FUTEX, INT80, EVENTFD, TCP, KINDS };
enum { NOBODY, CHATTY, RARE, DECOY, CROWD = 12 };

static struct event {
	pthread_mutex_t lock;
	pthread_cond_t cond;
	sem_t sem;
	_Alignas(8) atomic_int word;
	_Alignas(8) atomic_int poster; /* the first to post since the last wait */
	int read_fd, write_fd;
} * events;

static int kind;
static _Atomic long waited_us[DECOY + 1];

static void futex(atomic_int *word, long operation, long value)
{
#ifdef __x86_64__
	long number = 240;

	if (kind == INT80) {
		__asm__ volatile("int $0x80"
				 : "+a"(number)
				 : "b"(word), "c"(operation), "d"(value), "S"(0)
				 : "memory", "r8", "r9", "r10", "r11");
		return;
	}
#endif
	syscall(SYS_futex, word, operation, value, NULL);
}

FRAME void post(struct event *event, int poster)
{
	if (!atomic_compare_exchange_strong(&event->poster, &(int){ NOBODY }, poster))
		return;
	if (kind == COND) {
		pthread_mutex_lock(&event->lock);
		event->word = 1;
		pthread_mutex_unlock(&event->lock);
		pthread_cond_signal(&event->cond);
	} else if (kind == SEM) {
		sem_post(&event->sem);
	} else if (kind >= EVENTFD) {
		must(eventfd_write(event->write_fd, 1) == 0);
	} else {
		event->word = 1;
		futex(&event->word, FUTEX_WAKE_PRIVATE, 1);
	}
}

/* Returns who posted. */
FRAME int await_result(struct event *event)
{
	if (kind == COND) {
		pthread_mutex_lock(&event->lock);
		while (!event->word)
			pthread_cond_wait(&event->cond, &event->lock);
		pthread_mutex_unlock(&event->lock);
	} else if (kind == SEM) {
		must(sem_wait(&event->sem) == 0);
	} else if (kind >= EVENTFD) {
		must(eventfd_read(event->read_fd, &(eventfd_t){ 0 }) == 0);
	} else {
		while (!event->word)
			futex(&event->word, FUTEX_WAIT_PRIVATE, 0);
	}
	event->word = 0;
	return atomic_exchange(&event->poster, NOBODY);
}

static void sleep_about(long us)
{
	usleep((useconds_t)(us / 2 + random() % us));
}

FRAME void post_bursts(void *unused)
{
	for ((void)unused;; sleep_about(100000)) {
		for (int i = 0; i < 40; i++) {
			sleep_about(400);
			post(events, CHATTY);
		}
	}
}

FRAME void post_seldom(void *unused)
{
	for ((void)unused;; sleep_about(25000))
		post(events, RARE);
}

FRAME void post_to_other(void *unused)
{
	for ((void)unused;; sleep_about(2000)) {
		spin_ms(0.1);
		post(events + 1, DECOY);
		spin_ms(0.1);
	}
}

FRAME void take_results(void *event)
{
	for (;;) {
		double start_ms = now_ms();
		int poster = await_result(event);

		waited_us[poster] += (long)((now_ms() - start_ms) * 1000);
	}
}

static void connect_locally(struct event *event)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	event->write_fd = socket(AF_INET, SOCK_STREAM, 0);
	must(!bind(listener, (void *)&address, sizeof(address)) && !listen(listener, 1) &&
	     !getsockname(listener, (void *)&address, &(socklen_t){ sizeof(address) }) &&
	     !connect(event->write_fd, (void *)&address, sizeof(address)) &&
	     !setsockopt(event->write_fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	event->read_fd = accept(listener, NULL, NULL);
}

static void compete(void)
{
	for (int i = 0; i < 2; i++) {
		sem_init(&events[i].sem, 0, 0);
		events[i].read_fd = events[i].write_fd = eventfd(0, 0);
		if (kind == TCP)
			connect_locally(events + i);
	}
	spawn_thread("waiter", take_results, events);
	spawn_thread("other", take_results, events + 1);
	spawn_thread("chatty", post_bursts, NULL);
	spawn_thread("rare", post_seldom, NULL);
	spawn_thread("decoy", post_to_other, NULL);
	for (say("ready"); getchar() == '\n'; fflush(stdout)) {
		long chatty_us = atomic_exchange(&waited_us[CHATTY], 0);
		long rare_us = atomic_exchange(&waited_us[RARE], 0);

		printf("%ld\n", 100 * rare_us / (chatty_us + rare_us + 1));
	}
}

FRAME void time_out(void *unused)
{
	for ((void)unused;;)
		syscall(SYS_futex, &events->word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){ 0, 3000000 });
}

FRAME void read_timer(void *unused)
{
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);

	timerfd_settime(fd, 0, &(struct itimerspec){ { 0, 7000000 }, { 0, 7000000 } }, NULL);
	for ((void)unused;;)
		eventfd_read(fd, &(eventfd_t){ 0 });
}

FRAME void spin(void *unused)
{
	for ((void)unused;;)
		spin_ms(1000);
}

FRAME void prepare_late_result(void)
{
	usleep(1500000);
}

FRAME void *post_late(void *unused)
{
	prctl(PR_SET_NAME, "late");
	prepare_late_result();
	post(events, RARE);
	return unused;
}

static void end_long_waits(void)
{
	pthread_t thread;

	spawn_thread("waiter", take_results, events);
	for (say("ready"); getchar() == '\n'; say("done"))
		must(!pthread_create(&thread, NULL, post_late, NULL) && !pthread_join(thread, NULL));
}

int main(int argc, char **argv)
{
	static const char *const kinds[KINDS] = { "cond", "sem", "futex", "int80", "eventfd", "tcp" };
	/* The events lie below 4 GiB, where int 0x80 can point. */
	void *low = (void *)0x20000000;

	require(argc == 2, "usage");
	events = mmap(low, CROWD * sizeof(*events), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	for (int i = 0; i < KINDS; i++) {
		if (strcmp(argv[1], kinds[i]) == 0) {
			kind = i;
			compete();
			return 0;
		}
	}
	if (strcmp(argv[1], "long") == 0) {
		end_long_waits();
		return 0;
	}
	if (strcmp(argv[1], "timers") == 0) {
		spawn_thread("timed", time_out, NULL);
		spawn_thread("reader", read_timer, NULL);
		spawn_thread("spinner", spin, NULL);
	} else {
		for (int i = 0; i < CROWD; i++)
			spawn_thread("waiter", take_results, events + i);
	}
	run_until_line();
}
