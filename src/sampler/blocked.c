/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/blocked.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/glob.h"
#include "process/access.h"
#include "process/memory.h"
#include "sampler/hazards.h"
#include "sampler/maps_cache.h"
#include "sampler/target_thread.h"

void blocked_name_restart(const struct target_thread *thread, const struct syscall_insn *insn,
			  struct snapshot *snapshot)
{
	static const char *const by_wchan[][2] = { { "nanosleep", "clock_nanosleep" },
						   { "poll", "poll" },
						   { "futex", "futex" } };
	const uint64_t *value = snapshot->registers.value;
	struct syscall *call = &snapshot->syscall;
	struct syscall guess = *call;
	char wchan[64];

	if (!call->abi || strcmp(call->name, "restart_syscall") != 0)
		return;
	if (target_thread_is_at(thread, value[snapshot->arch->sp], value[snapshot->arch->pc])) {
		*call = thread->last.syscall;
		return;
	}
	syscall_identify(&guess, call->abi, native_insn_number(insn));
	if (syscall_restarts_invisibly(&guess)) {
		*call = guess;
		return;
	}
	proc_read(snapshot->pid, snapshot->tid, "wchan", wchan, sizeof(wchan));
	for (size_t i = 0; i < COUNT_OF(by_wchan); i++)
		if (strstr(wchan, by_wchan[i][0]))
			syscall_rename(call, by_wchan[i][1]);
}

/* /proc gives a system call's number, but only the instruction shows which ABI's it is (int80.c). */
static void read_insn(struct sampler_state *sampler, const struct snapshot *snapshot, uint64_t pc,
		      struct syscall_insn *insn)
{
	uint64_t key = pc ^ snapshot->maps->code_hash;
	struct insn_cache_entry *entry =
		&sampler->insn_cache[hash_bytes(&key, sizeof(key)) % COUNT_OF(sampler->insn_cache)];

	if (entry->key == key)
		*insn = entry->insn;
	else if (memory_read(snapshot->tid, pc - sizeof(*insn), insn, sizeof(*insn)) == sizeof(*insn))
		*entry = (struct insn_cache_entry){ key, *insn };
}

bool blocked_follows_syscall(struct sampler_state *sampler, const struct snapshot *snapshot)
{
	struct syscall_insn insn = { 0 };

	read_insn(sampler, snapshot, snapshot->registers.value[snapshot->arch->pc], &insn);
	return native_insn_abi(&insn);
}

void blocked_describe(struct sampler_state *sampler, struct target_thread *thread,
		      const struct task_syscall *syscall, struct snapshot *snapshot)
{
	struct syscall_insn insn = { 0 };

	*snapshot = target_thread_snapshot(sampler, thread);
	snapshot->origin = SNAPSHOT_BLOCKED;
	registers_set(&snapshot->registers, snapshot->arch->sp, syscall->sp);
	registers_set(&snapshot->registers, snapshot->arch->pc, syscall->pc);
	maps_cache_fit(sampler, thread, snapshot, false);
	if (syscall->number < 0)
		return;
	if (maps_cache_lacks_abi(thread->process)) {
		syscall_identify(&snapshot->syscall, snapshot->arch, SYSCALL_NUMBERS);
		return;
	}
	if (snapshot->maps && !thread->process->stuck_workers)
		read_insn(sampler, snapshot, syscall->pc, &insn);

	const struct arch *abi = native_insn_abi(&insn);

	syscall_identify(&snapshot->syscall, abi ? abi : snapshot->arch, syscall->number);
	memcpy(snapshot->syscall.args, syscall->args, sizeof(syscall->args));
	/* If PC does not follow a system call instruction, as after an exec, the arguments may be stale. */
	if (abi)
		native_args_to_registers(&snapshot->syscall, snapshot->arch, &snapshot->registers);
	blocked_name_restart(thread, &insn, snapshot);
}

/* Only the wait channel shows a cgroup's freezer.  Version 2 stops a thread where it would take a signal. */
bool blocked_is_frozen(struct target_thread *thread)
{
	static const char *const freezers[] = { "do_freezer_trap*", "get_signal*", "__refrigerator*", NULL };
	char wchan[64];

	thread->freezer_checked = true;
	return proc_read(thread->process->pid, thread->tid, "wchan", wchan, sizeof(wchan)) > 0 &&
	       glob_any(freezers, wchan);
}

/* A thread that is frozen in a system call looks asleep in it.  That is left to a later, thorough visit. */
static enum sample_state state_of(const struct sampler_state *sampler, struct target_thread *thread,
				  const struct task_stat *stat, bool in_syscall)
{
	struct target_process *process = thread->process;

	thread->freezer_checked = false;
	if (task_is_stopped(stat))
		return SAMPLE_STOPPED;
	if (!in_syscall || process->frozen || sampler->policy.once ||
	    (!process->freezer_checked && !thread->born))
		process->frozen = blocked_is_frozen(thread);
	process->freezer_checked = true;
	if (process->frozen)
		return SAMPLE_STOPPED;
	return in_syscall ? SAMPLE_BLOCKED : SAMPLE_FAULT;
}

/* A setuid exec makes a process unreadable, and some kernels lack the file (limits.sh). */
enum attempt_result blocked_sample_unreadable(struct sampler_state *sampler, struct target_thread *thread,
					      const struct task_stat *stat, struct sample_timing timing)
{
	struct sample sample = { .timing = timing, .call = "unknown", .stack = STACK_LOST };
	int cause = errno;
	struct error error;

	if (cause == ESRCH || (cause == ENOENT && !target_thread_read_times(sampler, thread)))
		return ATTEMPT_GONE;
	if (!stat->exiting && !sampler_state_has_noticed(sampler, NOTICE_UNREADABLE)) {
		if (cause == ENOENT)
			error_set(&error, "this kernel has no /proc/PID/syscall, without which "
					  "a blocked thread cannot be read");
		else
			access_explain(thread->process->pid, thread->tid, cause, &error);
		sampler_state_notice(sampler, NOTICE_UNREADABLE, "some time is [lost]: %s", error.message);
	}
	sample.timing.times = thread->proc.times;
	sample.timing.state = task_is_stopped(stat) ? SAMPLE_STOPPED : SAMPLE_BLOCKED;
	target_thread_report(sampler, thread, CHANGE_BLOCKED, sample, NULL);
	return ATTEMPT_DONE;
}

static enum sample_stack stack_of(const struct target_thread *thread, const struct task_stat *stat,
				  const struct snapshot *snapshot)
{
	if (stat->kernel_worker)
		return STACK_NONE;
	return thread->process->stuck_workers || !snapshot->maps || !stat->virtual_bytes ? STACK_LOST :
											   STACK_TAKEN;
}

enum attempt_result blocked_sample(struct sampler_state *sampler, struct target_thread *thread,
				   const struct task_stat *stat, struct snapshot *snapshot,
				   struct sample_timing timing)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;
	struct sample sample = { .stack = stack_of(thread, stat, snapshot), .snapshot = snapshot };
	enum sample_state state =
		state_of(sampler, thread, stat, snapshot->syscall.abi || stat->kernel_worker);
	AUTO_FREE void *probe_data = NULL;

	if (sample.stack == STACK_TAKEN) {
		hooks->copy_stack(thread->owner, snapshot);
		probe_data = hooks->probe_blocked(thread->owner, snapshot);
		if (!timing.same_wait)
			hazards_inspect_blocked(sampler, thread);
	}
	if (!target_thread_read_times(sampler, thread))
		return ATTEMPT_GONE;
	if (thread->proc.times.timeslices != timing.times.timeslices)
		return ATTEMPT_MOVED;

	/* An interrupted thread stops before it returns to user mode, so this was also its stack then. */
	if (thread->state == TARGET_STOPPING) {
		sample.timing = (struct sample_timing){ SAMPLE_RUNNING, thread->stop.timing.time_ns,
							.times = thread->stop.timing.times };
		target_thread_report(sampler, thread, CHANGE_RUNNABLE, sample, NULL);
	}
	sample.timing = timing;
	sample.timing.times = thread->proc.times;
	sample.timing.state = state;
	sample.call = stat->kernel_worker ? "unknown" : snapshot->syscall.name;
	target_thread_report(sampler, thread, CHANGE_BLOCKED, sample, probe_data);
	probe_data = NULL;
	return ATTEMPT_DONE;
}
