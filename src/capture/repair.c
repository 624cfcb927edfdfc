/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "capture/repair.h"

#include <unistd.h>

#include "base/clock.h"

/*
 * The kernel keeps a call's number after it has moved on to a signal handler, to a
 * restart or to a new program.  Only if PC is just after the instruction is the call still open.
 */
static void find_call(pid_t tid, const native_registers *raw, struct repair *repair)
{
	const struct native_stop *stop = &repair->stop;

	if (stop->call_number < 0 ||
	    !tracer_get_site(tid, stop->registers.value[stop->arch->pc], &repair->site))
		return;

	const struct arch *abi = native_site_abi(&repair->site);

	if (!abi)
		return;
	call_identify(&repair->call, abi, stop->call_number);
	native_decode_args(raw, &repair->call);
}

bool repair_stop(const struct tracer_event *event, struct repair *repair)
{
	native_registers raw;

	*repair = (struct repair){ 0 };
	if (!tracer_get_registers(event->tid, &raw))
		return false;
	native_decode_stop(&raw, &repair->stop);
	find_call(event->tid, &raw, repair);

	/* What job control does to a call, it would do unwatched. */
	if (!repair->call.abi || event->kind == TRACER_GROUP_STOPPED)
		return true;
	repair->verdict = call_judge(event->tid, &repair->call, repair->stop.result);
	if (repair->verdict.result != repair->stop.result)
		repair->restarted = tracer_set_result(event->tid, repair->verdict.result);
	return true;
}

void repair_release_all(int64_t deadline_ns, void (*exited)(void *context, const struct tracer_event *event),
			void *context)
{
	struct tracer_event event;
	struct repair repair;
	enum tracer_poll found;

	while ((found = tracer_poll(0, &event)) != TRACER_NOT_TRACED && clock_now_ns() < deadline_ns) {
		if (found == TRACER_NOT_YET) {
			usleep(200); /* SIGCHLD is the worker's by now */
		} else if (event.kind == TRACER_EXITED) {
			exited(context, &event);
		} else {
			repair_stop(&event, &repair);
			tracer_release(&event);
		}
	}
}
