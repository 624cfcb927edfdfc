/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "wakers/watchpoints.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "process/proc.h"
#include "process/task.h"
#include "wakers/disarmer.h"

enum { MOST_THREADS = 64 };

/* Besides RLIMIT_MEMLOCK, a user's rings may lock this much for each CPU.  The sampler needs half of all. */
enum { LOCKED_BYTES_PER_CPU = 512 << 10 };

/* What a trap, a context switch's record and a change to an event cost a target. */
#define HIT_COST_NS (20 * NS_PER_US)
#define SWITCH_COST_NS (5 * NS_PER_US)
#define CHANGE_COST_NS (2 * NS_PER_US)

#define BUDGET_RATE 0.015
#define BUDGET_NS (3 * NS_PER_MS)
#define RESUMING_NS (1500 * NS_PER_US) /* after a debt, nothing is armed until the budget has this much */

/* Where there are too few watchpoints for the waits, they are ranked afresh this often. */
#define ROTATION_NS (250 * NS_PER_MS)
#define YOUNG_WAIT_NS (50 * NS_PER_MS)
enum { TIMED_RANK_FACTOR = 4 };

/* A timed wait that ends later than this after a write is taken to have timed out. */
#define WAKE_DELAY_NS (10 * NS_PER_MS)

/* Any other may have been waiting for CPU.  Past this, a signal, an exit or an unwatched thread has ended it.
 */
#define LONGEST_WAKE_DELAY_NS (250 * NS_PER_MS)

struct watchpoints {
	struct wake_method method;
	struct disarmer *disarmer;
	bool in_debt, was_disarmed;
	int64_t ranked_ns;
	uint64_t random;
};

struct ranked_wait {
	double rank;
	struct watched_thread *thread;
};

typedef ARRAY(struct ranked_wait) ranked_wait_list;

struct word_set {
	uint64_t words[WAKE_WATCHPOINTS];
	size_t count;
};

static struct watchpoints *watchpoints_of(struct wake_method *method)
{
	return (struct watchpoints *)method;
}

static struct perf_event_attr watchpoint_attr(uint64_t word)
{
	struct perf_event_attr attr = wake_ring_attr(PERF_TYPE_BREAKPOINT, 0, true);

	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = word;
	attr.bp_len = HW_BREAKPOINT_LEN_4;
	attr.exclude_kernel = 1;
	return attr;
}

static bool open_thread(struct wake_method *method, struct watched_thread *thread)
{
	struct perf_event_attr attr = wake_ring_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false);

	attr.exclude_kernel = 1;
	attr.wakeup_watermark = 1;
	if (!disarmer_start(watchpoints_of(method)->disarmer) ||
	    !wake_ring_open(&thread->ring, attr, WAKE_RING_LEAST_BYTES))
		return false;
	thread->watch = (struct thread_watchpoints){ 0 };
	for (size_t i = 0; i < WAKE_WATCHPOINTS; i++)
		thread->watch.points[i].fd = -1;
	epoll_ctl(method->state->epoll_fd, EPOLL_CTL_ADD, thread->ring.fd,
		  &(struct epoll_event){ EPOLLIN | EPOLLET });
	return true;
}

static void close_point(struct disarmer *disarmer, struct watchpoint *point)
{
	if (point->fd < 0)
		return;
	disarmer_remove(disarmer, point->fd);
	close(point->fd);
	point->fd = -1;
}

static void close_thread(struct wake_method *method, struct watched_thread *thread)
{
	for (size_t i = 0; i < WAKE_WATCHPOINTS; i++)
		close_point(watchpoints_of(method)->disarmer, &thread->watch.points[i]);
	wake_ring_close(&thread->ring);
}

/* Before Linux 4.17 a watchpoint cannot be moved, and is opened anew.  A debugger may have left no room. */
static void arm(struct disarmer *disarmer, const struct watched_thread *thread, struct watchpoint *point,
		uint64_t word)
{
	struct perf_event_attr attr = watchpoint_attr(word);

	point->word = word;
	attr.disabled = 0;
	if (point->fd >= 0 && ioctl(point->fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) == 0)
		return;
	close_point(disarmer, point);
	attr.disabled = 1;
	point->fd = wake_ring_attach(&thread->ring, &attr, -1);
	if (point->fd >= 0 && disarmer_add(disarmer, point->fd))
		ioctl(point->fd, PERF_EVENT_IOC_ENABLE, 0);
	else
		close_point(disarmer, point);
}

static void disarm(struct watchpoint *point)
{
	if (point->fd >= 0)
		ioctl(point->fd, PERF_EVENT_IOC_DISABLE, 0);
	point->word = 0;
}

static double draw_chance(struct watchpoints *watchpoints)
{
	return (double)random_next(&watchpoints->random);
}

static void note_futex(struct wake_method *method, struct watched_thread *thread, uint64_t word, bool timed)
{
	struct thread_watchpoints *wait = &thread->watch;

	if (wait->waiting && wait->watched && wait->word == word)
		return;
	wake_state_clear_waker(thread);
	wait->word = word;
	wait->seen_ns = clock_now_ns();
	wait->timed = timed;
	wait->waiting = true;
	wait->checked = false;
	wait->chance = draw_chance(watchpoints_of(method));
	wait->writes = 0;
}

/*
 * The other waiters of a semaphore or a condition variable write its word too, as they take their turns.
 * So their writes count only if no other thread has written.  glibc's alternates between two words in a row.
 */
static void take_write(struct wake_state *state, const struct watched_thread *writer, struct ring_record *hit)
{
	bool by_waiter = writer->watch.word / sizeof(uint64_t) == hit->address / sizeof(uint64_t);

	table_each(struct watched_thread, sleeper, &state->threads) {
		struct thread_watchpoints *wait = &sleeper->watch;

		if (!wait->watched || !wait->waiting || wait->word != hit->address || sleeper == writer ||
		    sleeper->ring.pid != writer->ring.pid)
			continue;
		wait->writes++;
		if (by_waiter && sleeper->wakeup.waker && !wait->written_by_waiter)
			continue;

		struct ring_record copy = *hit;

		copy.snapshot = hit->snapshot ? snapshot_clone(hit->snapshot) : NULL;
		wake_state_set_waker(sleeper, &copy, true);
		wait->written_by_waiter = by_waiter;
	}
}

static void take_switch_in(struct wake_state *state, struct watched_thread *thread, int64_t time_ns)
{
	struct thread_watchpoints *wait = &thread->watch;

	if (!wait->watched || !wait->waiting)
		return;

	int64_t delay_ns = time_ns - thread->wakeup.woken_ns;

	if (delay_ns > (wait->timed ? WAKE_DELAY_NS : LONGEST_WAKE_DELAY_NS))
		wake_state_clear_waker(thread);
	thread->wakeup.inferred =
		wait->writes > 1 || wait->timed || delay_ns > WAKE_DELAY_NS || state->report.omits_threads;
	wake_state_report_wakeup(state, thread, time_ns);
	wait->waiting = false;
}

/* Once a ring has been full, any wait's last write may be lost. */
static void take_loss(struct wake_state *state, pid_t pid)
{
	table_each(struct watched_thread, thread, &state->threads)
		if (thread->ring.pid == pid && thread->watch.watched)
			thread->watch.writes += 2;
}

static void take_record(struct wake_method *method, struct watched_thread *thread, struct ring_record *record)
{
	struct wake_state *state = method->state;

	token_bucket_spend(&state->budget, record->kind == RING_SAMPLE ? HIT_COST_NS : SWITCH_COST_NS);
	/* The write that ended a wait may have been missed. */
	if (disarmer_has_acted(watchpoints_of(method)->disarmer))
		return;
	if (record->kind == RING_SAMPLE)
		take_write(state, thread, record);
	else if (record->kind == RING_SWITCH_IN)
		take_switch_in(state, thread, record->time_ns);
	else if (record->kind == RING_FULL)
		take_loss(state, thread->ring.pid);
}

static bool has_word(const struct word_set *set, uint64_t word)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->words[i] == word)
			return true;
	return false;
}

/* The words of the chosen waits that a thread is to watch, its own wait's too if `with_own`. */
static struct word_set list_words(const ranked_wait_list *chosen, const struct watched_thread *thread,
				  bool with_own)
{
	struct word_set set = { 0 };

	array_each(wait, chosen)
		if (wait->thread->ring.pid == thread->ring.pid && (with_own || wait->thread != thread) &&
		    !has_word(&set, wait->thread->watch.word))
			set.words[set.count++] = wait->thread->watch.word;
	return set;
}

static int compare_ranks(const void *left, const void *right)
{
	return COMPARE(((const struct ranked_wait *)left)->rank, ((const struct ranked_wait *)right)->rank);
}

/* The longer a wait has lasted, the less likely it is to end soon.  Most timed waits end by their timers. */
static double rank_wait(const struct thread_watchpoints *wait, int64_t now_ns)
{
	return wait->chance * (double)(now_ns - wait->seen_ns + YOUNG_WAIT_NS) *
	       (wait->timed ? TIMED_RANK_FACTOR : 1);
}

/* Chooses the waits on as many words of each process as a thread has watchpoints. */
static ranked_wait_list choose_waits(struct watchpoints *watchpoints, int64_t now_ns)
{
	bool rotates = now_ns - watchpoints->ranked_ns >= ROTATION_NS;
	ranked_wait_list all = { 0 }, chosen = { 0 };

	table_each(struct watched_thread, thread, &watchpoints->method.state->threads) {
		if (rotates)
			thread->watch.chance = draw_chance(watchpoints);
		if (thread->watch.waiting)
			array_push(&all, (struct ranked_wait){ rank_wait(&thread->watch, now_ns), thread });
	}
	if (rotates)
		watchpoints->ranked_ns = now_ns;
	array_sort(&all, compare_ranks);
	array_each(wait, &all) {
		struct word_set set = list_words(&chosen, wait->thread, true);

		if (set.count < WAKE_WATCHPOINTS || has_word(&set, wait->thread->watch.word))
			array_push(&chosen, *wait);
	}
	array_deinit(&all);
	return chosen;
}

static void set_watched(struct wake_state *state, struct watched_thread *thread, bool watched)
{
	if (thread->watch.watched == watched)
		return;
	wake_ring_enable(&thread->ring, watched);
	token_bucket_spend(&state->budget, CHANGE_COST_NS);
	wake_state_clear_waker(thread);
	thread->watch.watched = watched;
	thread->watch.checked = false;
	thread->watch.writes = 0;
}

static void set_watchpoints(struct watchpoints *watchpoints, struct watched_thread *thread,
			    const struct word_set *wanted)
{
	struct wake_state *state = watchpoints->method.state;
	struct watchpoint *points = thread->watch.points, *spare = points;
	struct word_set kept = { 0 };

	for (size_t i = 0; i < WAKE_WATCHPOINTS; i++) {
		if (has_word(wanted, points[i].word)) {
			kept.words[kept.count++] = points[i].word;
		} else if (points[i].word) {
			disarm(&points[i]);
			token_bucket_spend(&state->budget, CHANGE_COST_NS);
		}
	}
	for (size_t i = 0; i < wanted->count; i++) {
		if (has_word(&kept, wanted->words[i]))
			continue;
		while (spare->word)
			spare++;
		arm(watchpoints->disarmer, thread, spare, wanted->words[i]);
		token_bucket_spend(&state->budget, CHANGE_COST_NS);
	}
}

/*
 * A wait may end before its watch begins.  If the thread is by then in another on the same word, that one
 * stands in for it: the start of the watch is as random a moment as the tick was.
 */
static bool still_waits(const struct watched_thread *thread)
{
	struct task_syscall call;
	char text[256];

	return proc_read(thread->ring.pid, thread->tid, "syscall", text, sizeof(text)) > 0 &&
	       task_parse_syscall(text, &call) && !call.running && call.number >= 0 &&
	       call.args[0] == thread->watch.word;
}

static bool is_chosen(const ranked_wait_list *chosen, const struct watched_thread *thread)
{
	array_each(wait, chosen)
		if (wait->thread == thread)
			return true;
	return false;
}

/* False if one of the chosen waits turns out to be over. */
static bool watch_waits(struct watchpoints *watchpoints, int64_t now_ns)
{
	struct wake_state *state = watchpoints->method.state;
	ranked_wait_list chosen = { 0 };
	bool all_wait = true;

	if (!watchpoints->in_debt && !watchpoints->was_disarmed && !state->paused)
		chosen = choose_waits(watchpoints, now_ns);
	table_each(struct watched_thread, thread, &state->threads) {
		struct word_set words = list_words(&chosen, thread, false);

		set_watchpoints(watchpoints, thread, &words);
	}
	table_each(struct watched_thread, thread, &state->threads)
		set_watched(state, thread, is_chosen(&chosen, thread));
	array_each(wait, &chosen) {
		struct thread_watchpoints *watch = &wait->thread->watch;

		watch->waiting = watch->checked = watch->checked || still_waits(wait->thread);
		all_wait &= watch->waiting;
	}
	array_deinit(&chosen);
	return all_wait;
}

static int64_t steer(struct wake_method *method, int64_t now_ns)
{
	struct watchpoints *watchpoints = watchpoints_of(method);
	int64_t left_ns = token_bucket_left(&method->state->budget, now_ns);

	watchpoints->in_debt = left_ns < (watchpoints->in_debt ? RESUMING_NS : 0);
	watchpoints->was_disarmed = disarmer_check_in(watchpoints->disarmer, now_ns);
	while (!watch_waits(watchpoints, now_ns))
		continue;
	return now_ns + DISARMER_CHECK_IN_NS;
}

static void destroy(struct wake_method *method)
{
	disarmer_destroy(watchpoints_of(method)->disarmer);
	free(method);
}

static size_t count_affordable_rings(void)
{
	struct rlimit locked = { 0 };
	size_t ring_bytes = WAKE_RING_LEAST_BYTES + (size_t)getpagesize();

	getrlimit(RLIMIT_MEMLOCK, &locked);
	return (locked.rlim_cur / 2 + (size_t)sysconf(_SC_NPROCESSORS_ONLN) * LOCKED_BYTES_PER_CPU / 2) /
	       ring_bytes;
}

struct wake_method *watchpoints_create(struct wake_state *state, struct error *error)
{
	static uint32_t trial_word;
	struct perf_event_attr attr = watchpoint_attr((uintptr_t)&trial_word);
	AUTO_CLOSE int trial_fd = wake_ring_open_event(&attr, 0, -1);
	struct watchpoints watchpoints = { { WAKERS_BY_WATCHPOINTS, state, open_thread, close_thread,
					     take_record, note_futex, steer, destroy } };

	if (arch_native()->has_exclusive_stores) {
		error_set(error,
			  "on this kind of CPU a watchpoint could keep a thread from ever taking its lock");
		return NULL;
	}
	if (trial_fd < 0) {
		error_set(error, "this machine has no hardware watchpoints (%s)", strerror(errno));
		return NULL;
	}
	watchpoints.disarmer = disarmer_create();
	if (!watchpoints.disarmer) {
		error_errno(error, "cannot map memory");
		return NULL;
	}
	state->most_threads = geteuid() ? MIN(count_affordable_rings(), MOST_THREADS) : MOST_THREADS;
	state->budget = (struct token_bucket){ BUDGET_RATE, BUDGET_NS };
	return xmemdup(&watchpoints, sizeof(watchpoints));
}
