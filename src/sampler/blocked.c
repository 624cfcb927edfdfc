/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/blocked.h"

#include <errno.h>
#include <string.h>

#include "arch/native.h"
#include "base/alloc.h"
#include "process/access.h"
#include "process/memory.h"
#include "sampler/interrupts.h"
#include "sampler/maps_cache.h"
#include "sampler/syscall_restart.h"

static bool is_where_it_was(const struct subject *subject, uint64_t sp, uint64_t pc)
{
	return subject->call.abi && subject->sp == sp && subject->pc == pc;
}

void blocked_name_restart(const struct subject *subject, const struct syscall_insn *site,
			  struct snapshot *snapshot)
{
	static const char *const by_wchan[][2] = { { "nanosleep", "clock_nanosleep" },
						   { "poll", "poll" },
						   { "futex", "futex" } };
	const uint64_t *value = snapshot->registers.value;
	struct syscall *call = &snapshot->syscall;
	struct syscall guess = *call;
	char wchan[64];

	if (!syscall_is(call, "restart_syscall"))
		return;
	if (is_where_it_was(subject, value[snapshot->arch->sp], value[snapshot->arch->pc])) {
		*call = subject->call;
		return;
	}
	syscall_identify(&guess, call->abi, native_insn_number(site));
	if (syscall_restarts_invisibly(&guess)) {
		*call = guess;
		return;
	}
	proc_read(snapshot->pid, snapshot->tid, "wchan", wchan, sizeof(wchan));
	for (size_t i = 0; i < COUNT_OF(by_wchan); i++)
		if (strstr(wchan, by_wchan[i][0]))
			call->name = by_wchan[i][1];
}

/* The proc file gives a number but not whose table it is from.  The instruction tells. */
static void read_site(struct capture *capture, const struct snapshot *snapshot, uint64_t pc,
		      struct syscall_insn *site)
{
	uint64_t key = pc ^ snapshot->maps->code_hash;
	struct known_site *known = &capture->sites[hash_bytes(&key, sizeof(key)) % COUNT_OF(capture->sites)];

	if (known->key == key)
		*site = known->site;
	else if (memory_read(snapshot->tid, pc - sizeof(*site), site, sizeof(*site)) == sizeof(*site))
		*known = (struct known_site){ key, *site };
}

static void describe(struct capture *capture, struct subject *subject, const struct task_syscall *syscall,
		     struct snapshot *snapshot)
{
	struct syscall_insn site = { 0 };

	registers_set(&snapshot->registers, snapshot->arch->sp, syscall->sp);
	registers_set(&snapshot->registers, snapshot->arch->pc, syscall->pc);
	maps_cache_fit(capture, subject, snapshot, false);
	if (syscall->number < 0)
		return;
	if (snapshot->maps && !subject->process->stalls)
		read_site(capture, snapshot, syscall->pc, &site);

	const struct arch *abi = native_insn_abi(&site);

	syscall_identify(&snapshot->syscall, abi ? abi : snapshot->arch, syscall->number);
	memcpy(snapshot->syscall.args, syscall->args, sizeof(syscall->args));
	/* In a fault on the way out of a call, or after an exec, the arguments may be stale. */
	if (abi)
		native_args_to_registers(&snapshot->syscall, snapshot->arch, &snapshot->registers);
	blocked_name_restart(subject, &site, snapshot);
}

static enum sample_state state_of(const struct task_stat *stat, bool in_call)
{
	if (stat->state == 'T' || stat->state == 't')
		return SAMPLE_STOPPED;
	return in_call ? SAMPLE_BLOCKED : SAMPLE_FAULT;
}

/* A process can become unreadable, as by running a setuid program.  Its state can still be told. */
static enum blocked_result sample_unreadable(struct capture *capture, struct subject *subject,
					     const struct task_stat *stat, struct sample_timing timing)
{
	int cause = errno;
	struct error error;

	if (cause == ESRCH || (cause == ENOENT && !capture_read_times(capture, subject, &timing.times)))
		return BLOCKED_GONE;
	if (!stat->exiting && !capture_has_noticed(capture, NOTICE_UNREADABLE)) {
		if (cause == ENOENT)
			error_set(&error, "this kernel has no /proc/PID/syscall, without which "
					  "a blocked thread cannot be read");
		else
			access_explain(subject->process->pid, subject->tid, cause, &error);
		capture_notice(capture, NOTICE_UNREADABLE, "some time is [lost]: %s", error.message);
	}
	timing.state = state_of(stat, true);
	capture_report(capture, subject,
		       &(struct sample){ .timing = timing, .call = "unknown", .stack = STACK_LOST }, NULL);
	subject->standing = true;
	return BLOCKED_SAMPLED;
}

/* After an interrupt, a sleeper runs once, to get back into its call. */
static bool has_only_resumed(const struct subject *subject, const struct task_syscall *syscall,
			     const struct task_times *times)
{
	return subject->released && subject->state == SAMPLE_BLOCKED && syscall->number >= 0 &&
	       is_where_it_was(subject, syscall->sp, syscall->pc) &&
	       times->timeslices == subject->release_times.timeslices + 1;
}

static bool is_filtered(struct subject *subject)
{
	if (subject->filter == FILTER_UNKNOWN)
		subject->filter = syscall_restart_has_own_filter(subject->tid) ? FILTER_OWN : FILTER_NONE;
	return subject->filter == FILTER_OWN;
}

static bool wants_interrupt(const struct capture *capture, struct subject *subject,
			    const struct task_stat *stat, const struct syscall *call)
{
	enum capture_mode mode = capture->options.mode;
	bool asked = (mode == CAPTURE_AUTO || mode == CAPTURE_STOP_ALL) &&
		     (subject->requests >> RETRY_REGISTERS & 1);
	bool routine = mode == CAPTURE_STOP_ALL && !syscall_ends_late(call) &&
		       !interrupts_divert_alarm(subject, stat);
	const struct process *process = subject->process;
	/* Signals for the whole process go by the leader: see interrupts_divert_sigchld. */
	bool diverts =
		interrupts_divert_sigchld(subject, stat) || (process->touchy && subject->tid == process->pid);

	return (routine || asked) && stat->state == 'S' && !stat->io_worker && !diverts &&
	       !process->sanitized && syscall_restarts_invisibly(call) && !is_filtered(subject);
}

static enum sample_stack stack_of(const struct subject *subject, const struct task_stat *stat,
				  const struct snapshot *snapshot)
{
	if (stat->io_worker)
		return STACK_NONE;
	return subject->process->stalls || !snapshot->maps || !stat->virtual_bytes ? STACK_LOST : STACK_TAKEN;
}

/* The user stack has not changed since the interrupt was asked for, or the thread would have stopped. */
static void settle_pending(struct capture *capture, struct subject *subject, const struct snapshot *snapshot,
			   enum sample_stack stack)
{
	struct pending *pending = &subject->pending;
	struct sample sample = { .timing = { SAMPLE_RUNNING, pending->time_ns, .times = pending->times },
				 .stack = stack };

	if (!pending->active || pending->overtaken)
		return;
	pending->overtaken = true;
	sample.snapshot = stack == STACK_TAKEN ? capture_keep(capture, snapshot) : NULL;
	capture_report(capture, subject, &sample, NULL);
}

static enum blocked_result sample_in_place(struct capture *capture, struct subject *subject,
					   const struct task_stat *stat, struct snapshot *snapshot,
					   struct sample_timing timing)
{
	const struct sampler_hooks *hooks = &capture->options.hooks;
	struct sample sample = { .timing = timing,
				 .call = snapshot->syscall.name,
				 .stack = stack_of(subject, stat, snapshot) };
	AUTO_FREE void *probe_data = NULL;

	if (sample.stack == STACK_TAKEN) {
		hooks->copy_stack(subject->owner, snapshot);
		probe_data = hooks->probe_blocked(subject->owner, snapshot);
		if (capture->perf.allowed && !subject->unsafe_to_interrupt && stat->state == 'S')
			subject->unsafe_to_interrupt =
				syscall_unsafe_to_interrupt(subject->tid, &snapshot->syscall);
	}
	if (!capture_read_times(capture, subject, &sample.timing.times))
		return BLOCKED_GONE;
	if (sample.timing.times.timeslices != timing.times.timeslices)
		return BLOCKED_MOVED;

	settle_pending(capture, subject, snapshot, sample.stack);
	sample.timing.state = state_of(stat, snapshot->syscall.abi);
	sample.snapshot = sample.stack == STACK_TAKEN ? capture_keep(capture, snapshot) : NULL;

	/* A stack that was out of reach only for now is worth another try. */
	bool final = sample.stack == STACK_TAKEN ? sample.snapshot != NULL : !subject->process->stalls;

	capture_report(capture, subject, &sample, probe_data);
	probe_data = NULL;
	subject->standing = true;
	subject->requests = final ? 0 : 1U << RETRY_MEMORY;
	return BLOCKED_SAMPLED;
}

enum blocked_result blocked_sample(struct capture *capture, struct subject *subject,
				   const struct task_stat *stat, struct sample_timing timing)
{
	struct snapshot snapshot = capture_snapshot(capture, subject);
	struct task_syscall syscall;
	char text[256];

	if (fd_cache_read(&capture->files, &subject->syscall, snapshot.pid, snapshot.tid, "syscall", text,
			  sizeof(text)) < 0)
		return sample_unreadable(capture, subject, stat, timing);
	if (!task_parse_syscall(text, &syscall) || syscall.running)
		return BLOCKED_MOVED;

	bool resumed = has_only_resumed(subject, &syscall, &timing.times);

	timing.same_wait |= resumed;
	/* One that was caught entering its wait may well have left it, for another that looks the same. */
	if (resumed && subject->pending.of_sleeper && !subject->requests &&
	    capture->options.mode != CAPTURE_STOP_ALL) {
		subject->standing = true;
		subject->released = false;
		subject->verified_ns = timing.time_ns;
		return BLOCKED_SAMPLED;
	}
	snapshot.origin = SNAPSHOT_BLOCKED;
	describe(capture, subject, &syscall, &snapshot);
	subject->sp = syscall.sp;
	subject->pc = syscall.pc;
	subject->call = snapshot.syscall;
	subject->hold.watch = WATCH_NOTHING;
	subject->process->touchy |= stat->threads > 1 && syscall_fails_on_any_signal(&snapshot.syscall);
	if (wants_interrupt(capture, subject, stat, &snapshot.syscall) &&
	    interrupts_start(capture, subject, &timing)) {
		subject->pending.of_sleeper = true;
		return BLOCKED_SAMPLED;
	}
	return sample_in_place(capture, subject, stat, &snapshot, timing);
}
