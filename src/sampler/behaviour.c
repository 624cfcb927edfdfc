/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/behaviour.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

/* A perf event costs a thread up to 12 us a context switch.  With shorter timeslices that is over 1%. */
#define SHORT_TIMESLICE_NS NS_PER_MS

/* A record of its switches costs about 1.5 us each.  That matters if they are this close in its run time, and
 * in real time. */
#define RAPID_TIMESLICE_NS (200 * NS_PER_US)
#define RAPID_INTERVAL_NS NS_PER_MS
enum { RAPID_SWITCHES = 8 }; /* between two visits: fewer can be a chance run of preemptions */

#define LATELY_NS (250 * NS_PER_MS)

/* A thread that has run for less than this since it slept may still be in the transfer that it woke in. */
#define STEADY_RUN_NS (500 * NS_PER_US)

/*
 * A thread gets at most one point in POINT_NS, and loses one for each QUIET_RUN_NS in which perf events
 * would have served.  A transfer that sleeps half the time escapes TRUSTED_POINTS visits once in 256.
 */
#define POINT_NS (5 * NS_PER_MS)
#define QUIET_RUN_NS (500 * NS_PER_MS)
enum { TRUSTED_POINTS = 8, MAX_POINTS = 12 };

/* A stack counts as deep for this long after it last was, and each time that it is again, for longer. */
#define FIRST_DEEP_NS NS_PER_S
#define LONGEST_DEEP_NS (3600 * NS_PER_S)
enum { DEEP_GROWTH = 4 };

/* A thread may have MAX_DEFERRALS interrupts put off, and one more for each DEFERRAL_NS of steady running. */
#define DEFERRAL_NS (500 * NS_PER_MS)
enum { MANY_SWITCHES = 4, MAX_DEFERRALS = 5 };

/*
 * A thread can begin a transfer in the microseconds between its runtime's advice and the interrupt.  Brief
 * processes come in numbers, and would add up that risk, so a process must first have run for this long.
 */
#define BRIEF_PROCESS_NS (50 * NS_PER_MS)

enum { MAX_DESCRIPTORS = 64, NEGLIGIBLE_QUEUE_DIVISOR = 16 };

/* Whether the thread has slept since an earlier visit last asked. */
static bool has_slept(struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	uint64_t before = behaviour->sleeps;
	struct task_status status;

	if (behaviour->switches_read)
		return behaviour->slept;
	behaviour->switches_read = true;
	if (task_read_status(thread->process->pid, thread->tid, &status))
		behaviour->sleeps = status.sleeps;
	return behaviour->slept = behaviour->sleeps > before;
}

/* The timeslices of a thread that only competes for a CPU are longer. */
static bool is_switching(const struct thread_behaviour *behaviour)
{
	return behaviour->new_timeslices >= MANY_SWITCHES &&
	       (uint64_t)(behaviour->new_run_ns / (2 * SHORT_TIMESLICE_NS)) < behaviour->new_timeslices;
}

/* A thread that waits for CPU does not sleep either, so it must also have run for STEADY_RUN_NS. */
static bool has_run_without_sleep(struct target_thread *thread)
{
	if (has_slept(thread))
		thread->behaviour.steady_run_ns = 0;
	return thread->behaviour.steady_run_ns >= STEADY_RUN_NS;
}

/* A write to a pipe need not sleep: the reader that it wakes can preempt it instead, for each 64 KiB. */
static bool has_run_steadily(struct target_thread *thread)
{
	return thread->behaviour.new_timeslices < MANY_SWITCHES && has_run_without_sleep(thread);
}

/* Whether sendfile and its like could have a source.  Devices such as /dev/zero are read with read. */
static bool may_read_a_file(const struct target_thread *thread)
{
	AUTO_CLOSE int directory = proc_open(thread->process->pid, thread->tid, "fd");
	pid_list fds = { 0 };
	bool found = !proc_list_ids(directory, 0, &fds) || fds.count > MAX_DESCRIPTORS;

	for (size_t i = 0; i < fds.count && !found; i++) {
		char name[32], link[32];

		snprintf(name, sizeof(name), "fd/%d", fds.items[i]);
		found = proc_read_link(thread->tid, 0, name, link, sizeof(link)) &&
			(strncmp(link, "/dev/", strlen("/dev/")) != 0 ||
			 strchr(link + strlen("/dev/"), '/')) &&
			task_may_read_descriptor(thread->tid, fds.items[i]);
	}
	array_deinit(&fds);
	return found;
}

/* Whether, since its first point, the thread may have been copying within the kernel. */
static bool may_copy(const struct target_thread *thread)
{
	const struct task_io *before = &thread->behaviour.io;
	struct task_io io;

	task_read_io(thread->process->pid, thread->tid, &io);

	uint64_t reads = io.reads - before->reads, writes = io.writes - before->writes;
	uint64_t copied = MIN(io.bytes_read - before->bytes_read, io.bytes_written - before->bytes_written);
	bool in_one_call = !reads && !writes && !thread->behaviour.returns_from_calls;

	return (in_one_call || copied > PIPE_BUF * MIN(reads, writes)) && may_read_a_file(thread);
}

static void add_point(const struct sampler_state *sampler, struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;

	if (sampler->tick_ns - behaviour->point_ns < POINT_NS || behaviour->points == MAX_POINTS)
		return;
	behaviour->point_ns = sampler->tick_ns;
	if (++behaviour->points == TRUSTED_POINTS && may_copy(thread))
		behaviour->points = 1;
	if (behaviour->points == 1) {
		task_read_io(thread->process->pid, thread->tid, &behaviour->io);
		behaviour->returns_from_calls = false;
	}
}

enum stop_advice behaviour_ask_runtime(const struct sampler_state *sampler,
				       const struct target_thread *thread)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;
	const struct target_process *process = thread->process;

	if (!sampler->policy.ptrace || !hooks->advise_stop || !thread->owner || process->stuck_workers)
		return STOP_NEEDLESS;

	enum stop_advice advice = hooks->advise_stop(thread->owner);
	bool brief = process->known_run_ns < BRIEF_PROCESS_NS;

	return advice != STOP_NEEDLESS && brief ? STOP_UNSAFE : advice;
}

static void update_counts(const struct sampler_state *sampler, struct target_thread *thread,
			  const struct task_stat *stat)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	const struct task_times *times = &thread->proc.times;
	uint64_t timeslices = times->timeslices - MIN(behaviour->times.timeslices, times->timeslices);
	uint64_t system_ticks = stat->cpu_ticks - stat->user_ticks;
	bool in_user_mode = stat->user_ticks != behaviour->user_ticks;

	behaviour->new_timeslices = timeslices - (timeslices && behaviour->stopped);
	behaviour->new_run_ns = MAX(times->run_ns - behaviour->times.run_ns, 0);
	behaviour->steady_run_ns =
		is_switching(behaviour) ? 0 : behaviour->steady_run_ns + behaviour->new_run_ns;
	behaviour->new_queue_ns = MAX(times->queue_ns - behaviour->times.queue_ns, 0);
	behaviour->new_ns = sampler->tick_ns - behaviour->tick_ns;
	behaviour->in_kernel = system_ticks != behaviour->system_ticks;
	behaviour->stopped = behaviour->switches_read = false;
	/* A single pass may visit the thread just once more, and needs a count to compare with then. */
	if (sampler->policy.once)
		has_slept(thread);
	behaviour->tick_ns = sampler->tick_ns;
	behaviour->times = *times;
	behaviour->user_ticks = stat->user_ticks;
	behaviour->system_ticks = system_ticks;
	behaviour->returns_from_calls |= in_user_mode;
	if (behaviour->in_kernel || in_user_mode)
		behaviour->in_user_mode = !behaviour->in_kernel;
	if (behaviour->new_timeslices < MANY_SWITCHES)
		behaviour->deferred_ns = MAX(behaviour->deferred_ns - behaviour->new_run_ns, 0);
}

/* True if the thread has switched often since the visit before. */
static bool update_switching(const struct sampler_state *sampler, struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	/* At timeslices of half a period, an event costs as much left running as started at each tick. */
	int64_t short_ns = MIN(SHORT_TIMESLICE_NS, sampler->period_ns / 2);
	/* A thread that has only just begun has had no time for a long timeslice. */
	bool has_history = thread->last.time_ns || behaviour->new_timeslices >= MANY_SWITCHES;

	if (!has_history || !behaviour->new_run_ns ||
	    (uint64_t)(behaviour->new_run_ns / short_ns) >= behaviour->new_timeslices)
		return false;
	behaviour->switched_often_ns = sampler->tick_ns;
	behaviour->timeslice_ns = behaviour->new_run_ns / (int64_t)behaviour->new_timeslices;
	if (behaviour->timeslice_ns < RAPID_TIMESLICE_NS && behaviour->new_timeslices >= RAPID_SWITCHES &&
	    behaviour->new_timeslices > (uint64_t)(behaviour->new_ns / RAPID_INTERVAL_NS))
		behaviour->switched_rapidly_ns = sampler->tick_ns;
	return true;
}

static void update_trust(const struct sampler_state *sampler, struct target_thread *thread,
			 bool switched_often, bool running, enum stop_advice advice)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	bool perf_misses_stack = (behaviour->in_kernel && !sampler->perf.kernel) ||
				 sampler->tick_ns < behaviour->deep_until_ns || advice >= STOP_IF_TRUSTED;

	thread->process->owner_points +=
		thread->extra_sample && thread->process->owner_points < TRUSTED_POINTS;
	behaviour->needs_interrupts = switched_often || perf_misses_stack;
	behaviour->quiet_run_ns =
		behaviour->needs_interrupts ? 0 : behaviour->quiet_run_ns + behaviour->new_run_ns;
	if (behaviour->quiet_run_ns > QUIET_RUN_NS) {
		behaviour->quiet_run_ns = 0;
		behaviour->points -= behaviour->points > 0;
	}
	if (perf_misses_stack && running && behaviour->points < MAX_POINTS && has_run_steadily(thread))
		add_point(sampler, thread);
}

void behaviour_update(const struct sampler_state *sampler, struct target_thread *thread,
		      const struct task_stat *stat, enum stop_advice advice)
{
	update_counts(sampler, thread, stat);
	if (!sampler->perf.allowed)
		return;

	bool switched_often = update_switching(sampler, thread);

	if (sampler->policy.ptrace)
		update_trust(sampler, thread, switched_often, stat->state == 'R', advice);
}

void behaviour_note_safe_wait(const struct sampler_state *sampler, struct target_thread *thread)
{
	thread->behaviour.returns_from_calls = true;
	if (thread->behaviour.needs_interrupts)
		add_point(sampler, thread);
}

void behaviour_note_stop(struct target_thread *thread)
{
	thread->behaviour.stopped = true;
	thread->behaviour.sleeps++;
}

void behaviour_forget(struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;

	behaviour->points = 0;
	behaviour->deferred_ns = behaviour->deep_until_ns = behaviour->deep_for_ns = 0;
}

bool behaviour_is_trusted(const struct target_thread *thread)
{
	/* The threads that own a lock in turn run the same code then, so they earn trust together. */
	if (thread->extra_sample && thread->process->owner_points == TRUSTED_POINTS &&
	    !thread->process->makes_transfers)
		return true;
	return thread->behaviour.points >= TRUSTED_POINTS;
}

bool behaviour_switches_often(const struct sampler_state *sampler, const struct target_thread *thread)
{
	return sampler->tick_ns - thread->behaviour.switched_often_ns < LATELY_NS;
}

bool behaviour_switches_rapidly(const struct sampler_state *sampler, const struct target_thread *thread)
{
	return sampler->tick_ns - thread->behaviour.switched_rapidly_ns < LATELY_NS;
}

bool behaviour_has_deep_stack(const struct sampler_state *sampler, const struct target_thread *thread)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;

	return (sampler->tick_ns < thread->behaviour.deep_until_ns &&
		(!thread->behaviour.deep_in_kernel || behaviour_is_trusted(thread))) ||
	       (hooks->needs_stop && hooks->needs_stop(thread->process->owner));
}

void behaviour_note_deep_stack(const struct sampler_state *sampler, struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;

	if (sampler->tick_ns >= behaviour->deep_until_ns)
		behaviour->deep_for_ns =
			CLAMP(DEEP_GROWTH * behaviour->deep_for_ns, FIRST_DEEP_NS, LONGEST_DEEP_NS);
	behaviour->deep_until_ns = sampler->tick_ns + behaviour->deep_for_ns;
}

/* Most stacks in a heap count as deep too, and rightly: such a stack tends to lead on to another. */
void behaviour_note_sp(const struct sampler_state *sampler, struct target_thread *thread, uint64_t sp,
		       bool in_kernel)
{
	const struct target_process *process = thread->process;
	const struct mapping *mapping = process->maps ? maps_find(process->maps, sp) : NULL;

	if (!mapping)
		return;

	bool main_stack = sp <= process->stack_start && process->stack_start < mapping->end;

	if ((main_stack ? process->stack_start : mapping->end) - sp <= PERF_STACK_BYTES)
		return;
	thread->behaviour.deep_in_kernel = in_kernel;
	behaviour_note_deep_stack(sampler, thread);
}

bool behaviour_is_computing(struct target_thread *thread)
{
	return has_run_steadily(thread) && thread->behaviour.in_user_mode;
}

/* In a single pass it is mostly wprof's own start that makes timeslices short. */
bool behaviour_is_steady(const struct sampler_state *sampler, struct target_thread *thread)
{
	if (sampler->policy.once)
		return !has_slept(thread);
	return !is_switching(&thread->behaviour) && has_run_without_sleep(thread);
}

bool behaviour_defer_interrupt(const struct sampler_state *sampler, struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	bool first = !thread->last.time_ns;

	if ((!first && thread->last.state == SAMPLE_BLOCKED) ||
	    behaviour->deferred_ns > (MAX_DEFERRALS - 1) * DEFERRAL_NS)
		return false;

	bool switching = is_switching(behaviour);
	/* On a busy machine a transfer can stay at its first sleep for long, waiting for CPU. */
	bool slept = system_load_is_high(&sampler->load) && has_slept(thread) && !first;

	behaviour->deferred_ns += switching || slept ? DEFERRAL_NS : 0;
	return switching || slept;
}

bool behaviour_waits_for_cpu(const struct target_thread *thread)
{
	return thread->behaviour.new_queue_ns > thread->behaviour.new_run_ns / NEGLIGIBLE_QUEUE_DIVISOR;
}
