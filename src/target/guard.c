/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "target/guard.h"

#include <pthread.h>

#define DISMISSED (UINT64_C(1) << 63)

static _Thread_local struct guard *own;

void guard_adopt(struct guard *guard)
{
	own = guard;
}

void guard_enter(pid_t tid)
{
	if (!own)
		return;
	atomic_store_explicit(&own->tid, tid, memory_order_relaxed);
	atomic_fetch_add(&own->state, 1);
}

void guard_leave(void)
{
	if (own && (atomic_fetch_add(&own->state, 1) & DISMISSED)) {
		own = NULL;
		pthread_exit(NULL);
	}
}

uint64_t guard_current_call(struct guard *guard)
{
	uint64_t state = atomic_load(&guard->state);

	return state & 1 ? state : 0;
}

bool guard_dismiss(struct guard *guard, uint64_t call)
{
	return call && atomic_compare_exchange_strong(&guard->state, &call, call | DISMISSED);
}
