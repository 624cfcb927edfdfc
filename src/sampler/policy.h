/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * How to sample a thread now.  The choice is a pure function of what is known about the
 * thread and of the capture mode; visit.c acts on it.  A fact that costs a system call starts
 * out unchecked, and the function asks for it only when the choice depends on it.
 */
#pragma once

#include "sampler/event.h"
#include "sampler/mode.h"
#include "sampler/target_state.h"

/* What a capture mode does.  No other part of the sampler knows the modes by name. */
struct mode_policy {
	bool ptrace;	     /* threads may be interrupted */
	bool perf;	     /* perf events may be used; without `ptrace`, they are required */
	bool stop_first;     /* a runnable thread is interrupted even if it may be in a transfer
			      */
	bool stop_sleepers;  /* blocked threads are interrupted too, at each tick, where that is invisible */
	bool stop_together;  /* no thread is detached until the others of its tick have stopped */
	bool visit_everyone; /* each tick visits every thread, whatever that costs */
	bool once;	     /* a thread is sampled once, and again only on request */
};

struct mode_policy policy_for_mode(enum capture_mode mode, bool once);

/* The ways in which an interrupt could harm a target.  hazards.c detects and explains them. */
enum hazard {
	HAZARD_SHORT_IO = 1 << 0,  /* it or its program makes system calls that an interrupt cuts short */
	HAZARD_CUT_AGAIN = 1 << 1, /* and taking care has not prevented that */
	HAZARD_REDO = 1 << 2,	   /* it makes system calls whose restart redoes work, or can fail */
	HAZARD_SANITIZER = 1 << 3, /* LeakSanitizer must be able to trace it at exit */
	HAZARD_SIGCHLD = 1 << 4,   /* an ignored SIGCHLD would wake one of its siblings */
	HAZARD_SIGALRM = 1 << 5,   /* a timer's signal would go to one of its siblings */
	HAZARD_LEADER = 1 << 6,	   /* any ignored signal would give one of its siblings an EINTR */
};

enum lazy_fact { FACT_UNCHECKED, FACT_NO, FACT_YES };

struct thread_facts {
	enum target_state state;
	enum sample_state last_state; /* of its last sample */
	bool blocked, kernel_worker, exiting;
	bool same_wait;	      /* it has not been on a CPU since it was sampled blocked */
	bool no_new_runtime;  /* its scheduler times are the same as at the last visit */
	unsigned retry_hints; /* a bit for each enum retry_hint that the collector has sent */
	unsigned hazards;
	bool perf_failed; /* or is not allowed */
	enum seize_outcome {
		SEIZE_UNTRIED,
		SEIZE_STARTED,
		SEIZE_DENIED, /* for a reason that will last */
		SEIZE_MISSED, /* the thread is exiting or calling exec */
	} seize;

	/* For a blocked thread: */
	bool interruptible; /* its state is S */
	bool back_in_wait;  /* it was interrupted asleep, and has run only to resume that system call */
	enum lazy_fact restarts_invisibly, has_seccomp_filter;
	bool ends_late; /* see syscall_ends_late; checked along with `restarts_invisibly` */

	/* For a runnable thread: */
	bool has_times; /* the kernel has schedstat */
	uint64_t timeslices_since_detach;
	int64_t run_since_detach_ns;
	int64_t fair_run_ns; /* until it has run that long, it is not interrupted again */
	bool maybe_queued;   /* it may be waiting for CPU; see queued.h */
	bool first_sample, perf_misses_kernel;
	bool owns_lock; /* its stack is wanted for the very moment at which it holds a contended lock */
	bool trusted, deep_stack; /* see behaviour.h */
	enum stop_advice advice;
	bool advice_is_fresh; /* it has been asked for a second time */
	bool may_ask_later;   /* no perf event is running for it, and this visit has not yet paused */
	enum lazy_fact on_cpu, backing_off;
	enum lazy_fact bad_moment; /* see hazards_check_moment */
	bool backoff_is_timed;	   /* nothing shows when its restarted system call returns */
};

enum sample_method {
	/* Check one fact, and ask again: */
	METHOD_CHECK_SYSCALL,
	METHOD_CHECK_SECCOMP,
	METHOD_CHECK_BACKOFF,
	METHOD_CHECK_ON_CPU,
	METHOD_CHECK_MOMENT,
	METHOD_CHECK_ADVICE,
	METHOD_CHECK_ADVICE_LATER,

	/* Get a stack.  If one of the first three fails, record that in the facts and ask again: */
	METHOD_QUEUED,
	METHOD_INTERRUPT,
	METHOD_PERF,
	METHOD_READ_BLOCKED,

	/* Report no sample: */
	METHOD_KEEP,	  /* the last one still holds */
	METHOD_KEEP_WAIT, /* the last one holds again, now that the thread is back in its wait */
	METHOD_SKIP,	  /* the thread is about to go */

	/* Report the thread as runnable, without a new stack: */
	METHOD_WOKEN,	   /* waiting for CPU, with the stack of the wait that it woke from */
	METHOD_REUSE_STOP, /* waiting for CPU, with the stack of its last ptrace stop */
	METHOD_SAME_STACK,
	METHOD_NEXT_STACK,
	METHOD_UNSEEN_STACK,
	METHOD_NO_STACK,
	METHOD_LOST_STACK,
};

enum sample_method policy_sample_method(const struct thread_facts *facts, const struct mode_policy *policy);
