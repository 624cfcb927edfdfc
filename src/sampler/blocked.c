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

static bool is_where_it_was(const struct target_thread *thread, uint64_t sp, uint64_t pc)
{
	return thread->call.abi && thread->sp == sp && thread->pc == pc;
}

void blocked_name_restart(const struct target_thread *thread, const struct syscall_insn *site,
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
	if (is_where_it_was(thread, value[snapshot->arch->sp], value[snapshot->arch->pc])) {
		*call = thread->call;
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
			syscall_rename(call, by_wchan[i][1]);
}

/* The proc file gives a number but not whose table it is from.  The instruction tells. */
static void read_insn(struct sampler_state *sampler, const struct snapshot *snapshot, uint64_t pc,
		      struct syscall_insn *site)
{
	uint64_t key = pc ^ snapshot->maps->code_hash;
	struct insn_cache_entry *known =
		&sampler->insn_cache[hash_bytes(&key, sizeof(key)) % COUNT_OF(sampler->insn_cache)];

	if (known->key == key)
		*site = known->site;
	else if (memory_read(snapshot->tid, pc - sizeof(*site), site, sizeof(*site)) == sizeof(*site))
		*known = (struct insn_cache_entry){ key, *site };
}

static void describe(struct sampler_state *sampler, struct target_thread *thread,
		     const struct task_syscall *syscall, struct snapshot *snapshot)
{
	struct syscall_insn site = { 0 };

	registers_set(&snapshot->registers, snapshot->arch->sp, syscall->sp);
	registers_set(&snapshot->registers, snapshot->arch->pc, syscall->pc);
	maps_cache_fit(sampler, thread, snapshot, false);
	if (syscall->number < 0)
		return;
	if (snapshot->maps && !thread->process->stuck_workers)
		read_insn(sampler, snapshot, syscall->pc, &site);

	const struct arch *abi = native_insn_abi(&site);

	syscall_identify(&snapshot->syscall, abi ? abi : snapshot->arch, syscall->number);
	memcpy(snapshot->syscall.args, syscall->args, sizeof(syscall->args));
	/* In a fault on the way out of a call, or after an exec, the arguments may be stale. */
	if (abi)
		native_args_to_registers(&snapshot->syscall, snapshot->arch, &snapshot->registers);
	blocked_name_restart(thread, &site, snapshot);
}

static enum sample_state state_of(const struct task_stat *stat, bool in_call)
{
	if (stat->state == 'T' || stat->state == 't')
		return SAMPLE_STOPPED;
	return in_call ? SAMPLE_BLOCKED : SAMPLE_FAULT;
}

/* A process can become unreadable, as by running a setuid program.  Its state can still be told. */
static enum blocked_result sample_unreadable(struct sampler_state *sampler, struct target_thread *thread,
					     const struct task_stat *stat, struct sample_timing timing)
{
	int cause = errno;
	struct error error;

	if (cause == ESRCH || (cause == ENOENT && !target_thread_read_times(sampler, thread, &timing.times)))
		return BLOCKED_GONE;
	if (!stat->exiting && !sampler_state_has_noticed(sampler, NOTICE_UNREADABLE)) {
		if (cause == ENOENT)
			error_set(&error, "this kernel has no /proc/PID/syscall, without which "
					  "a blocked thread cannot be read");
		else
			access_explain(thread->process->pid, thread->tid, cause, &error);
		sampler_state_notice(sampler, NOTICE_UNREADABLE, "some time is [lost]: %s", error.message);
	}
	timing.state = state_of(stat, true);
	target_thread_report(sampler, thread,
			     &(struct sample){ .timing = timing, .call = "unknown", .stack = STACK_LOST },
			     NULL);
	thread->sample_valid = true;
	return BLOCKED_SAMPLED;
}

/* After an interrupt, a sleeper runs once, to get back into its call. */
static bool has_only_resumed(const struct target_thread *thread, const struct task_syscall *syscall,
			     const struct task_times *times)
{
	return thread->just_detached && thread->state == SAMPLE_BLOCKED && syscall->number >= 0 &&
	       is_where_it_was(thread, syscall->sp, syscall->pc) &&
	       times->timeslices == thread->detach_times.timeslices + 1;
}

static bool is_filtered(struct target_thread *thread)
{
	if (thread->filter == FILTER_UNKNOWN)
		thread->filter = syscall_restart_has_own_filter(thread->tid) ? FILTER_OWN : FILTER_NONE;
	return thread->filter == FILTER_OWN;
}

static bool wants_interrupt(const struct sampler_state *sampler, struct target_thread *thread,
			    const struct task_stat *stat, const struct syscall *call)
{
	enum capture_mode mode = sampler->options.mode;
	bool asked = (mode == CAPTURE_AUTO || mode == CAPTURE_STOP_ALL) &&
		     (thread->requests >> RETRY_REGISTERS & 1);
	bool routine = mode == CAPTURE_STOP_ALL && !syscall_ends_late(call) &&
		       !interrupts_divert_alarm(thread, stat);
	const struct target_process *process = thread->process;
	/* Signals for the whole process go by the leader: see interrupts_divert_sigchld. */
	bool diverts = interrupts_divert_sigchld(thread, stat) ||
		       (process->has_eintr_waiter && thread->tid == process->pid);

	return (routine || asked) && stat->state == 'S' && !stat->io_worker && !diverts &&
	       !process->sanitized && syscall_restarts_invisibly(call) && !is_filtered(thread);
}

static enum sample_stack stack_of(const struct target_thread *thread, const struct task_stat *stat,
				  const struct snapshot *snapshot)
{
	if (stat->io_worker)
		return STACK_NONE;
	return thread->process->stuck_workers || !snapshot->maps || !stat->virtual_bytes ? STACK_LOST :
											   STACK_TAKEN;
}

/* The user stack has not changed since the interrupt was asked for, or the thread would have stopped. */
static void settle_pending(struct sampler_state *sampler, struct target_thread *thread,
			   const struct snapshot *snapshot, enum sample_stack stack)
{
	struct pending_stop *pending = &thread->pending;
	struct sample sample = { .timing = { SAMPLE_RUNNING, pending->time_ns, .times = pending->times },
				 .stack = stack };

	if (!pending->active || pending->blocked_before_stop)
		return;
	pending->blocked_before_stop = true;
	sample.snapshot = stack == STACK_TAKEN ? target_thread_clone_snapshot(sampler, snapshot) : NULL;
	target_thread_report(sampler, thread, &sample, NULL);
}

static enum blocked_result sample_in_place(struct sampler_state *sampler, struct target_thread *thread,
					   const struct task_stat *stat, struct snapshot *snapshot,
					   struct sample_timing timing)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;
	struct sample sample = { .timing = timing,
				 .call = snapshot->syscall.name,
				 .stack = stack_of(thread, stat, snapshot) };
	AUTO_FREE void *probe_data = NULL;

	if (sample.stack == STACK_TAKEN) {
		hooks->copy_stack(thread->owner, snapshot);
		probe_data = hooks->probe_blocked(thread->owner, snapshot);
		if (sampler->perf.allowed && !thread->unsafe_to_interrupt && stat->state == 'S')
			thread->unsafe_to_interrupt =
				syscall_unsafe_to_interrupt(thread->tid, &snapshot->syscall);
	}
	if (!target_thread_read_times(sampler, thread, &sample.timing.times))
		return BLOCKED_GONE;
	if (sample.timing.times.timeslices != timing.times.timeslices)
		return BLOCKED_MOVED;

	settle_pending(sampler, thread, snapshot, sample.stack);
	sample.timing.state = state_of(stat, snapshot->syscall.abi);
	sample.snapshot =
		sample.stack == STACK_TAKEN ? target_thread_clone_snapshot(sampler, snapshot) : NULL;

	/* A stack that was out of reach only for now is worth another try. */
	bool final = sample.stack == STACK_TAKEN ? sample.snapshot != NULL : !thread->process->stuck_workers;

	target_thread_report(sampler, thread, &sample, probe_data);
	probe_data = NULL;
	thread->sample_valid = true;
	thread->requests = final ? 0 : 1U << RETRY_MEMORY;
	return BLOCKED_SAMPLED;
}

enum blocked_result blocked_sample(struct sampler_state *sampler, struct target_thread *thread,
				   const struct task_stat *stat, struct sample_timing timing)
{
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct task_syscall syscall;
	char text[256];

	if (fd_cache_read(&sampler->files, &thread->syscall, snapshot.pid, snapshot.tid, "syscall", text,
			  sizeof(text)) < 0)
		return sample_unreadable(sampler, thread, stat, timing);
	if (!task_parse_syscall(text, &syscall) || syscall.running)
		return BLOCKED_MOVED;

	bool resumed = has_only_resumed(thread, &syscall, &timing.times);

	timing.same_wait |= resumed;
	/* One that was caught entering its wait may well have left it, for another that looks the same. */
	if (resumed && thread->pending.was_asleep && !thread->requests &&
	    sampler->options.mode != CAPTURE_STOP_ALL) {
		thread->sample_valid = true;
		thread->just_detached = false;
		thread->valid_until_ns = timing.time_ns;
		return BLOCKED_SAMPLED;
	}
	snapshot.origin = SNAPSHOT_BLOCKED;
	describe(sampler, thread, &syscall, &snapshot);
	thread->sp = syscall.sp;
	thread->pc = syscall.pc;
	thread->call = snapshot.syscall;
	thread->backoff.watch = WATCH_NOTHING;
	thread->process->has_eintr_waiter |=
		stat->threads > 1 && syscall_fails_on_any_signal(&snapshot.syscall);
	if (wants_interrupt(sampler, thread, stat, &snapshot.syscall) &&
	    interrupts_start(sampler, thread, &timing)) {
		thread->pending.was_asleep = true;
		return BLOCKED_SAMPLED;
	}
	return sample_in_place(sampler, thread, stat, &snapshot, timing);
}
