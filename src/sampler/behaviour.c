/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/behaviour.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

/* A perf event costs a thread up to 12 us a context switch.  With shorter timeslices that is over 1%. */
#define SHORT_TIMESLICE_NS NS_PER_MS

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

/* Each deferred interrupt is made up for by this much run time with few sleeps, and only so many can be owed.
 */
#define DEFERRAL_NS (500 * NS_PER_MS)
enum { MANY_SLEEPS = 4, MAX_DEFERRALS = 5 };

enum { MAX_DESCRIPTORS = 64 };

/* At most how often the thread has slept since the visit before. */
static uint64_t count_sleeps(struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	uint64_t before = behaviour->sleeps;
	struct task_status status;

	if (!task_read_status(thread->process->pid, thread->tid, &status))
		return 0;
	behaviour->sleeps = status.sleeps;
	/* One more than its timeslices, if it has woken and has yet to get a CPU. */
	return MIN(status.sleeps - MIN(before, status.sleeps), behaviour->new_timeslices + 1);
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

void behaviour_update(const struct sampler_state *sampler, struct target_thread *thread,
		      const struct task_stat *stat)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	const struct task_times *times = &thread->proc.times;
	uint64_t timeslices = times->timeslices - MIN(behaviour->times.timeslices, times->timeslices);
	uint64_t system_ticks = stat->cpu_ticks - stat->user_ticks;
	int64_t ran_ns = times->run_ns - behaviour->times.run_ns;
	bool in_kernel = system_ticks != behaviour->system_ticks;
	bool in_user_mode = stat->user_ticks != behaviour->user_ticks;

	behaviour->new_timeslices = timeslices - (timeslices && behaviour->stopped);
	behaviour->stopped = false;
	behaviour->times = *times;
	behaviour->user_ticks = stat->user_ticks;
	behaviour->system_ticks = system_ticks;
	behaviour->returns_from_calls |= in_user_mode;
	if (in_kernel || in_user_mode)
		behaviour->in_user_mode = !in_kernel;
	if (behaviour->new_timeslices < MANY_SLEEPS)
		behaviour->deferred_ns = MAX(behaviour->deferred_ns - MAX(ran_ns, 0), 0);
	if (!sampler->perf.allowed || !sampler->policy.ptrace)
		return;

	/* With a timeslice of half a period, perf events and interrupts cost a thread about the same. */
	int64_t short_ns = MIN(SHORT_TIMESLICE_NS, sampler->period_ns / 2);
	bool switches_often = ran_ns > 0 && (uint64_t)(ran_ns / short_ns) < behaviour->new_timeslices;
	bool unseen = in_kernel && !sampler->perf.kernel;

	behaviour->defeats_perf = switches_often || unseen;
	behaviour->quiet_run_ns = behaviour->defeats_perf ? 0 : behaviour->quiet_run_ns + ran_ns;
	if (behaviour->quiet_run_ns > QUIET_RUN_NS) {
		behaviour->quiet_run_ns = 0;
		behaviour->points -= behaviour->points > 0;
	}
	if (unseen && stat->state == 'R' && behaviour->points < MAX_POINTS && !count_sleeps(thread))
		add_point(sampler, thread);
}

void behaviour_note_safe_wait(const struct sampler_state *sampler, struct target_thread *thread)
{
	thread->behaviour.returns_from_calls = true;
	if (thread->behaviour.defeats_perf)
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
	return thread->behaviour.points >= TRUSTED_POINTS;
}

bool behaviour_has_deep_stack(const struct sampler_state *sampler, const struct target_thread *thread)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;

	return sampler->tick_ns < thread->behaviour.deep_until_ns ||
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

/* This also holds for most stacks in a heap, such as a goroutine's, which tend to lead on to another. */
void behaviour_note_sp(const struct sampler_state *sampler, struct target_thread *thread, uint64_t sp)
{
	const struct maps *maps = thread->process->maps;
	const struct mapping *mapping = maps && sp ? maps_find(maps, sp) : NULL;

	if (mapping && mapping->end - sp > PERF_STACK_BYTES)
		behaviour_note_deep_stack(sampler, thread);
}

bool behaviour_is_computing(struct target_thread *thread)
{
	return !count_sleeps(thread) && thread->behaviour.in_user_mode;
}

bool behaviour_defer_interrupt(struct target_thread *thread)
{
	struct thread_behaviour *behaviour = &thread->behaviour;
	bool seen = thread->last.time_ns && thread->last.state == SAMPLE_BLOCKED;
	bool defer = !seen && behaviour->deferred_ns <= (MAX_DEFERRALS - 1) * DEFERRAL_NS &&
		     behaviour->new_timeslices >= MANY_SLEEPS && count_sleeps(thread) >= MANY_SLEEPS;

	behaviour->deferred_ns += defer * DEFERRAL_NS;
	return defer;
}
