/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/blocker_stack.h"

#include <string.h>

#include "waits/waiter_index.h"

void blocker_stack_observe(struct waiter *waiter, uint64_t round, const struct wait_sample_stack *stack)
{
	if (waiter_has_polled_owner(waiter) && !stack->same_wait)
		waiter->group->release_round = round;
	waiter->thread.sampled_ns = stack->time_ns;
	waiter->thread.timeslices = stack->timeslices;
	switch (stack->source) {
	case STACK_SOURCE_UNKNOWN:
		waiter->stack = (struct stack_origin){ .after_ns = stack->time_ns };
		return;
	case STACK_SOURCE_GUESS:
		waiter->stack = (struct stack_origin){ .after_ns = INT64_MIN };
		return;
	case STACK_SOURCE_SNAPSHOT:
		waiter->stack = (struct stack_origin){ round - 1, stack->time_ns, stack->held };
		break;
	case STACK_SOURCE_PERF:
		waiter->stack = waiter->next_perf_stack;
		waiter->next_perf_stack = (struct stack_origin){ round, stack->time_ns };
		break;
	case STACK_SOURCE_LAST_SAMPLE:
		return;
	case STACK_SOURCE_LAST_RUN:
		waiter->stack = waiter->run_stack;
		waiter->next_perf_stack = (struct stack_origin){ round, stack->time_ns };
		return;
	}
	if (stack->running)
		waiter->run_stack =
			(struct stack_origin){ waiter->stack.after_round, waiter->stack.after_ns };
}

static bool includes(const struct held_locks *held, const struct lock_key *key)
{
	for (size_t i = 0; i < held->count; i++)
		if (memcmp(&held->keys[i], key, sizeof(*key)) == 0)
			return true;
	return false;
}

bool blocker_stack_is_cause(const struct waiter *waiter)
{
	const struct stack_origin *stack = &waiter->blocker->stack;
	const struct waiter_group *lock = waiter->group;

	if (waiter->blocker->outdated)
		return false;
	if (!waiter_has_polled_owner(waiter))
		return stack->after_ns >= waiter->cause_times.from_ns &&
		       stack->after_ns <= waiter->cause_times.until_ns;
	/* Either the lock was read during the snapshot, or it has not been released since before then. */
	return includes(&stack->held, &lock->key.lock) || stack->after_round >= lock->release_round;
}

bool blocker_stack_lock_held_since(const struct waiter *waiter, uint64_t round)
{
	return waiter_has_polled_owner(waiter) && round > waiter->group->release_round;
}
