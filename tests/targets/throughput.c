/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * throughput MODEL: programs whose threads wait for each other, and whose costs can be changed as they run.
 * A sleep stands for a device.
 *
 *   pipeline  reader, packer and writer, joined by bounded queues.  The writer sets the pace.
 *   rpc       two clients hand calls to an event loop, which passes them to a forked server.
 *   rpc8      the same with eight clients, which keep the server busy.
 *   lock      four workers share one mutex, which is nearly always held.
 *   fanout    a planner starts two workers and waits for both.  One is much slower.
 *   paced     a server answers requests that come at a fixed rate.
 *   spin      two threads take turns, and spin for them.
 *
 * A line "FUNCTION PERCENT SECONDS" cuts that cost in every other stretch of that time, and then prints the
 * gain in throughput as a percentage.
 */
#include <semaphore.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "named_threads.h"

enum { QUEUE_DEPTH = 4, MOST_CLIENTS = 8, STEPS_PER_US = 900, SETTLE_US = 40000, MEASURE_US = 160000 };

/* clang-format off */
#define COSTS(X) \
	X(parse_block, compute, 200) X(compress_block, compute, 1400) X(checksum_block, compute, 400) \
	X(write_block, await_device, 1600) \
	X(build_request, compute, 1200) X(encode_call, compute, 600) X(run_query, compute, 400) \
	X(read_disk, await_device, 1100) \
	X(prepare_job, compute, 500) X(update_index, compute, 700) X(append_log, await_device, 300) \
	X(send_reply, await_device, 900) \
	X(plan_batch, compute, 300) X(fetch_shard, await_device, 1500) X(scan_cache, compute, 700) \
	X(merge_shards, compute, 700)
/* clang-format on */

#define COST_INDEX(name, kind, us) name##_index,
#define COST_NAME(name, kind, us) #name,
#define COST_US(name, kind, us) us,
#define COST_FUNCTION(name, kind, us) \
	FRAME void name(void) \
	{ \
		kind(costs_us[name##_index]); \
	}

enum { COSTS(COST_INDEX) COST_COUNT };

static volatile long *costs_us; /* shared with the server */
static _Atomic long operations;

/* A fixed amount of work.  It reads no clock, so time without a CPU is not part of it. */
static inline __attribute__((always_inline)) void compute(long us)
{
	for (unsigned long steps = (unsigned long)us * STEPS_PER_US, value = 1; steps; steps--) {
		value = value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

static inline __attribute__((always_inline)) void await_device(long us)
{
	nanosleep(&(struct timespec){ 0, us * 1000 }, NULL);
}

COSTS(COST_FUNCTION)

static struct queue {
	pthread_mutex_t lock;
	pthread_cond_t not_full, not_empty;
	int length;
} parsed, packed;

FRAME void put(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (queue->length == QUEUE_DEPTH)
		pthread_cond_wait(&queue->not_full, &queue->lock);
	queue->length++;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->not_empty);
}

FRAME void take(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	while (!queue->length)
		pthread_cond_wait(&queue->not_empty, &queue->lock);
	queue->length--;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->not_full);
}

FRAME void run_reader(void *unused)
{
	for ((void)unused;; put(&parsed))
		parse_block();
}

FRAME void run_packer(void *unused)
{
	for ((void)unused;; put(&packed)) {
		take(&parsed);
		compress_block();
	}
}

FRAME void run_writer(void *unused)
{
	for ((void)unused;; operations++) {
		take(&packed);
		checksum_block();
		write_block();
	}
}

static void start_pipeline(void)
{
	spawn_thread("reader", run_reader, NULL);
	spawn_thread("packer", run_packer, NULL);
	spawn_thread("writer", run_writer, NULL);
}

static struct call {
	struct queue answers;
	atomic_bool posted;
} calls[MOST_CLIENTS];

static int doorbell, wire[2];

FRAME void await_reply(struct call *call)
{
	take(&call->answers);
}

/* It ends in a jump to the C library, and so has no frame when the client is woken. */
__attribute__((noinline)) static void complete_call(int client)
{
	struct queue *answers = &calls[client].answers;

	pthread_mutex_lock(&answers->lock);
	answers->length++;
	pthread_mutex_unlock(&answers->lock);
	pthread_cond_signal(&answers->not_empty);
}

FRAME void run_client(void *argument)
{
	for (struct call *call = argument;; operations++) {
		build_request();
		call->posted = true;
		eventfd_write(doorbell, 1);
		await_reply(call);
	}
}

static void send_calls(void)
{
	eventfd_read(doorbell, &(eventfd_t){ 0 });
	for (int client = 0; client < MOST_CLIENTS; client++) {
		if (atomic_exchange(&calls[client].posted, false)) {
			encode_call();
			must(write(wire[0], &client, sizeof(client)) > 0);
		}
	}
}

FRAME void run_loop(void *unused)
{
	int poller = epoll_create1(0), client;
	struct epoll_event event;

	epoll_ctl(poller, EPOLL_CTL_ADD, doorbell, &(struct epoll_event){ EPOLLIN, { .fd = doorbell } });
	epoll_ctl(poller, EPOLL_CTL_ADD, wire[0], &(struct epoll_event){ EPOLLIN, { .fd = wire[0] } });
	for ((void)unused;;) {
		if (epoll_wait(poller, &event, 1, -1) < 1)
			continue;
		if (event.data.fd == doorbell)
			send_calls();
		else if (read(wire[0], &client, sizeof(client)) == sizeof(client))
			complete_call(client);
	}
}

FRAME void run_server(void *unused)
{
	int client;

	for ((void)unused; read(wire[1], &client, sizeof(client)) == sizeof(client);) {
		run_query();
		read_disk();
		must(write(wire[1], &client, sizeof(client)) > 0);
	}
}

static void start_rpc(int clients)
{
	doorbell = eventfd(0, 0);
	socketpair(AF_UNIX, SOCK_SEQPACKET, 0, wire);
	spawn_process("server", run_server, NULL);
	spawn_thread("loop", run_loop, NULL);
	for (int i = 0; i < clients; i++)
		spawn_thread("client", run_client, &calls[i]);
}

FRAME void run_worker(void *unused)
{
	static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

	for ((void)unused;; operations++) {
		prepare_job();
		pthread_mutex_lock(&index_lock);
		update_index();
		append_log();
		pthread_mutex_unlock(&index_lock);
		send_reply();
	}
}

static sem_t fetch_wanted, scan_wanted, part_done;

FRAME void run_fetcher(void *unused)
{
	for ((void)unused; sem_wait(&fetch_wanted) == 0; sem_post(&part_done))
		fetch_shard();
}

FRAME void run_scanner(void *unused)
{
	for ((void)unused; sem_wait(&scan_wanted) == 0; sem_post(&part_done))
		scan_cache();
}

FRAME void run_planner(void *unused)
{
	for ((void)unused;; operations++) {
		plan_batch();
		sem_post(&fetch_wanted);
		sem_post(&scan_wanted);
		sem_wait(&part_done);
		sem_wait(&part_done);
		merge_shards();
	}
}

static void start_fanout(void)
{
	spawn_thread("fetcher", run_fetcher, NULL);
	spawn_thread("scanner", run_scanner, NULL);
	spawn_thread("planner", run_planner, NULL);
}

FRAME void serve_paced(void *unused)
{
	int requests = timerfd_create(CLOCK_MONOTONIC, 0);

	timerfd_settime(requests, 0, &(struct itimerspec){ { 0, 8000000 }, { 0, 8000000 } }, NULL);
	for ((void)unused; eventfd_read(requests, &(eventfd_t){ 0 }) == 0; operations++)
		run_query();
}

FRAME void take_turns(void *parity)
{
	for (;; operations++) {
		while (operations % 2 != (parity != NULL))
			continue;
		run_query();
	}
}

static void start_model(const char *model)
{
	if (!strcmp(model, "pipeline")) {
		start_pipeline();
	} else if (!strcmp(model, "rpc") || !strcmp(model, "rpc8")) {
		start_rpc(model[3] ? MOST_CLIENTS : 2);
	} else if (!strcmp(model, "lock")) {
		for (int i = 0; i < 4; i++)
			spawn_thread("worker", run_worker, NULL);
	} else if (!strcmp(model, "fanout")) {
		start_fanout();
	} else if (!strcmp(model, "paced")) {
		spawn_thread("server", serve_paced, NULL);
	} else {
		require(!strcmp(model, "spin"), model);
		spawn_thread("even", take_turns, NULL);
		spawn_thread("odd", take_turns, &parsed);
	}
}

/* The order whole, cut, cut, whole cancels a steady drift in the machine's speed. */
static double measure_gain(volatile long *cost_us, double percent, double seconds)
{
	long whole_us = *cost_us;
	double done[2] = { 0 }, spent_ms[2] = { 0 }, end_ms = now_ms() + 1000 * seconds;

	for (int i = 0; i % 4 || now_ms() < end_ms; i++) {
		int cut = (i + 1) / 2 % 2;

		*cost_us = (long)((double)whole_us * (1 - cut * percent / 100));
		usleep(SETTLE_US);
		spent_ms[cut] -= now_ms();
		done[cut] -= (double)operations;
		usleep(MEASURE_US);
		spent_ms[cut] += now_ms();
		done[cut] += (double)operations;
	}
	*cost_us = whole_us;
	return 100 * (done[1] / spent_ms[1] / (done[0] / spent_ms[0]) - 1);
}

int main(int argc, char **argv)
{
	static const char *const names[] = { COSTS(COST_NAME) };
	static const long first_costs_us[] = { COSTS(COST_US) };
	char line[200];

	require(argc == 2, "usage");
	prctl(PR_SET_TIMERSLACK, 1);
	costs_us =
		mmap(NULL, sizeof(first_costs_us), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < COST_COUNT; i++)
		costs_us[i] = first_costs_us[i];
	start_model(argv[1]);
	for (say("ready"); fgets(line, sizeof(line), stdin); fflush(stdout)) {
		char *rest = line + strcspn(line, " ");
		double percent = strtod(rest, &rest), seconds = strtod(rest, NULL);

		line[strcspn(line, " ")] = '\0';
		for (int i = 0; i < COST_COUNT; i++)
			if (!strcmp(line, names[i]))
				printf("%.1f\n", measure_gain(&costs_us[i], percent, seconds));
	}
}
