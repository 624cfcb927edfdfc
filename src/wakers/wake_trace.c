/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "wakers/wake_trace.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/task.h"
#include "wakers/tracefs.h"

enum { MAX_THREADS = 512 };

/* This leaves room in the profile for the samples among them. */
enum { MAX_EVENTS = WAKE_EVENTS_MOST / 2 };

/*
 * The first threads get large rings, and a ring that fills up is replaced by a larger one.  Past the totals
 * below, neither happens: rings are locked memory.
 */
enum { FIRST_RING_BYTES = 512 << 10, RING_GROWTH = 4, LARGEST_RING_BYTES = 4 << 20 };
enum { FIRST_RINGS_TOTAL_BYTES = 8 << 20, RINGS_TOTAL_BYTES = 64 << 20 };

/* What a record costs its thread at a few thousand a second.  At higher rates, caches make it cheaper. */
#define SAMPLE_COST_NS (8 * NS_PER_US)
#define RECORD_COST_NS NS_PER_US

#define BUDGET_RATE 0.03
#define BUDGET_NS (15 * NS_PER_MS)
#define CALM_ROUND_NS (250 * NS_PER_MS)

/*
 * Even a disabled event costs its thread some 0.25 us a context switch.  So it is closed instead, if tracing
 * took this share of the thread's time.
 */
#define CLOSING_SHARE 0.1

/* A local packet is delivered at once, by a soft interrupt in its sender. */
#define DELIVERY_NS (500 * NS_PER_US)

/* Bits of a record's common_flags: the context in which the tracepoint fired. */
enum { IN_HARD_INTERRUPT = 0x08, IN_SOFT_INTERRUPT = 0x10, IN_NMI = 0x40 };

#define INITIAL_PID_NAMESPACE_INODE 0xeffffffcU

struct wake_trace {
	struct wake_method method;
	uint16_t waking_id, packet_id; /* the latter is 0 if the kernel lacks net:netif_rx */
	size_t type_offset, flags_offset, sleeper_offset;

	/* Closing a tracepoint's last event takes some 50 ms, so these stay open. */
	int waking_fd, packet_fd;

	size_t ring_bytes;
	bool throttled;
	int64_t switched_ns; /* when threads were last disabled, or all were enabled */
	int64_t complete_ns; /* since when all wakes by watched threads were seen, unless throttled */

	int64_t logging_ns; /* since when events have been logged; 0 between the traced stretches */
	size_t events_logged;
};

static struct wake_trace *trace_of(struct wake_method *method)
{
	return (struct wake_trace *)method;
}

/* A thread whose ring is closed stays disabled. */
static void set_enabled(struct watched_thread *thread, bool enabled)
{
	if (thread->trace.enabled == enabled || !thread->ring.page)
		return;
	wake_ring_enable(&thread->ring, enabled);
	thread->trace.enabled = enabled;
	if (enabled) {
		wake_state_clear_waker(thread);
		thread->wakeup.since_ns = clock_now_ns();
	}
}

/* The event for packets is in the group of the other, and so is enabled and disabled with it. */
static bool open_ring(struct wake_trace *trace, struct watched_thread *thread, size_t size)
{
	struct perf_event_attr wakes = wake_ring_attr(PERF_TYPE_TRACEPOINT, trace->waking_id, true);
	struct perf_event_attr packets = wake_ring_attr(PERF_TYPE_TRACEPOINT, trace->packet_id, false);
	struct wake_ring *ring = &thread->ring;

	if (!(trace->ring_bytes + size <= RINGS_TOTAL_BYTES && wake_ring_open(ring, wakes, size)) &&
	    !wake_ring_open(ring, wakes, WAKE_RING_LEAST_BYTES))
		return false;
	packets.disabled = 0;
	thread->trace.packet_fd = trace->packet_id ? wake_ring_attach(ring, &packets, ring->fd) : -1;
	trace->ring_bytes += ring->size;
	epoll_ctl(trace->method.state->epoll_fd, EPOLL_CTL_ADD, ring->fd,
		  &(struct epoll_event){ EPOLLIN | EPOLLET });
	return true;
}

static bool open_thread(struct wake_method *method, struct watched_thread *thread)
{
	struct wake_trace *trace = trace_of(method);

	if (!open_ring(trace, thread,
		       trace->ring_bytes < FIRST_RINGS_TOTAL_BYTES ? FIRST_RING_BYTES :
								     WAKE_RING_LEAST_BYTES))
		return false;
	set_enabled(thread, !method->state->paused);
	return true;
}

static void close_thread(struct wake_method *method, struct watched_thread *thread)
{
	if (!thread->ring.page)
		return;
	trace_of(method)->ring_bytes -= thread->ring.size;
	thread->trace.enabled = false;
	auto_close(&thread->trace.packet_fd);
	wake_ring_close(&thread->ring);
}

static void end_stretch(struct wake_trace *trace, int64_t time_ns)
{
	if (trace->logging_ns)
		array_push(&trace->method.state->report.events,
			   (struct wake_event){ MAX(time_ns, trace->logging_ns), WAKE_EVENT_TRACE_ENDS });
	trace->logging_ns = 0;
}

/* Before Linux 4.17, the record of a preemption is the same as that of a sleep. */
static void begin_stretch(struct wake_trace *trace)
{
	struct wake_state *state = trace->method.state;

	if (trace->logging_ns || !state->with_events || state->report.events_ended || !state->threads.count ||
	    !task_kernel_is_at_least("4.17"))
		return;
	trace->logging_ns = clock_now_ns();
	array_push(&state->report.events, (struct wake_event){ trace->logging_ns, WAKE_EVENT_TRACE_BEGINS });
}

static void log_event(struct wake_trace *trace, struct wake_event event)
{
	if (!trace->logging_ns || event.time_ns < trace->logging_ns)
		return;
	array_push(&trace->method.state->report.events, event);
	if (++trace->events_logged == MAX_EVENTS) {
		end_stretch(trace, event.time_ns);
		trace->method.state->report.events_ended = true;
	}
}

/* The PC and the depth of the stack tell most callers of a library's function apart. */
static uint32_t hash_call_site(const struct snapshot *snapshot)
{
	if (!snapshot)
		return 0;

	const uint64_t *values = snapshot->registers.value;

	return (uint16_t)hash_bytes((uint64_t[]){ values[snapshot->arch->pc], values[snapshot->arch->sp] },
				    sizeof(uint64_t[2]));
}

static void charge(struct wake_trace *trace, struct watched_thread *thread, int64_t cost_ns)
{
	thread->trace.cost_ns += cost_ns;
	token_bucket_spend(&trace->method.state->budget, cost_ns);
}

/*
 * An interrupt borrows whichever thread it lands on, so its wakes are not that thread's.  The exception is
 * a packet to a loopback or veth device, which a soft interrupt delivers within its sender's system call.
 */
static void take_sample(struct wake_trace *trace, struct watched_thread *thread, struct ring_record *sample)
{
	unsigned context =
		sample->raw[trace->flags_offset] & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT | IN_NMI);
	uint16_t type;
	pid_t tid;

	memcpy(&type, sample->raw + trace->type_offset, sizeof(type));
	charge(trace, thread, type == trace->waking_id ? SAMPLE_COST_NS : RECORD_COST_NS);
	if (type != trace->waking_id) {
		if (!context)
			thread->trace.packet_ns = sample->time_ns;
		return;
	}
	memcpy(&tid, sample->raw + trace->sleeper_offset, sizeof(tid));

	struct watched_thread *sleeper = table_find(&trace->method.state->threads, &tid);
	bool delivers =
		context == IN_SOFT_INTERRUPT && sample->time_ns - thread->trace.packet_ns < DELIVERY_NS;

	/* Older kernels give the sleeper's event a sample too. */
	if (!sleeper || sleeper == thread)
		return;

	struct wake_event event = { sample->time_ns, WAKE_EVENT_WOKEN, (uint32_t)tid };

	if (!context || delivers) {
		event.waker = (uint32_t)thread->tid;
		event.place = hash_call_site(sample->snapshot);
		wake_state_set_waker(sleeper, sample, delivers);
	}
	log_event(trace, event);
}

/* That no thread woke the sleeper is known only if all of them were traced. */
static void take_switch_in(struct wake_trace *trace, struct watched_thread *thread, int64_t time_ns)
{
	bool complete = time_ns > trace->complete_ns && (!trace->throttled || time_ns < trace->switched_ns);

	if (time_ns > thread->wakeup.since_ns && (thread->wakeup.waker || complete))
		wake_state_report_wakeup(trace->method.state, thread, time_ns);
	thread->wakeup.since_ns = MAX(thread->wakeup.since_ns, time_ns);
}

static void take_loss(struct wake_trace *trace, struct watched_thread *thread, const struct ring_record *loss)
{
	end_stretch(trace, loss->time_ns);
	thread->wakeup.since_ns = loss->until_ns;
	thread->trace.outgrown = true;
	trace->complete_ns = MAX(trace->complete_ns, loss->until_ns);
}

static void take_record(struct wake_method *method, struct watched_thread *thread, struct ring_record *record)
{
	static const enum wake_event_kind switches[] = { [RING_SWITCH_IN] = WAKE_EVENT_SWITCH_IN,
							 [RING_PREEMPTED] = WAKE_EVENT_PREEMPTED,
							 [RING_BLOCKED] = WAKE_EVENT_BLOCKED };
	struct wake_trace *trace = trace_of(method);

	if (record->kind == RING_SAMPLE) {
		take_sample(trace, thread, record);
		return;
	}
	charge(trace, thread, RECORD_COST_NS);
	if (record->kind == RING_SWITCH_IN)
		take_switch_in(trace, thread, record->time_ns);
	if (record->kind == RING_FULL)
		take_loss(trace, thread, record);
	else
		log_event(trace, (struct wake_event){ record->time_ns, switches[record->kind],
						      (uint32_t)thread->tid, .place = record->cpu });
	/* A thread can be woken before it has left its CPU, and then makes no switch for that wait. */
	wake_state_clear_waker(thread);
	thread->trace.packet_ns = 0;
}

static void reopen_ring(struct wake_trace *trace, struct watched_thread *thread)
{
	size_t size = thread->ring.size * (thread->trace.outgrown ? RING_GROWTH : 1);

	close_thread(&trace->method, thread);
	thread->trace.outgrown = false;
	if (!open_ring(trace, thread, MIN(size, LARGEST_RING_BYTES)))
		trace->method.state->report.omits_threads |= errno != ESRCH;
}

static void enlarge_rings(struct wake_trace *trace)
{
	table_each(struct watched_thread, thread, &trace->method.state->threads) {
		if (thread->trace.outgrown && thread->trace.enabled &&
		    thread->ring.size < LARGEST_RING_BYTES &&
		    trace->ring_bytes + thread->ring.size * RING_GROWTH <= RINGS_TOTAL_BYTES) {
			reopen_ring(trace, thread);
			set_enabled(thread, true);
			trace->complete_ns = clock_now_ns();
		}
	}
}

/* Disables the threads that have cost at least half the mean, if `least_ns` has been spent in all. */
static void throttle(struct wake_trace *trace, int64_t least_ns, int64_t now_ns)
{
	const struct table *threads = &trace->method.state->threads;
	int64_t sum_ns = 0, count = 0;

	table_each(const struct watched_thread, thread, threads) {
		sum_ns += thread->trace.cost_ns;
		count += thread->trace.cost_ns > 0;
	}
	if (sum_ns < least_ns)
		return;
	table_each(struct watched_thread, thread, threads) {
		if ((double)thread->trace.cost_ns > CLOSING_SHARE * (double)(now_ns - trace->switched_ns))
			close_thread(&trace->method, thread);
		else if (trace->method.state->paused ||
			 (sum_ns && 2 * count * thread->trace.cost_ns >= sum_ns))
			set_enabled(thread, false);
		thread->trace.cost_ns = 0;
	}
	end_stretch(trace, now_ns);
	trace->throttled = true;
	trace->switched_ns = now_ns;
}

static void enable_all(struct wake_trace *trace)
{
	const struct table *threads = &trace->method.state->threads;

	table_each(struct watched_thread, thread, threads)
		if (!thread->ring.page)
			reopen_ring(trace, thread);
	table_each(struct watched_thread, thread, threads) {
		set_enabled(thread, true);
		thread->trace.cost_ns = 0;
	}
	trace->throttled = false;
	trace->complete_ns = trace->switched_ns = clock_now_ns();
}

static int64_t steer(struct wake_method *method, int64_t now_ns)
{
	struct wake_trace *trace = trace_of(method);
	struct wake_state *state = method->state;
	int64_t left_ns = token_bucket_left(&state->budget, now_ns);
	/* The threads that stay enabled may use half of what the budget earns. */
	int64_t allowed_ns =
		(int64_t)((double)(now_ns - trace->switched_ns) * BUDGET_RATE / 2) + BUDGET_NS / 8;

	if (state->paused || (!trace->throttled && left_ns < 0))
		throttle(trace, 0, now_ns);
	else if (trace->throttled && left_ns < BUDGET_NS)
		throttle(trace, allowed_ns, now_ns);
	else if (trace->throttled)
		enable_all(trace);
	enlarge_rings(trace);
	if (!trace->throttled)
		begin_stretch(trace);
	if (!trace->throttled || state->paused)
		return now_ns + CALM_ROUND_NS;
	return now_ns + (int64_t)((double)(BUDGET_NS - left_ns) / BUDGET_RATE);
}

static void destroy(struct wake_method *method)
{
	auto_close(&trace_of(method)->packet_fd);
	auto_close(&trace_of(method)->waking_fd);
	free(method);
}

static bool read_formats(struct wake_trace *trace)
{
	AUTO_CLOSE int root_fd = tracefs_open();
	AUTO_FREE char *waking = tracefs_read_format(root_fd, "sched/sched_waking");
	AUTO_FREE char *packet = tracefs_read_format(root_fd, "net/netif_rx");

	if (packet)
		tracefs_parse_id(packet, &trace->packet_id);
	return waking && tracefs_parse_id(waking, &trace->waking_id) &&
	       tracefs_parse_offset(waking, "common_type", sizeof(uint16_t), WAKE_RING_RAW_BYTES,
				    &trace->type_offset) &&
	       tracefs_parse_offset(waking, "common_flags", 1, WAKE_RING_RAW_BYTES, &trace->flags_offset) &&
	       tracefs_parse_offset(waking, "pid", sizeof(pid_t), WAKE_RING_RAW_BYTES,
				    &trace->sleeper_offset);
}

static int open_own_event(uint16_t id)
{
	struct perf_event_attr attr = wake_ring_attr(PERF_TYPE_TRACEPOINT, id, true);

	return id ? wake_ring_open_event(&attr, 0, -1) : -1;
}

static bool prepare(struct wake_trace *trace, struct error *error)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != INITIAL_PID_NAMESPACE_INODE)
		return error_set(error,
				 "the scheduler's tracepoint gives threads the host's ids, so it needs "
				 "wprof to run as root outside the container");
	if (!read_formats(trace))
		return error_set(error, "the scheduler's tracepoint needs %s",
				 geteuid() ? "root" : "tracefs: mount -t tracefs none /sys/kernel/tracing");
	trace->waking_fd = open_own_event(trace->waking_id);
	if (trace->waking_fd < 0)
		return error_set(error,
				 "the scheduler's tracepoint needs root or the PERFMON capability (%s)",
				 strerror(errno));
	trace->packet_fd = open_own_event(trace->packet_id);
	return true;
}

struct wake_method *wake_trace_create(struct wake_state *state, struct error *error)
{
	struct wake_trace trace = { { WAKERS_BY_TRACEPOINT, state, open_thread, close_thread, take_record,
				      NULL, steer, destroy } };

	if (!prepare(&trace, error))
		return NULL;
	state->most_threads = MAX_THREADS;
	state->budget = (struct token_bucket){ BUDGET_RATE, BUDGET_NS };
	return xmemdup(&trace, sizeof(trace));
}
