/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/sampler_state.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"

#define MIN_GAP_NS (500 * NS_PER_MS) /* a pause is a gap if it lasts this much longer than two ticks */

struct target_thread *sampler_state_thread(const struct sampler_state *sampler, pid_t tid)
{
	const struct target_entry *entry = table_find(&sampler->threads, &tid);

	return entry ? entry->target : NULL;
}

struct target_process *sampler_state_process(const struct sampler_state *sampler, pid_t pid)
{
	const struct target_entry *entry = table_find(&sampler->processes, &pid);

	return entry ? entry->target : NULL;
}

void sampler_state_note_progress(struct sampler_state *sampler, int64_t now_ns)
{
	int64_t last_ns = MAX(sampler->progress_ns, sampler->start_ns);

	sampler->progress_ns = MAX(now_ns, last_ns);
	if (now_ns - last_ns > MIN_GAP_NS + 2 * sampler->period_ns)
		event_queue_push(
			&sampler->events,
			&(struct event){ .kind = EVENT_GAP, .time_ns = now_ns, .gap_start_ns = last_ns });
}

void sampler_state_tell(struct sampler_state *sampler, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	event_queue_push(&sampler->events, &(struct event){ .kind = EVENT_NOTICE, .text = xstrdup(text) });
}

bool sampler_state_first_notice(struct sampler_state *sampler, enum sampler_notice kind)
{
	bool first = !sampler_state_has_noticed(sampler, kind);

	sampler->noticed |= 1U << kind;
	return first;
}
