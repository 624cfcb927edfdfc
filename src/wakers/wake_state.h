/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a wake source shares with its two methods.  Whichever thread has the source's lock may use it. */
#pragma once

#include "base/table.h"
#include "base/token_bucket.h"
#include "wakers/wake_ring.h"
#include "wakers/wake_source.h"

/* An x86 CPU has four debug registers, and one is left to a debugger. */
enum { WAKE_WATCHPOINTS = 3 };

/* A thread's part in wake_trace.c. */
struct thread_trace {
	int packet_fd;
	bool enabled, outgrown;
	int64_t cost_ns;   /* since the last threads were disabled, or all were enabled */
	int64_t packet_ns; /* when it last passed a packet to this machine's own network stack, or 0 */
};

/* A thread's part in watchpoints.c. */
struct thread_watchpoints {
	struct watchpoint {
		int fd;
		uint64_t word; /* 0 while it is disarmed */
	} points[WAKE_WATCHPOINTS];

	/* Its latest futex wait: */
	uint64_t word;
	int64_t seen_ns;
	bool timed, waiting;
	bool watched;  /* the other threads have a watchpoint on the word */
	bool checked;  /* it was still in the wait when the watch had begun */
	double chance; /* a random factor of its rank */
	unsigned writes;
	bool written_by_waiter; /* the likeliest waker so far has waited on the word itself */
};

struct watched_thread {
	pid_t tid; /* the key */
	int64_t active_ns;
	struct wake_ring ring;
	struct wakeup wakeup; /* what is known so far of its next one */
	union {
		struct thread_trace trace;
		struct thread_watchpoints watch;
	};
};

struct wake_state {
	struct table threads;
	size_t most_threads;
	struct token_bucket budget; /* of the targets' time, by an estimate for each record */
	bool with_events, paused;
	int epoll_fd; /* the source's thread steers when one of its rings is readable */
	struct wake_report report;
};

/* A method's own state begins with this. */
struct wake_method {
	enum waker_method kind;
	struct wake_state *state;

	/* Opens the thread's ring.  Failure leaves errno set. */
	bool (*open)(struct wake_method *method, struct watched_thread *thread);
	void (*close)(struct wake_method *method, struct watched_thread *thread);

	/* Takes the records of all threads in the order of their times.  It may take over the snapshot. */
	void (*take)(struct wake_method *method, struct watched_thread *thread, struct ring_record *record);

	/* See wake_source_note_futex.  May be NULL. */
	void (*note_futex)(struct wake_method *method, struct watched_thread *thread, uint64_t word,
			   bool timed);

	/* Enables and disables events.  Returns when to call it again at the latest. */
	int64_t (*steer)(struct wake_method *method, int64_t now_ns);

	void (*destroy)(struct wake_method *method);
};

static inline void wake_state_clear_waker(struct watched_thread *thread)
{
	snapshot_destroy(thread->wakeup.snapshot);
	thread->wakeup = (struct wakeup){ thread->tid, thread->wakeup.since_ns };
}

/* Makes the thread of a sample the sleeper's waker, and takes over the sample's snapshot. */
static inline void wake_state_set_waker(struct watched_thread *sleeper, struct ring_record *sample,
					bool inferred)
{
	wake_state_clear_waker(sleeper);
	sleeper->wakeup.waker = sample->tid;
	sleeper->wakeup.woken_ns = sample->time_ns;
	sleeper->wakeup.inferred = inferred;
	sleeper->wakeup.snapshot = sample->snapshot;
	sample->snapshot = NULL;
}

static inline void wake_state_report_wakeup(struct wake_state *state, struct watched_thread *thread,
					    int64_t running_ns)
{
	thread->wakeup.running_ns = running_ns;
	array_push(&state->report.wakeups, thread->wakeup);
	thread->wakeup = (struct wakeup){ thread->tid, thread->wakeup.since_ns };
}
