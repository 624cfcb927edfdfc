/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "wakers/wake_source.h"

#include <errno.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/perf.h"
#include "sampler/tick_timer.h"
#include "wakers/wake_trace.h"
#include "wakers/watchpoints.h"

/* The threads get at most a quarter of wprof's descriptors. */
enum { DESCRIPTOR_SHARE = 4, DESCRIPTORS_PER_THREAD = 1 + WAKE_WATCHPOINTS };

/* While the reader lags by more than this many wakeups, the further ones lose their stacks, and then go. */
enum { MOST_UNREAD_STACKS = 4096, MOST_UNREAD_WAKEUPS = 1 << 18 };

/* A thread that has been inactive for this long gives up its place to an active one. */
#define INACTIVE_NS (2 * NS_PER_S)

/* The source's thread holds the lock while it opens an event, which can block on a target for good. */
#define READ_TIMEOUT_NS (30 * NS_PER_MS)
#define END_TIMEOUT_NS NS_PER_S

struct wake_request {
	struct wake_request *next;
	enum { REQUEST_WATCH, REQUEST_FORGET, REQUEST_FUTEX } kind;
	pid_t pid, tid;
	uint64_t word;
	bool timed;
};

struct wake_source {
	struct wake_method *method;
	struct error refusal;
	pthread_t thread;
	int request_fd;
	_Atomic(struct wake_request *) requests; /* the newest first */
	atomic_bool ending;

	pthread_mutex_t lock; /* for the rest, and the method */
	struct wake_state state;
	ring_record_list records;
};

static int compare_records(const void *left, const void *right)
{
	const struct ring_record *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->kind, b->kind);
}

static void bound_report(struct wake_report *report, size_t first_new)
{
	for (size_t i = MAX(first_new, MOST_UNREAD_STACKS); i < report->wakeups.count; i++) {
		snapshot_destroy(report->wakeups.items[i].snapshot);
		report->wakeups.items[i].snapshot = NULL;
	}
	report->wakeups.count = MIN(report->wakeups.count, MOST_UNREAD_WAKEUPS);
}

/* All rings are read up to one moment, so that no thread is seen to run before its wake has been read. */
static void drain(struct wake_source *source)
{
	struct wake_state *state = &source->state;
	size_t unread = state->report.wakeups.count;
	int64_t now_ns = clock_now_ns();

	source->records.count = 0;
	table_each(struct watched_thread, thread, &state->threads)
		if (thread->ring.page)
			wake_ring_read(&thread->ring, now_ns, &source->records);
	array_sort(&source->records, compare_records);
	array_each(record, &source->records) {
		source->method->take(source->method, table_find(&state->threads, &record->tid), record);
		snapshot_destroy(record->snapshot);
	}
	bound_report(&state->report, unread);
}

static void remove_thread(struct wake_source *source, pid_t tid)
{
	struct watched_thread *thread = table_find(&source->state.threads, &tid);

	if (!thread)
		return;
	source->method->close(source->method, thread);
	wake_state_clear_waker(thread);
	table_remove(&source->state.threads, &tid);
}

static bool make_room(struct wake_source *source, int64_t now_ns)
{
	struct wake_state *state = &source->state;
	const struct watched_thread *oldest = NULL;

	if (state->threads.count < state->most_threads)
		return true;
	state->report.omits_threads = true;
	table_each(const struct watched_thread, thread, &state->threads)
		if (!oldest || thread->active_ns < oldest->active_ns)
			oldest = thread;
	if (!oldest || now_ns - oldest->active_ns < INACTIVE_NS)
		return false;
	remove_thread(source, oldest->tid);
	return true;
}

/* NULL if the thread cannot be watched. */
static struct watched_thread *add_thread(struct wake_source *source, pid_t pid, pid_t tid)
{
	struct wake_state *state = &source->state;
	struct watched_thread *thread = table_find(&state->threads, &tid);
	int64_t now_ns = clock_now_ns();

	if (!thread && make_room(source, now_ns)) {
		struct watched_thread added = { tid, .ring = { pid, tid }, .wakeup = { tid } };

		if (source->method->open(source->method, &added))
			*(thread = table_put(&state->threads, &tid, NULL)) = added;
		else
			state->report.omits_threads |= errno != ESRCH;
	}
	if (thread)
		thread->active_ns = now_ns;
	return thread;
}

static void serve_request(struct wake_source *source, const struct wake_request *request)
{
	if (request->kind == REQUEST_FORGET) {
		remove_thread(source, request->tid);
		return;
	}

	struct watched_thread *thread = add_thread(source, request->pid, request->tid);

	if (thread && request->kind == REQUEST_FUTEX)
		source->method->note_futex(source->method, thread, request->word, request->timed);
}

/* The oldest first. */
static struct wake_request *take_requests(struct wake_source *source)
{
	struct wake_request *oldest = NULL;

	for (struct wake_request *request = atomic_exchange(&source->requests, NULL), *older; request;
	     request = older) {
		older = request->next;
		request->next = oldest;
		oldest = request;
	}
	return oldest;
}

/* Returns when the next round is due at the latest. */
static int64_t take_round(struct wake_source *source)
{
	struct wake_request *request = take_requests(source);

	drain(source);
	for (struct wake_request *next; request; request = next) {
		next = request->next;
		serve_request(source, request);
		free(request);
	}
	return source->method->steer(source->method, clock_now_ns());
}

static void *run_source(void *argument)
{
	struct wake_source *source = argument;
	struct epoll_event events[16];

	pthread_setname_np(pthread_self(), "wprof-wakers");
	tick_timer_claim_priority();
	while (!atomic_load(&source->ending)) {
		pthread_mutex_lock(&source->lock);

		int64_t due_ns = take_round(source);

		pthread_mutex_unlock(&source->lock);
		epoll_wait(source->state.epoll_fd, events, COUNT_OF(events),
			   (int)(MAX(due_ns - clock_now_ns(), 0) / NS_PER_MS) + 1);
	}
	return NULL;
}

static struct timespec deadline_after(int64_t timeout_ns)
{
	return clock_timespec(clock_read_ns(CLOCK_REALTIME) + timeout_ns);
}

static bool lock_within(struct wake_source *source, int64_t timeout_ns)
{
	struct timespec deadline = deadline_after(timeout_ns);

	return pthread_mutex_timedlock(&source->lock, &deadline) == 0;
}

static bool choose_method(struct wake_source *source, struct error *error)
{
	struct perf_access access;
	struct error refusal;
	struct rlimit files = { 0 };

	if (!perf_access_init(&access, &refusal))
		return error_set(error, "%s", refusal.message);
	source->method = wake_trace_create(&source->state, &source->refusal) ?:
				 watchpoints_create(&source->state, &refusal);
	perf_access_deinit(&access);
	getrlimit(RLIMIT_NOFILE, &files);
	source->state.most_threads =
		MIN(source->state.most_threads, files.rlim_cur / DESCRIPTOR_SHARE / DESCRIPTORS_PER_THREAD);
	return source->method || error_set(error, "%s; and %s", source->refusal.message, refusal.message);
}

static bool start_thread(struct wake_source *source, struct error *error)
{
	struct epoll_event readable = { EPOLLIN | EPOLLET };

	if (epoll_ctl(source->state.epoll_fd, EPOLL_CTL_ADD, source->request_fd, &readable) == 0)
		errno = pthread_create(&source->thread, NULL, run_source, source);
	return !errno || error_errno(error, "cannot start a thread");
}

static void free_source(struct wake_source *source)
{
	struct wake_state *state = &source->state;

	while (state->threads.count)
		remove_thread(source, ((struct watched_thread *)table_at(&state->threads, 0))->tid);
	if (source->method)
		source->method->destroy(source->method);
	for (struct wake_request *request = source->requests, *next; request; request = next) {
		next = request->next;
		free(request);
	}
	array_each(wakeup, &state->report.wakeups)
		snapshot_destroy(wakeup->snapshot);
	array_deinit(&state->report.wakeups);
	array_deinit(&state->report.events);
	array_deinit(&source->records);
	table_deinit(&state->threads);
	auto_close(&state->epoll_fd);
	auto_close(&source->request_fd);
	free(source);
}

struct wake_source *wake_source_create(bool with_events, struct error *error)
{
	struct wake_source *source = xmalloc(sizeof(*source));

	*source = (struct wake_source){ .request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
					.lock = PTHREAD_MUTEX_INITIALIZER,
					.state = { .with_events = with_events,
						   .epoll_fd = epoll_create1(EPOLL_CLOEXEC) } };
	table_init(&source->state.threads, sizeof(pid_t), sizeof(struct watched_thread));
	if (choose_method(source, error) && start_thread(source, error))
		return source;
	free_source(source);
	return NULL;
}

void wake_source_destroy(struct wake_source *source)
{
	struct timespec deadline = deadline_after(END_TIMEOUT_NS);

	if (!source)
		return;
	atomic_store(&source->ending, true);
	eventfd_write(source->request_fd, 1);
	/* A thread that is stuck keeps the source. */
	if (pthread_timedjoin_np(source->thread, NULL, &deadline) == 0)
		free_source(source);
}

enum waker_method wake_source_method(const struct wake_source *source)
{
	return source->method->kind;
}

const char *wake_source_refusal(const struct wake_source *source)
{
	return source->refusal.message;
}

/* The descriptor is polled for edges, so nothing has to read it. */
static void send_request(struct wake_source *source, struct wake_request request)
{
	struct wake_request *copy = xmemdup(&request, sizeof(request));

	copy->next = atomic_load(&source->requests);
	while (!atomic_compare_exchange_weak(&source->requests, &copy->next, copy))
		continue;
	eventfd_write(source->request_fd, 1);
}

void wake_source_watch(struct wake_source *source, pid_t pid, pid_t tid)
{
	send_request(source, (struct wake_request){ NULL, REQUEST_WATCH, pid, tid });
}

void wake_source_forget(struct wake_source *source, pid_t tid)
{
	send_request(source, (struct wake_request){ NULL, REQUEST_FORGET, 0, tid });
}

void wake_source_note_futex(struct wake_source *source, pid_t pid, pid_t tid, uint64_t word, bool timed)
{
	if (source->method->note_futex)
		send_request(source, (struct wake_request){ NULL, REQUEST_FUTEX, pid, tid, word, timed });
}

void wake_source_read(struct wake_source *source, struct wake_report *report)
{
	struct wake_report *own = &source->state.report;

	if (!lock_within(source, READ_TIMEOUT_NS))
		return;
	drain(source);
	array_each(wakeup, &own->wakeups)
		array_push(&report->wakeups, *wakeup);
	array_each(event, &own->events)
		array_push(&report->events, *event);
	own->wakeups.count = own->events.count = 0;
	report->events_ended = own->events_ended;
	report->omits_threads = own->omits_threads;
	pthread_mutex_unlock(&source->lock);
}

void wake_source_pause(struct wake_source *source, bool paused)
{
	if (!lock_within(source, END_TIMEOUT_NS))
		return;
	source->state.paused = paused;
	if (paused) {
		drain(source);
		source->method->steer(source->method, clock_now_ns());
	}
	pthread_mutex_unlock(&source->lock);
	eventfd_write(source->request_fd, 1);
}
