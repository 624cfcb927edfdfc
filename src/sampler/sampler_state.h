/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The state that the parts of the sampler share.  It belongs to one worker thread
 * at a time.  A worker can be dismissed inside any read of a target (process/guard.h)
 * and another carries on, so all of this must be consistent at each such read.
 */
#pragma once

#include <sys/queue.h>

#include "arch/native.h"
#include "base/token_bucket.h"
#include "sampler/fd_cache.h"
#include "sampler/perf.h"
#include "sampler/sampler.h"
#include "sampler/syscall_rules.h"
#include "sampler/system_load.h"

/* With so many threads, the first look at each is most of what a run costs. */
enum { MANY_THREADS = 512 };

enum scan_tier {
	TIER_FRESH, /* not looked at yet */
	TIER_HOT,   /* looked at every tick */
	TIER_COLD,  /* a long sleeper, watched through its process's CPU clock: see idle.c */
};

/* An interrupt that has been asked for and not yet served. */
struct pending_stop {
	bool active;
	bool was_asleep;	  /* the thread was blocked, in a call that restarts invisibly */
	bool blocked_before_stop; /* it blocked before it could stop, and was sampled there */
	bool same_wait;
	int64_t time_ns, tick_ns, check_ns;
	struct task_times times;
};

/* A restarted call that the thread is left alone to finish. */
struct restart_backoff {
	enum syscall_watch watch;
	uint64_t address, mark;
	uint64_t user_ticks;	     /* when it began */
	int64_t until_ns, length_ns; /* for WATCH_IMPOSSIBLE */
};

/* A thread being watched. */
struct target_thread {
	pid_t tid;
	struct target_process *process;
	void *owner; /* NULL until its first sample */
	enum scan_tier tier;
	TAILQ_ENTRY(target_thread) link; /* among those of its heat */
	struct cached_fd schedstat, stat, syscall;

	/* As last read: */
	struct task_times times;
	char name[TASK_NAME_SIZE];
	uint64_t start_ticks, user_ticks, faults;
	int cpu;
	int64_t read_ns; /* the tick in which `times` were */
	bool timed, ran;
	bool no_new_runtime; /* the times were the same as at the visit before */

	/* Its last sample: */
	enum sample_state state;
	enum sample_stack stack;
	uint64_t sp, pc;
	struct syscall call;
	bool sample_valid;	/* it holds for as long as `times` stay the same */
	int64_t sampled_ns;	/* when it was taken */
	int64_t valid_until_ns; /* when it was last known to hold; before the first, the thread's start */
	bool woke;		/* it has been seen to wake */
	bool name_checked;
	int64_t exiting_ns;

	unsigned requests; /* a bit for each enum retry_hint */
	unsigned retakes;  /* in this wait */
	uint64_t births_seen;
	bool forked_unseen; /* perhaps */

	struct pending_stop pending;
	bool refused_before;
	bool just_detached; /* its last sample came from an interrupt, at which it had these times: */
	struct task_times detach_times;
	struct restart_backoff backoff;

	bool has_children;
	enum { FILTER_UNKNOWN, FILTER_NONE, FILTER_OWN } filter; /* see syscall_restart_has_own_filter */
	bool unsafe_to_interrupt;				 /* an interrupt could spoil what it does */
	struct perf_clock *perf;
	bool perf_seen;
	int64_t perf_credit_ns, perf_run_ns;
};

TAILQ_HEAD(target_thread_list, target_thread);

/* Whether any of a process's cold threads has run. */
struct sleepers {
	struct target_thread_list cold;
	size_t count;
	int64_t known_run_ns; /* the sum of its threads' run times as last read, those gone included */
	int64_t offset_ns;    /* the part of its CPU clock that no thread that we know will ever explain */
	bool has_clock;
	clockid_t clock;
	int64_t clock_ns;	      /* as read in this tick; else 0, and -1 if the process has gone */
	int64_t since_clock_ns;	      /* the part of known_run_ns that is surely later than that */
	int64_t explained_ns;	      /* when the clock was last fully explained */
	int64_t unexplained_since_ns; /* when it first was not, or 0 */

	size_t sweep_left;
	int64_t unexplained_ns;
	bool first_sweep, routine_sweep;
	bool partly_read, sure_sweep; /* see weigh_clock */
};

struct target_process {
	pid_t pid;
	void *owner;
	pid_t parent;
	uint64_t start_ticks;
	size_t thread_count;
	bool target; /* and not just a descendant of one */
	bool leader_dead;
	bool relist;
	uint64_t births_seen;
	int task_fd;

	struct maps *maps;
	uint64_t image_mark, virtual_bytes, code_kb;
	bool maps_suspect, maps_wrong;
	int64_t maps_cost_ns;
	bool had_short_io; /* a call was cut short: threads born later may well do the same work */
	bool sanitized;
	bool has_eintr_waiter; /* one of its threads has slept in a call that any signal makes fail */

	char name[TASK_NAME_SIZE];
	uint64_t cmdline_hash;
	bool rewrites_cmdline; /* it has rewritten its title, which may then tell what it is doing */
	int64_t found_ns, cmdline_due_ns;
	uint64_t cpu_ticks;
	int64_t cpu_read_ns, ran_since_ns; /* when those were read, and what its threads have shown since */

	unsigned stuck_workers;	  /* dismissed workers that are still stuck on it */
	int64_t refused_until_ns; /* do not try to trace it before then */
	bool ptrace_denied;	  /* the last try failed for a reason that will last */
	struct sleepers sleepers;
};

enum sampler_notice {
	NOTICE_REFUSED,
	NOTICE_UNREADABLE,
	NOTICE_CUT_SHORT,
	NOTICE_SIGCHLD,
	NOTICE_SETUID,
	NOTICE_SANITIZER,
	NOTICE_NO_PERF_CLOCK,
	NOTICE_NO_SCHEDSTAT,
};

struct sampler_state {
	struct sampler_options options;
	pid_t command;
	const struct cgroup *cgroup;
	int64_t period_ns, start_ns;
	int64_t ended_ns; /* when ticks ended for good, or 0 */
	int64_t tick_ns, previous_tick_ns, tick_ended_ns;
	bool has_schedstat, has_children;

	struct table threads, processes; /* by id: see watchlist.h */
	struct target_thread_list fresh, hot;
	size_t target_count, hot_count, cold_count;
	size_t active_estimate; /* about so many threads need a new sample at each tick */
	struct fd_cache files;

	ARRAY(struct target_thread *) pending;
	unsigned stuck_workers;
	int64_t respawn_ns; /* since when a thread has been traced that only the worker's exit can let go */

	struct perf_access perf;
	size_t perf_clocks_left;

	uint64_t births;	  /* `births` counts up whenever a thread may have been born anywhere */
	uint64_t surveyed_births; /* its value when all processes were last searched for children */
	int64_t loadavg_ns, births_ns, family_due_ns, cgroup_due_ns, clocked_ns, clocks_due_ns, aside_due_ns,
		recheck_due_ns;
	uint32_t recheck_cursor, sweep_cursor, family_cursor;
	bool lost_thread, lost_process; /* and not yet followed up */
	struct token_bucket visiting, clocking, sweeping, mapping, listing;
	struct system_load load;
	struct insn_cache_entry {
		uint64_t key;
		struct syscall_insn site;
	} insn_cache[256];
	bool stops_outstanding;
	bool initial_scan_done; /* the threads that were there at the start have all been looked at */
	unsigned runnable, runnable_before; /* threads found so in this tick, and in the last */
	bool shares_cpu_with_target;	    /* the worker has the processor of one of them */

	unsigned char *scratch; /* the worker's, for snapshots */
	struct event_queue events;
	void *tick_probe_data;
	struct sampler_counts counts;
	unsigned noticed; /* a bit for each enum sampler_notice */
	int64_t target_cpu_ticks;
};

/* Tells the user, once for each kind. */
void sampler_state_notice(struct sampler_state *sampler, enum sampler_notice kind, const char *format, ...)
	PRINTF_LIKE(3);

static inline bool sampler_state_has_noticed(const struct sampler_state *sampler, enum sampler_notice kind)
{
	return sampler->noticed >> kind & 1;
}

/* The threads that have not been looked at yet. */
static inline size_t sampler_state_fresh_count(const struct sampler_state *sampler)
{
	return sampler->threads.count - sampler->hot_count - sampler->cold_count;
}

/* Reports a sample, and makes it the thread's last.  Fills in its name, and takes over what it points to. */
void target_thread_report(struct sampler_state *sampler, struct target_thread *thread, struct sample *sample,
			  void *probe_data);

/* An empty snapshot of the thread, over the worker's scratch memory. */
struct snapshot target_thread_snapshot(struct sampler_state *sampler, const struct target_thread *thread);

/* A clone for the queue, or NULL if the queue is so far behind that the stack must be dropped. */
struct snapshot *target_thread_clone_snapshot(struct sampler_state *sampler, const struct snapshot *snapshot);

/* The thread's times, which are also remembered.  False if it has gone. */
bool target_thread_read_times(struct sampler_state *sampler, struct target_thread *thread,
			      struct task_times *times);
bool target_thread_read_stat(struct sampler_state *sampler, struct target_thread *thread,
			     struct task_stat *stat);

/* Closes the files that are read only when the thread has run. */
void target_thread_close_files(struct sampler_state *sampler, struct target_thread *thread);
