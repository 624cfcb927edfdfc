/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * faults MODE: a service with one thing wrong.  It ends when it has read a line.
 *
 *   idle      8 workers wait for jobs that never come.  Nothing is wrong.
 *   hung      7 of 8 workers wait in charge_card for a backend that never answers.
 *   slow      a worker polls its listening socket for 15 ms, then waits 300 ms in query_db.
 *   busy      an event loop turns every 10 ms, once spends 800 ms in rehash_table, and exits by itself.
 *   late      such a loop spends its first 1.6 s in rehash_table, and exits by itself.
 *   retry     the only worker spends nine tenths of its time asleep in retry_backoff.
 *   full      submit_job waits on a full queue, whose consumer is slow in store_record.
 *   convoy    4 workers take turns at a lock, which is held during write_journal.
 *   deadlock  2 workers take two locks in opposite orders.
 *
 * The backend is a child process.
 */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "target.h"

typedef void role(void);

static struct sockaddr_in backend;
static sem_t jobs, vacancies;
static pthread_barrier_t both_hold_one;
pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER, index_lock = PTHREAD_MUTEX_INITIALIZER;

static int listen_on_loopback(struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(*address);

	*address = (struct sockaddr_in){ .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	require(!bind(fd, (void *)address, size) && !listen(fd, 16) &&
			!getsockname(fd, (void *)address, &size),
		"listen");
	return fd;
}

static int connect_to_backend(void)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	require(!connect(fd, (void *)&backend, sizeof(backend)), "connect");
	return fd;
}

FRAME void query_db(int fd)
{
	char byte = 'q';

	require(send(fd, &byte, 1, 0) == 1 && recv(fd, &byte, 1, 0) == 1, "query");
}

FRAME void charge_card(void)
{
	query_db(connect_to_backend());
}

FRAME void render(void)
{
	spin_ms(2);
}

FRAME void rehash_table(void)
{
	spin_ms(800);
}

FRAME void retry_backoff(void)
{
	usleep(450000);
}

FRAME void store_record(void)
{
	usleep(50000);
}

FRAME void submit_job(void)
{
	sem_wait(&vacancies);
	sem_post(&jobs);
}

FRAME void write_journal(void)
{
	pthread_mutex_lock(&journal_lock);
	usleep(20000);
	pthread_mutex_unlock(&journal_lock);
}

FRAME void spare(void)
{
	sem_wait(&jobs);
}

FRAME void healthy(void)
{
	render();
	poll(NULL, 0, 20);
}

FRAME void slow(void)
{
	struct sockaddr_in own;
	struct pollfd listener = { .fd = listen_on_loopback(&own), .events = POLLIN };

	for (int fd = connect_to_backend();; query_db(fd))
		poll(&listener, 1, 15);
}

FRAME void busy(void)
{
	for (int turn = 0; turn < 100; turn++) {
		poll(NULL, 0, 8);
		if (turn == 50)
			rehash_table();
		render();
	}
	exit(0);
}

FRAME void late(void)
{
	rehash_table();
	rehash_table();
	for (int turn = 0; turn < 50; turn++)
		poll(NULL, 0, 8);
	exit(0);
}

FRAME void retry(void)
{
	spin_ms(50);
	retry_backoff();
}

FRAME void consume(void)
{
	sem_wait(&jobs);
	store_record();
	sem_post(&vacancies);
}

FRAME void take_both(void)
{
	bool reversed = pthread_mutex_trylock(&journal_lock);

	if (reversed)
		pthread_mutex_lock(&index_lock);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(reversed ? &journal_lock : &index_lock);
}

static void *worker(void *step)
{
	for (prctl(PR_SET_NAME, "worker");;)
		(*(role **)step)();
	return NULL;
}

static void start_backend(bool answers)
{
	int listener = listen_on_loopback(&backend);
	char byte;

	if (fork()) {
		close(listener);
		return;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "backend");
	for (int fd = accept(listener, NULL, NULL); answers && recv(fd, &byte, 1, 0) > 0;
	     send(fd, &byte, 1, 0))
		usleep(300000);
	pause();
}

static struct crew {
	const char *mode;
	int count;
	role *step;
} crews[] = {
	{ "idle", 8, spare },	      { "hung", 7, charge_card },
	{ "hung", 1, healthy },	      { "slow", 1, slow },
	{ "busy", 1, busy },	      { "late", 1, late },
	{ "retry", 1, retry },	      { "full", 2, submit_job },
	{ "full", 1, consume },	      { "convoy", 4, write_journal },
	{ "deadlock", 2, take_both }, { NULL },
};

int main(int argc, char **argv)
{
	pthread_t thread;

	require(argc == 2, "usage");
	sem_init(&jobs, 0, 0);
	sem_init(&vacancies, 0, 4);
	pthread_barrier_init(&both_hold_one, NULL, 2);
	if (!strcmp(argv[1], "hung") || !strcmp(argv[1], "slow"))
		start_backend(!strcmp(argv[1], "slow"));
	for (struct crew *crew = crews; crew->mode; crew++)
		for (int i = 0; i < crew->count && !strcmp(argv[1], crew->mode); i++)
			pthread_create(&thread, NULL, worker, &crew->step);
	run_until_line();
	return 0;
}
