/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the sampler thread reports, and the queue that carries it.  Only changes
 * are reported: a thread's sample holds until its next one.
 */
#pragma once

#include <stdatomic.h>

#include "process/snapshot.h"
#include "process/task.h"

enum sample_state {
	SAMPLE_RUNNING,	  /* on a CPU */
	SAMPLE_PREEMPTED, /* waiting for CPU, preempted in the middle of its work */
	SAMPLE_WOKEN,	  /* waiting for CPU, still in the system call that it woke from */
	SAMPLE_BLOCKED,	  /* in a system call */
	SAMPLE_FAULT,	  /* blocked outside any system call */
	SAMPLE_STOPPED,
};

static inline bool sample_state_runnable(enum sample_state state)
{
	return state <= SAMPLE_WOKEN;
}

enum sample_stack {
	STACK_TAKEN,	   /* in the snapshot */
	STACK_SAME,	   /* that of the last sample */
	STACK_LAST_RUN,	   /* that of the last sample that found it running */
	STACK_LAST_WAIT,   /* that of the last sample that found it blocked */
	STACK_LAST_QUEUED, /* that of the last sample that found it waiting for CPU */
	STACK_COMING,	   /* that of the next EVENT_STACK, or of the next sample that finds it running */
	STACK_UNSEEN,	   /* not taken, so as to leave the thread undisturbed */
	STACK_NONE,	   /* the thread has no user space */
	STACK_LOST,
};

/* The part of a sample that decides its weight. */
struct sample_timing {
	enum sample_state state;
	int64_t time_ns;
	int64_t unchanged_ns; /* until when the previous sample held; in a first one, the thread's start */
	struct task_times times;
	int64_t stopped_ns; /* how long wprof kept the thread stopped for this sample */
	bool same_wait;	    /* it has not woken since the previous sample, which this one improves on */
	bool born;	    /* the thread began during the run, so all of `times` falls within it */
	bool interrupted; /* the tick found it runnable, whatever it had gone on to by the time it stopped */
	int64_t age_ns;	  /* of the thread, in its first sample; 0 if not known */
};

struct sample {
	struct sample_timing timing;
	char name[TASK_NAME_SIZE];
	const char *call;  /* static; for SAMPLE_BLOCKED */
	bool ran;	   /* it has run at some time since sampling began */
	bool extra_sample; /* taken only because it owns a lock, so it stands for none of the thread's time */
	enum sample_stack stack;
	struct snapshot *snapshot;
	uint64_t *kernel_frames; /* from perf events, innermost first */
	size_t kernel_frame_count;
};

/* The end of a thread's time. */
struct thread_end {
	struct sample_timing timing; /* without a state; `times` are the last that could be read */
	enum {
		END_ALIVE,   /* it is just no longer watched */
		END_COUNTED, /* it has exited, and the rest of its run time will show in `exited_run_ns` */
		END_UNCOUNTED,
	} kind;
};

/* Totals since the start of the run. */
struct sampler_counts {
	int64_t ticks, ticks_missed, ticks_late, ticks_thinned;
	int64_t interrupts, stopped_ns;
	int64_t calls_restarted, calls_cut_short;
	int64_t perf_records_lost;
	int64_t exited_run_ns; /* see exited_cpu.h */
};

enum event_kind {
	EVENT_TICK,	    /* a tick begins, so the one before is complete */
	EVENT_GAP,	    /* the sampler resumes after a long pause, as when wprof itself was stopped */
	EVENT_NAMES,	    /* a process's names, before its first sample and when they change */
	EVENT_SAMPLE,	    /* of a thread */
	EVENT_STACK,	    /* a sample with no timing: the stack that earlier ones said was coming */
	EVENT_THREAD_GONE,  /* it has exited, or is no longer watched */
	EVENT_PROCESS_GONE, /* after its threads */
	EVENT_NOTICE,	    /* something that the user should know */
};

struct event {
	struct event *next;
	enum event_kind kind;
	int64_t time_ns;
	void *owner;	  /* what the hooks returned for the process or thread */
	void *probe_data; /* what a probe hook returned */
	char *text;	  /* the command line, or the notice */
	union {
		struct {
			struct sampler_counts counts;
			size_t awaited;	    /* threads whose sample has been begun or is due */
			bool has_times;	    /* the kernel has schedstat, so samples' times are set */
			bool last;	    /* the threads reported as gone after this tick are still alive */
			bool quiet;	    /* see struct event_queue */
			double steal_share; /* CPU time that a hypervisor took, over the time used */
		} tick;
		struct {
			char name[TASK_NAME_SIZE];
			void *parent; /* in a process's first event: its parent's owner, if that is watched */
		} names;
		struct sample sample;
		struct thread_end end;
		int64_t gap_start_ns;
	};
};

/*
 * A lock-free queue, from the sampler thread to the collector thread.  After a second of nothing but ticks it
 * is quiet, and passes on only some of those, marked as such.  The collector may then sleep for long: the
 * next other event comes after its own tick, and makes `wake_fd` readable.
 */
struct event_queue {
	_Atomic(struct event *) newest;
	atomic_size_t bytes; /* in events not yet destroyed */
	int wake_fd;	     /* an eventfd */

	/* The sampler thread's own: */
	int64_t only_ticks_since_ns; /* or 0 */
	struct event latest;	     /* the latest tick */
	int64_t appended_ns;	     /* the time of the latest tick that was passed on */
};

/* Takes over all that `event` points to. */
void event_queue_push(struct event_queue *queue, const struct event *event);

/* Empties the queue into a list, oldest first. */
struct event *event_queue_take(struct event_queue *queue);

/* Frees an event, and returns the next of its list. */
struct event *event_destroy(struct event_queue *queue, struct event *event);
