/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The sampler watches processes on a thread of its own and reports events.  That
 * thread only captures: it unwinds nothing, and waits for no other part of wprof.
 * SIGCHLD must be blocked in every thread, and left to the sampler.
 */
#pragma once

#include "base/error.h"
#include "base/glob.h"
#include "process/proc.h"
#include "sampler/event.h"
#include "sampler/mode.h"

/* Called on the sampler thread, so they must be quick and keep to process/guard.h. */
struct sampler_hooks {
	/* Each returns the owner, by which events name the process or thread. */
	void *(*process_found)(void *context, pid_t pid);
	void *(*thread_found)(void *process, pid_t tid);

	/* Called before the event that says so.  May be NULL. */
	void (*process_gone)(void *process);

	void (*copy_stack)(void *thread, struct snapshot *snapshot);

	/* Each returns the probe data of an event: NULL, or one block for free(). */
	void *(*probe_blocked)(void *thread, const struct snapshot *snapshot);
	void *(*probe_tick)(void *context);

	/*
	 * Reads a contended lock and returns its owner, to be visited at once; or 0 if there are no more.
	 * A tick asks first for the locks that were known before it, and last for those that it has `added`.
	 * Sets `unsampled` if the owner needs a new sample even if it has not run.  May be NULL.
	 */
	pid_t (*next_lock_owner)(void *context, bool added, bool *unsampled);

	/* Whether a running thread's stack is whole only if the thread is stopped for it.  May be NULL. */
	bool (*needs_stop)(void *process);

	/* What the thread's language runtime says about stopping it now.  May be NULL. */
	enum stop_advice (*advise_stop)(void *thread);

	/* After copy_stack for a stopped thread, as soon as that has been let go.  May be NULL. */
	void (*finish_copy)(void *thread, struct snapshot *snapshot);

	void *context;
};

struct sampler_options {
	enum capture_mode mode;
	int rate_hz;
	int64_t duration_ns; /* 0: no limit */
	bool once;	     /* sample each thread once, and again only on request */
	bool children;
	bool kernel_frames;  /* of running threads, where perf events give them */
	bool fresh_cmdlines; /* read the command line anew for each sample */
	struct sampler_hooks hooks;
};

struct cgroup;

/* What the sampler watches. */
struct sampler_targets {
	const pid_list *pids;
	pid_t command;	       /* wprof's own child, whose orphans wprof adopts; or 0 */
	struct cgroup *cgroup; /* or NULL */
	glob_list names;       /* processes that match are added as they come: see process/name_match.h */
};

/* Fails if the mode cannot work here. */
struct sampler *sampler_create(const struct sampler_options *options, struct error *error);

/* Call sampler_stop first, and take the last events. */
void sampler_destroy(struct sampler *sampler);

/* Takes the first tick at once.  Returns the time at which the run began, or -1. */
int64_t sampler_start(struct sampler *sampler, const struct sampler_targets *targets, struct error *error);

/* Detaches from every thread, and returns when none is traced.  Call it before wprof itself stops. */
void sampler_pause(struct sampler *sampler);
void sampler_resume(struct sampler *sampler);

/* Detaches for good and reports every thread as gone.  Never waits long, whatever the targets do. */
void sampler_stop(struct sampler *sampler);

/* Becomes readable when sampling has ended by itself: the time is up, or every target has gone. */
int sampler_end_fd(const struct sampler *sampler);
bool sampler_targets_gone(const struct sampler *sampler);

struct event_queue *sampler_events(struct sampler *sampler);

/* Asks for a better sample of a thread, if it is still in the same wait.  From any thread. */
void sampler_request(struct sampler *sampler, pid_t tid, enum retry_hint kind);

/* The command's wait status if it died while traced, so that the sampler had to reap it; else -1. */
int sampler_command_status(void);

/* CPU time that the kernel counted during the run for attached targets, and children that they reaped. */
int64_t sampler_target_cpu_ns(const struct sampler *sampler);
