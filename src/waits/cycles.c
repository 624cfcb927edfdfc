/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/cycles.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/timeout.h"
#include "process/proc.h"

#define LASTING_NS NS_PER_S
#define RETRY_NS (100 * NS_PER_MS)
#define PATIENCE_NS (500 * NS_PER_MS)

enum { MAX_MEMBERS = 1024 };

enum verdict { VERDICT_BROKEN, VERDICT_HOLDS, VERDICT_UNREADABLE };

struct cycle {
	ARRAY(struct waiter *) members;
	int64_t tick_ns, since_ns, check_ns;
	bool confirmed, told;
};

struct check_job {
	enum verdict verdict;
	size_t count;
	struct expectation {
		pid_t pid, tid;
		long call_number;
		uint32_t first_argument; /* the half that every ABI has */
		struct futex futex;	 /* zeroed for other waits */
		uint64_t timeslices;
	} members[];
};

void cycles_deinit(struct cycles *cycles)
{
	array_deinit(&cycles->standing);
}

static struct waiter *firmly_behind(const struct waiter *waiter)
{
	return waiter->firm ? waiter->behind : NULL;
}

static bool leads_to_itself(const struct waiter *waiter)
{
	const struct waiter *at = firmly_behind(waiter);

	for (size_t steps = 1; at && at != waiter && !at->cycle && steps < MAX_MEMBERS; steps++)
		at = firmly_behind(at);
	return at == waiter;
}

/* The member with the lowest id goes first, so that a deadlock reads the same each time. */
static struct waiter *first_member(struct waiter *waiter)
{
	struct waiter *first = waiter;

	for (struct waiter *at = waiter->behind; at != waiter; at = at->behind)
		if (at->thread.tid < first->thread.tid)
			first = at;
	return first;
}

void cycles_search(struct cycles *cycles, struct waiter *waiter, int64_t now_ns)
{
	if (waiter->cycle || !leads_to_itself(waiter))
		return;

	struct cycle *cycle = xmalloc(sizeof(*cycle));

	/* A deadlock forms again after each signal that a member handles. */
	*cycle = (struct cycle){
		.tick_ns = cycles->tick_ns, .since_ns = now_ns, .check_ns = now_ns + RETRY_NS, .told = true
	};
	for (struct waiter *at = first_member(waiter); !at->cycle; at = at->behind) {
		at->cycle = cycle;
		cycle->told &= at->deadlock_told;
		array_push(&cycle->members, at);
	}
	array_push(&cycles->standing, cycle);
}

void cycles_break(struct cycles *cycles, struct waiter *waiter)
{
	struct cycle *cycle = waiter->cycle;

	if (!cycle)
		return;
	for (size_t i = cycles->standing.count; i-- > 0;)
		if (cycles->standing.items[i] == cycle)
			array_swap_out(&cycles->standing, i);
	array_each(member, &cycle->members)
		(*member)->cycle = NULL;
	array_deinit(&cycle->members);
	free(cycle);
}

/* How often the thread has had a processor, or 0 on a kernel that does not count. */
static uint64_t read_slices(const struct expectation *member)
{
	struct task_times times = { 0 };
	char text[128];

	proc_read(member->pid, member->tid, "schedstat", text, sizeof(text));
	task_parse_times(text, &times);
	return times.timeslices;
}

static enum verdict check_unwoken(const struct expectation *member)
{
	return read_slices(member) == member->timeslices ? VERDICT_HOLDS : VERDICT_BROKEN;
}

static enum verdict check_call(const struct expectation *member)
{
	struct task_syscall call;
	char text[256];

	if (proc_read(member->pid, member->tid, "syscall", text, sizeof(text)) <= 0 ||
	    !task_parse_syscall(text, &call))
		return VERDICT_UNREADABLE;
	return !call.running && call.number == member->call_number &&
			       (uint32_t)call.args[0] == member->first_argument ?
		       VERDICT_HOLDS :
		       VERDICT_BROKEN;
}

static enum verdict check_owner(const struct expectation *member)
{
	pid_t owner = 0;

	if (member->futex.owner_address && !futex_read_owner(&member->futex, member->tid, &owner))
		return VERDICT_UNREADABLE;
	return owner == member->futex.owner ? VERDICT_HOLDS : VERDICT_BROKEN;
}

/* All sleep in their waits from before the owners are read until after. */
static void run_check(void *argument)
{
	static enum verdict (*const passes[])(const struct expectation *) = { check_call, check_owner,
									      check_call, check_unwoken };
	struct check_job *job = argument;

	job->verdict = VERDICT_HOLDS;
	for (size_t i = 0; i < job->count; i++)
		job->members[i].timeslices = read_slices(&job->members[i]);
	for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
		for (size_t i = 0; i < job->count && job->verdict == VERDICT_HOLDS; i++)
			job->verdict = passes[pass](&job->members[i]);
}

static enum verdict check(const struct cycle *cycle)
{
	struct check_job *job = xcalloc(1, sizeof(*job) + cycle->members.count * sizeof(*job->members));

	array_each(member, &cycle->members) {
		const struct wait *wait = (*member)->question.wait;

		job->members[job->count++] = (struct expectation){
			.pid = (*member)->thread.pid,
			.tid = (*member)->thread.tid,
			.call_number = wait->call_number,
			.first_argument = (uint32_t)wait->first_argument,
			.futex = wait->kind == WAIT_FUTEX ? wait->futex : (struct futex){ 0 },
		};
	}
	if (!timeout_run(run_check, free, job, PATIENCE_NS))
		return VERDICT_UNREADABLE;

	enum verdict verdict = job->verdict;

	free(job);
	return verdict;
}

static void tell(const struct cycles *cycles, struct cycle *cycle)
{
	cycle->told = true;
	array_each(member, &cycle->members)
		(*member)->deadlock_told = true;
	cycles->tell(cycles->context, cycle->members.items, cycle->members.count,
		     cycles->tick_ns - cycle->tick_ns);
}

/* In a tick that has yet to be settled. */
static bool has_woken(const struct cycle *cycle)
{
	array_each(member, &cycle->members)
		if ((*member)->fresh)
			return true;
	return false;
}

void cycles_end_member(struct cycles *cycles, struct waiter *waiter)
{
	struct cycle *cycle = waiter->cycle;

	if (cycle && !cycle->told && !has_woken(cycle) && (cycle->confirmed || check(cycle) == VERDICT_HOLDS))
		tell(cycles, cycle);
	cycles_break(cycles, waiter);
}

static void review(const struct cycles *cycles, struct cycle *cycle, int64_t now_ns, bool end)
{
	enum verdict verdict = check(cycle);
	bool lasted = end || now_ns - cycle->since_ns >= LASTING_NS;

	if (verdict != VERDICT_UNREADABLE)
		cycle->confirmed = verdict == VERDICT_HOLDS;
	if (cycle->confirmed && lasted)
		tell(cycles, cycle);
	if (cycle->confirmed)
		cycle->check_ns = cycle->since_ns + LASTING_NS;
	else
		cycle->check_ns = now_ns + RETRY_NS + (now_ns - cycle->since_ns) / 2;
}

void cycles_review(struct cycles *cycles, int64_t now_ns, bool end)
{
	array_each(cycle, &cycles->standing)
		if (!(*cycle)->told && !has_woken(*cycle) && (end || now_ns >= (*cycle)->check_ns))
			review(cycles, *cycle, now_ns, end);
}
