/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/tick_timer.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/random.h"

#define LATE_NS NS_PER_MS /* a tick counts as late after this, or half a period if that is longer */
#define MAX_REST_NS (10 * NS_PER_MS)
#define SHORT_SLICE_NS (100 * NS_PER_US) /* the shortest that the kernel grants */

void tick_timer_init(struct tick_timer *timer, int rate_hz, int64_t now_ns)
{
	*timer = (struct tick_timer){ .period_ns = NS_PER_S / rate_hz,
				      .slot_ns = now_ns,
				      .due_ns = now_ns,
				      .random = (uint64_t)now_ns };
}

void tick_timer_advance(struct tick_timer *timer, int64_t began_ns, int64_t ended_ns,
			struct sampler_counts *counts)
{
	/* Rest for half the time worked, or a real-time sampler could keep the target from ever running. */
	int64_t earliest_ns = ended_ns + MIN((ended_ns - began_ns) / 2, MAX_REST_NS);
	int64_t missed = MAX((earliest_ns - timer->slot_ns) / timer->period_ns - 1, 0);

	counts->ticks++;
	counts->ticks_missed += missed;
	counts->ticks_late += began_ns - timer->due_ns > MAX(timer->period_ns / 2, LATE_NS);
	timer->slot_ns += (1 + missed) * timer->period_ns;
	timer->due_ns = timer->slot_ns + (int64_t)random_below(&timer->random, (uint64_t)timer->period_ns);
	timer->due_ns = MAX(timer->due_ns, earliest_ns);
}

/* From Linux 6.12 any thread may ask for a short slice, and then preempts others when it wakes. */
static void ask_for_short_slice(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attr = { .size = sizeof(attr), .nice = getpriority(PRIO_PROCESS, 0), .runtime_ns = SHORT_SLICE_NS };

	syscall(SYS_sched_setattr, 0, &attr, 0);
}

void tick_timer_claim_priority(void)
{
	const struct sched_param lowest = { .sched_priority = 1 };

	prctl(PR_SET_TIMERSLACK, 1);
	if (sched_getscheduler(0) == SCHED_OTHER && sched_setscheduler(0, SCHED_FIFO, &lowest))
		ask_for_short_slice();
}

void tick_timer_change_cpu(void)
{
	int own = sched_getcpu();
	cpu_set_t allowed, others;

	if (own < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR((size_t)own, &others);
	if (sched_setaffinity(0, sizeof(others), &others) == 0)
		sched_setaffinity(0, sizeof(allowed), &allowed);
}
