/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/deadlock_detector.h"

#include <string.h>

#include "base/alloc.h"
#include "base/timeout.h"
#include "process/proc.h"
#include "process/stuck.h"

#define MIN_DURATION_NS NS_PER_S
#define MAX_INTERRUPTION_NS NS_PER_S
#define RETRY_NS (100 * NS_PER_MS)

enum { MAX_CYCLE_MEMBERS = 1024 };

enum cycle_verdict { CYCLE_BROKEN, CYCLE_HOLDS, CYCLE_UNREADABLE };

struct cycle_check {
	enum cycle_verdict verdict;
	size_t count;
	struct expected_wait {
		pid_t pid, tid;
		long syscall_number;
		uint32_t first_argument; /* only its low half, which every ABI has */
		struct futex futex;	 /* zeroed for other waits */
		uint64_t timeslices;
	} members[];
};

static void destroy_cycle(struct wait_cycle *cycle)
{
	array_deinit(&cycle->members);
	free(cycle);
}

void deadlock_detector_clear_changes(struct deadlock_detector *detector)
{
	array_each(cycle, &detector->changes->ended)
		destroy_cycle(*cycle);
	array_deinit(&detector->changes->found);
	array_deinit(&detector->changes->ended);
}

void deadlock_detector_deinit(struct deadlock_detector *detector)
{
	deadlock_detector_clear_changes(detector);
	array_deinit(&detector->intact);
	array_deinit(&detector->broken);
}

static struct waiter *indefinite_blocker(const struct waiter *waiter)
{
	return waiter->indefinite ? waiter->blocker : NULL;
}

static bool leads_to_itself(struct deadlock_detector *detector, const struct waiter *waiter)
{
	const struct waiter *at = indefinite_blocker(waiter);
	const struct waiter *checkpoint = waiter;

	for (size_t steps = 1; at && at != checkpoint && at != waiter && !at->cycle; steps++) {
		if (steps == MAX_CYCLE_MEMBERS) {
			omissions_add(detector->omissions, OMITTED_LONG_CYCLE);
			return false;
		}
		/* Brent's method ends a walk into a cycle that the waiter is no part of. */
		if (!(steps & (steps - 1)))
			checkpoint = at;
		at = indefinite_blocker(at);
	}
	return at == waiter;
}

/* The member with the lowest id goes first, so that a deadlock reads the same each time. */
static struct waiter *first_member(struct waiter *waiter)
{
	struct waiter *first = waiter;

	for (struct waiter *at = waiter->blocker; at != waiter; at = at->blocker)
		if (at->thread.tid < first->thread.tid)
			first = at;
	return first;
}

/* Returns the cycle; or, if a broken one has the same members, frees it and returns that one. */
static struct wait_cycle *resume_broken(struct deadlock_detector *detector, struct wait_cycle *cycle)
{
	size_t size = cycle->members.count * array_item_size(&cycle->members);

	for (size_t i = 0; i < detector->broken.count; i++) {
		struct wait_cycle *old = detector->broken.items[i];

		if (old->members.count == cycle->members.count &&
		    memcmp(old->members.items, cycle->members.items, size) == 0) {
			array_swap_out(&detector->broken, i);
			destroy_cycle(cycle);
			return old;
		}
	}
	return cycle;
}

void deadlock_detector_search(struct deadlock_detector *detector, struct waiter *waiter, int64_t now_ns)
{
	if (waiter->cycle || !leads_to_itself(detector, waiter))
		return;

	struct wait_cycle *cycle = xmalloc(sizeof(*cycle));
	struct waiter *at = first_member(waiter);

	*cycle = (struct wait_cycle){ .formed_ns = detector->tick_ns,
				      .found_ns = now_ns,
				      .next_check_ns = now_ns + RETRY_NS };
	do {
		array_push(&cycle->members, at);
		at = at->blocker;
	} while (at != cycle->members.items[0]);
	cycle = resume_broken(detector, cycle);
	array_each(member, &cycle->members)
		(*member)->cycle = cycle;
	array_push(&detector->intact, cycle);
}

void deadlock_detector_break(struct deadlock_detector *detector, struct waiter *waiter)
{
	struct wait_cycle *cycle = waiter->cycle;

	if (!cycle)
		return;
	for (size_t i = detector->intact.count; i-- > 0;)
		if (detector->intact.items[i] == cycle)
			array_swap_out(&detector->intact, i);
	array_each(member, &cycle->members)
		(*member)->cycle = NULL;
	cycle->broken_ns = detector->tick_ns;
	if (cycle->reported)
		array_push(&detector->broken, cycle);
	else
		destroy_cycle(cycle);
}

/* How often the thread has been scheduled, or 0 on a kernel that does not count it. */
static uint64_t read_timeslices(const struct expected_wait *member)
{
	struct task_times times;

	return task_read_times(member->pid, member->tid, &times) ? times.timeslices : 0;
}

static enum cycle_verdict check_unwoken(const struct expected_wait *member)
{
	return read_timeslices(member) == member->timeslices ? CYCLE_HOLDS : CYCLE_BROKEN;
}

static enum cycle_verdict check_syscall(const struct expected_wait *member)
{
	struct task_syscall call;
	char text[256];

	if (proc_read(member->pid, member->tid, "syscall", text, sizeof(text)) <= 0 ||
	    !task_parse_syscall(text, &call))
		return CYCLE_UNREADABLE;
	if (call.running || call.number != member->syscall_number)
		return CYCLE_BROKEN;
	return (uint32_t)call.args[0] == member->first_argument ? CYCLE_HOLDS : CYCLE_BROKEN;
}

/* Only the sampler thread may ask a runtime for an owner, so its reading at the last tick has to serve. */
static enum cycle_verdict check_owner(const struct expected_wait *member)
{
	struct futex futex = member->futex;
	pid_t owner = 0;

	if (futex.proof == FUTEX_PROOF_RUNTIME)
		return CYCLE_HOLDS;
	if (futex.owner_address && !futex_read_owner(&futex, member->tid, &owner))
		return CYCLE_UNREADABLE;
	return owner == member->futex.owner ? CYCLE_HOLDS : CYCLE_BROKEN;
}

/* The cycle is real if every member stays asleep in its wait while the owners of all the locks are read. */
static void run_check(void *argument)
{
	static enum cycle_verdict (*const passes[])(
		const struct expected_wait *) = { check_syscall, check_owner, check_syscall, check_unwoken };
	struct cycle_check *job = argument;

	job->verdict = CYCLE_HOLDS;
	for (size_t i = 0; i < job->count; i++)
		job->members[i].timeslices = read_timeslices(&job->members[i]);
	for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
		for (size_t i = 0; i < job->count && job->verdict == CYCLE_HOLDS; i++)
			job->verdict = passes[pass](&job->members[i]);
}

static enum cycle_verdict check(const struct wait_cycle *cycle)
{
	struct cycle_check *job = xcalloc(1, sizeof(*job) + cycle->members.count * sizeof(*job->members));

	array_each(member, &cycle->members) {
		const struct probed_wait *wait = (*member)->wait.probed;

		job->members[job->count++] = (struct expected_wait){
			.pid = (*member)->thread.pid,
			.tid = (*member)->thread.tid,
			.syscall_number = wait->syscall_number,
			.first_argument = (uint32_t)wait->first_argument,
			.futex = wait->kind == PROBED_FUTEX ? wait->futex : (struct futex){ 0 },
		};
	}
	if (!timeout_run(run_check, free, job, STUCK_TIMEOUT_NS))
		return CYCLE_UNREADABLE;

	enum cycle_verdict verdict = job->verdict;

	free(job);
	return verdict;
}

static void report(struct deadlock_detector *detector, struct wait_cycle *cycle)
{
	cycle->reported = true;
	array_push(&detector->changes->found, cycle);
}

static void end_broken(struct deadlock_detector *detector, size_t index)
{
	array_push(&detector->changes->ended, detector->broken.items[index]);
	array_swap_out(&detector->broken, index);
}

/* Whether a member has a new sample, from a tick that has not been settled yet. */
static bool has_woken(const struct wait_cycle *cycle)
{
	array_each(member, &cycle->members)
		if ((*member)->wait.fresh)
			return true;
	return false;
}

static bool has_member(const struct wait_cycle *cycle, const struct waiter *waiter)
{
	array_each(member, &cycle->members)
		if (*member == waiter)
			return true;
	return false;
}

void deadlock_detector_remove(struct deadlock_detector *detector, struct waiter *waiter)
{
	struct wait_cycle *cycle = waiter->cycle;

	if (cycle && !cycle->reported && !has_woken(cycle) &&
	    (cycle->confirmed || check(cycle) == CYCLE_HOLDS))
		report(detector, cycle);
	deadlock_detector_break(detector, waiter);
	for (size_t i = detector->broken.count; i-- > 0;)
		if (has_member(detector->broken.items[i], waiter))
			end_broken(detector, i);
}

static void review(struct deadlock_detector *detector, struct wait_cycle *cycle, int64_t now_ns,
		   bool run_ended)
{
	enum cycle_verdict verdict = check(cycle);

	if (verdict != CYCLE_UNREADABLE)
		cycle->confirmed = verdict == CYCLE_HOLDS;
	else if (!cycle->confirmed && (run_ended || now_ns - cycle->found_ns >= MIN_DURATION_NS))
		omissions_add(detector->omissions, OMITTED_UNCHECKED_CYCLE);
	if (!cycle->confirmed)
		cycle->next_check_ns = now_ns + RETRY_NS + (now_ns - cycle->found_ns) / 2;
	else if (run_ended || now_ns - cycle->found_ns >= MIN_DURATION_NS)
		report(detector, cycle);
	else
		cycle->next_check_ns = cycle->found_ns + MIN_DURATION_NS;
}

void deadlock_detector_review(struct deadlock_detector *detector, int64_t now_ns, bool run_ended)
{
	array_each(cycle, &detector->intact)
		if (!(*cycle)->reported && !has_woken(*cycle) &&
		    (run_ended || now_ns >= (*cycle)->next_check_ns))
			review(detector, *cycle, now_ns, run_ended);
	for (size_t i = detector->broken.count; i-- > 0;)
		if (run_ended ||
		    detector->tick_ns - detector->broken.items[i]->broken_ns > MAX_INTERRUPTION_NS)
			end_broken(detector, i);
}
