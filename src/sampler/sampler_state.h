/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The sampler's data.  Any of its files may read all of it, but each part is written by
 * the one file named there; target_set.c also sets the first values of a thread or process.
 *
 * It belongs to one worker at a time.  A worker can be abandoned inside any read of a target
 * (process/guard.h) and another carries on, so all of this must be consistent at each such read.
 */
#pragma once

#include <sys/queue.h>

#include "arch/native.h"
#include "sampler/budget.h"
#include "sampler/exec_reaper.h"
#include "sampler/fd_cache.h"
#include "sampler/perf.h"
#include "sampler/policy.h"
#include "sampler/sampler.h"
#include "sampler/syscall_rules.h"
#include "sampler/system_load.h"

/* Above this number of threads, the first visit to each is most of what a run costs. */
enum { MANY_THREADS = 512 };

enum scan_tier {
	TIER_FRESH, /* not visited yet */
	TIER_HOT,   /* visited at every tick */
	TIER_COLD,  /* a long sleeper, watched through its process's CPU clock: see idle.h */
};

/* Why the cold threads of a process are being visited: see idle.h. */
enum sweep_kind {
	SWEEP_ROUTINE, /* the clock has long been neither ahead nor exactly explained */
	SWEEP_INEXACT, /* the clock is ahead, perhaps only because some hot threads were not read */
	SWEEP_EXACT,   /* the clock is ahead by at least `sweep_run_ns` */
	SWEEP_FIRST,   /* exact, and begun as soon as the clock got ahead, which dates the waking */
};

/* What the visits to a thread have shown of its ways: see behaviour.h. */
struct thread_behaviour {
	/* As of the latest visit that found it had run: */
	struct task_times times;
	uint64_t user_ticks, system_ticks;
	int64_t tick_ns;
	int64_t new_run_ns, new_queue_ns, new_ns; /* since the visit before */
	uint64_t new_timeslices; /* since the visit before, less those that wprof's stops caused */
	bool needs_interrupts;	 /* in that time it switched often, or perf events could not give its stack */
	bool in_kernel;		 /* in that time the kernel has charged it system time */
	bool in_user_mode;	 /* that is where the kernel last charged it time */

	int64_t timeslice_ns,
		switched_often_ns; /* its mean timeslice when it last switched often, and when that was */
	int64_t switched_rapidly_ns;
	bool deep_in_kernel; /* the latest perf sample of its deep stack was of a system call or a fault */

	uint64_t sleeps;	   /* when `status` was last read; and wprof's stops since, as sleeps */
	bool switches_read, slept; /* it has been read in this visit; what has_slept found then */
	int64_t steady_run_ns;	   /* run time since it was last found to sleep or to switch often */
	bool stopped;		   /* by wprof, since the latest visit */
	int64_t deferred_ns;	   /* see DEFERRAL_NS */
	unsigned points;	   /* towards being trusted */
	int64_t point_ns;	   /* when it got the last */
	int64_t quiet_run_ns;	   /* run time since a point was last due or taken away */
	struct task_io io;	   /* at the first point */
	bool returns_from_calls;   /* since the first point, it has been seen in user mode or asleep */
	int64_t deep_until_ns, deep_for_ns; /* while its stack counts as too deep for perf events */
};

/* An executable that is unsafe to interrupt. */
struct target_program {
	uint64_t device, inode; /* the key */
	int64_t learnt_ns;	/* when it was first seen to make a system call that can be cut short */
	unsigned cuts;		/* system calls that were cut short */
};

struct target_thread {
	/* target_set.c: */
	pid_t tid;
	struct target_process *process;
	bool born; /* during the run */
	enum scan_tier tier;
	TAILQ_ENTRY(target_thread) link; /* in the list of its tier */

	/* target_thread.c: */
	enum target_state state;
	bool ran, woke, slept;		   /* at any time since sampling began */
	unsigned retry_hints, retry_count; /* a bit for each enum retry_hint; requests during this wait */
	struct {
		struct cached_fd schedstat, stat, syscall, children, cmdline;
		struct task_times times;
		int64_t times_tick_ns; /* the tick in which `times` were read */
		uint64_t start_ticks, user_ticks;
		int cpu;
		unsigned threads; /* of its process */
	} proc;			  /* its files in /proc, and what they last said */
	struct {
		enum sample_state state;
		enum sample_stack stack;
		int64_t time_ns;	/* 0 before the first sample */
		int64_t valid_until_ns; /* when it was last known to hold; at first, the thread's start */
		uint64_t sp, pc;
		struct syscall syscall;
	} last; /* its last sample */

	/* visit.c: */
	void *owner; /* NULL until its first sample */
	char name[TASK_NAME_SIZE];
	int64_t exiting_ns; /* when it was first seen to be exiting, or 0 */

	/* interrupts.c: */
	struct seize_refusal {
		int64_t tick_ns; /* since when PTRACE_SEIZE has failed, or 0 */
		uint64_t exec_signature;
	} refusal;
	struct pending_stop {
		bool was_asleep;
		bool on_own_cpu; /* it last ran on the sampler's, so the tick itself may have preempted it */
		struct sample_timing timing; /* at the interrupt */
		int64_t tick_ns, poll_due_ns;
	} stop; /* valid only while the thread is traced */
	struct {
		bool was_asleep;
		struct task_times times;
	} detach; /* valid only in TARGET_DETACHED */

	/* hazards.c: */
	unsigned hazards;	  /* the bits of enum hazard that were learnt from system calls */
	int64_t program_began_ns; /* its first visit, or the first after its latest exec */
	enum lazy_fact has_seccomp_filter;
	struct restart_backoff {
		enum syscall_watch watch;
		uint64_t buffer_end, progress, user_ticks; /* when it began */
		int64_t until_ns, length_ns;		   /* for WATCH_IMPOSSIBLE */
	} backoff;

	struct thread_behaviour behaviour; /* behaviour.c */

	/* queued.c: */
	struct thread_queued {
		struct perf_switches *switches; /* NULL until the thread is seen to wait for CPU */
		bool refused;
		/* For a thread that switches rapidly: */
		unsigned readings; /* since `switches` was opened */
		int64_t closed_ns;
		int64_t found_ns; /* when a reading last found it waiting, with this state and stack */
		enum sample_state state;
		enum sample_stack stack;
	} queued;

	/* perf_sampling.c: */
	struct thread_perf {
		struct perf_clock *clock;
		bool single;		  /* see perf_clock_create */
		enum sample_stack stack;  /* of a tick for which the clock has no new sample */
		bool owes_stack;	  /* a sample was reported as STACK_COMING */
		bool stopped, continuous; /* if neither, it runs with a short period */
		bool has_sampled;	  /* since it became continuous */
		bool exec;		  /* see struct perf_batch */
		unsigned requests;	  /* for a stack, up to EARLY_SAMPLES */
		int64_t used_ns;
	} perf;

	/* discovery.c: */
	uint64_t births_seen;
	bool may_have_forked, has_children;

	uint64_t faults;      /* maps_cache.c */
	bool freezer_checked; /* blocked.c: during its present wait */

	/* tick.c: */
	bool name_checked;
	bool extra_sample; /* see struct sample; until its next regular visit */
};

TAILQ_HEAD(target_thread_list, target_thread);

struct target_process {
	/* target_set.c: */
	pid_t pid, parent;
	void *owner;
	uint64_t start_ticks;
	bool is_root;  /* the user named it, and not just one of its ancestors */
	bool is_older; /* than its place among the targets, so its CPU time so far is not the run's */
	bool leader_dead, needs_listing;
	struct cached_fd task_dir;
	size_t thread_count, cold_count;
	struct target_thread_list cold;
	char name[TASK_NAME_SIZE];
	uint64_t cmdline_hash;
	bool rewrites_cmdline; /* as a server does, to show what it is doing */
	int64_t found_ns, cmdline_due_ns;
	uint64_t cpu_ticks;
	int64_t cpu_read_ns, cpu_read_run_ns; /* the time, and `watched_run_ns`, when cpu_ticks was read */

	/* target_thread.c: */
	int64_t known_run_ns;	/* the sum of its threads' run times as last read, exited ones included */
	int64_t watched_run_ns; /* the part of known_run_ns that was used during the run */

	/* maps_cache.c: */
	struct maps *maps;
	bool sanitized;
	struct maps_signs {
		uint64_t exec_signature, virtual_bytes, code_kb;
		bool suspect, wrong;
		int64_t cost_ns; /* of the last read */
	} maps_signs;

	/* interrupts.c: */
	int64_t refused_until_ns;    /* PTRACE_SEIZE is not tried again before then */
	int64_t run_before_stops_ns; /* of known_run_ns: between an interrupt and its stop, in one tick */

	/* hazards.c: */
	bool makes_transfers;  /* a thread has been seen in one that an interrupt cuts short */
	bool has_eintr_waiter; /* a thread has slept in a system call that fails on any signal */

	unsigned owner_points; /* behaviour.c: visits to the owners of its locks */

	/* idle.c: */
	struct idle_watch {
		clockid_t clock;	     /* the process's CPU clock, or 0 if not known yet */
		int64_t clock_ns;	     /* as read in this tick; else 0, or -1 if the process has gone */
		int64_t run_before_stops_ns; /* the process's, when the clock was read */
		bool partly_read;	     /* some hot thread was not visited after the clock was read */
		int64_t offset_ns;    /* the part of the clock that no known thread will ever explain */
		int64_t explained_ns; /* when the clock was last fully explained */
		int64_t unexplained_since_ns; /* when it first was not, or 0 */
		enum sweep_kind sweep;
		size_t sweep_left;    /* cold threads still to visit; 0 outside a sweep */
		int64_t sweep_run_ns; /* run time that the sweep has still to find */
	} idle;

	/* exited_cpu.c: */
	struct {
		int64_t explained_ns; /* the part of its own and its children's time that is not in
					 watched_run_ns, but known */
		bool due;
	} exits;

	bool frozen, freezer_checked;	  /* blocked.c and visit.c: as its latest thread to be checked was */
	uint64_t code_start, stack_start; /* visit.c: as in struct task_stat */
	bool ignores_children;		  /* visit.c */
	uint64_t births_seen;		  /* discovery.c */
	unsigned stuck_workers;		  /* worker.c; while there are any, its memory is not read */
};

enum sampler_notice {
	NOTICE_REFUSED,
	NOTICE_UNREADABLE,
	NOTICE_SETUID,
	NOTICE_SANITIZER,
	NOTICE_NO_PERF_CLOCK,
	NOTICE_NO_SCHEDSTAT,
	NOTICE_NO_ABI,
	NOTICE_NAME_REFUSED,
};

struct sampler_state {
	/* sampler.c, before the first tick: */
	struct sampler_options options;
	struct mode_policy policy;
	pid_t command;
	const struct cgroup *cgroup;
	glob_list names;
	int64_t period_ns, start_ns;
	bool has_schedstat, has_children_file;

	/* worker.c: */
	int64_t ended_ns; /* when ticks ended for good, or 0 */
	unsigned stuck_workers;
	unsigned char *scratch; /* for snapshots */

	/* tick.c: */
	int64_t tick_ns, previous_tick_ns, tick_ended_ns;
	bool initial_scan_done;		    /* all threads that were there at the start have been visited */
	bool stops_outstanding;		    /* some thread from an earlier tick has not stopped yet */
	unsigned runnable, runnable_before; /* threads found runnable in this tick, and in the last */
	bool shares_cpu_with_target;
	size_t active_estimate; /* of the threads that need a new sample at each tick */
	int64_t cpu_change_due_ns, recheck_due_ns;
	uint32_t recheck_cursor, sweep_cursor;
	void *tick_probe_data;

	/* target_set.c: */
	struct table threads, processes; /* of struct target_entry */
	struct target_thread_list fresh, hot;
	size_t root_count, hot_count, cold_count;
	bool needs_pruning;
	bool process_removed; /* its children may now be wprof's; discovery.c clears this */
	int64_t target_cpu_ticks;

	/* interrupts.c: */
	ARRAY(struct target_thread *) traced;
	int64_t respawn_ns; /* since when a thread is traced that only the worker's exit can detach, or 0 */

	/* perf_sampling.c: */
	struct perf_access perf;
	bool perf_tried; /* `perf` has been set up */
	size_t perf_clocks_left;
	struct perf_follow_up {
		pid_list tids;		  /* of the threads whose events run with a short period */
		int64_t due_ns, delay_ns; /* `due_ns` is 0 if none is due before the next tick */
		int count;
	} follow_up;

	/* discovery.c: */
	struct discovery {
		uint64_t births;	  /* counts the ticks in which a thread may have been born anywhere */
		uint64_t surveyed_births; /* `births`, when all processes were last searched for children */
		int64_t loadavg_ns, births_ns;
		uint32_t family_cursor;
		struct name_search {
			pid_list listed, young; /* all processes; those that the latest search found new */
			uint64_t births_seen;
			size_t cursor;
		} names;
	} discovery;

	/* blocked.c: */
	struct insn_cache_entry {
		uint64_t key;
		struct syscall_insn insn;
	} insn_cache[256];

	struct exec_reaper reaper;    /* exec_reaper.c */
	struct table programs;	      /* hazards.c: of struct target_program */
	int64_t spared_samples;	      /* hazards.c */
	bool exits_due;		      /* exited_cpu.c */
	int64_t clocks_read_ns;	      /* idle.c */
	int64_t progress_ns;	      /* sampler_state.c: when the latest tick or visit began */
	uint64_t random;	      /* any file */
	unsigned noticed;	      /* sampler_state.c: a bit for each enum sampler_notice */
	struct sampler_counts counts; /* each by the file that sees what it counts */
	struct sampler_budget budget; /* each bucket by the file that does its work */

	/* Once ticks have begun, changed only through their own functions: */
	struct fd_cache files;
	struct system_load load;
	struct event_queue events;
};

struct target_entry {
	pid_t id;
	void *target;
};

/* NULL if it is not being watched. */
struct target_thread *sampler_state_thread(const struct sampler_state *sampler, pid_t tid);
struct target_process *sampler_state_process(const struct sampler_state *sampler, pid_t pid);

/* The thread or process at an index of its table. */
static inline void *sampler_state_at(const struct table *table, uint32_t index)
{
	return ((struct target_entry *)table_at(table, index))->target;
}

static inline size_t sampler_state_fresh_count(const struct sampler_state *sampler)
{
	return sampler->threads.count - sampler->hot_count - sampler->cold_count;
}

/* Called at each tick and visit, as wprof can be stopped anywhere.  After a long pause, sends EVENT_GAP. */
void sampler_state_note_progress(struct sampler_state *sampler, int64_t now_ns);

/* Tells the user. */
void sampler_state_tell(struct sampler_state *sampler, const char *format, ...) PRINTF_LIKE(2);

/* The same, once for each kind. */
#define sampler_state_notice(sampler, kind, ...) \
	(sampler_state_first_notice(sampler, kind) ? sampler_state_tell(sampler, __VA_ARGS__) : (void)0)
bool sampler_state_first_notice(struct sampler_state *sampler, enum sampler_notice kind);

static inline bool sampler_state_has_noticed(const struct sampler_state *sampler, enum sampler_notice kind)
{
	return sampler->noticed >> kind & 1;
}
