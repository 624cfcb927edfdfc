/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/maps_cache.h"

#include <string.h>

#include "arch/native.h"
#include "base/clock.h"

/* Maps that are read this quickly may be read on weak evidence, or while a thread is stopped. */
#define CHEAP_NS (400 * NS_PER_US)
#define TRIVIAL_NS (50 * NS_PER_US) /* as quick as reading `status` for evidence */

/* Maps that are known to be wrong are reread beyond the budget, until its debt is this large. */
#define OVERDRAFT_NS (50 * NS_PER_MS)

/* A sanitizer reserves more address space than this as it starts. */
#define SANITIZER_BYTES (UINT64_C(1) << 40)

bool maps_cache_lacks_abi(const struct target_process *process)
{
	const struct maps *maps = process->maps;

	return !arch_compat() && maps && maps->mappings.count &&
	       array_last(&maps->mappings)->start <= UINT32_MAX;
}

static bool is_sanitized(const struct maps *maps)
{
	array_each(mapping, &maps->mappings)
		if (native_is_sanitizer_shadow(mapping->start) ||
		    (mapping->executable && strstr(mapping->path, "/liblsan.so")))
			return true;
	return false;
}

static void reload(struct sampler_state *sampler, const struct target_thread *thread)
{
	struct target_process *process = thread->process;
	struct maps_signs *signs = &process->maps_signs;
	int64_t began_ns = clock_thread_cpu_ns();
	struct maps *maps = maps_read(process->pid, thread->tid);

	signs->cost_ns = clock_thread_cpu_ns() - began_ns;
	signs->suspect = signs->wrong = false;
	if (!maps)
		return;
	/* A process's first maps are essential, so the budget does not pay for them. */
	if (process->maps)
		token_bucket_spend(&sampler->budget.maps, signs->cost_ns);
	maps_release(process->maps);
	process->maps = maps;
	process->sanitized = is_sanitized(maps);
}

static bool worth_reloading(struct sampler_state *sampler, const struct maps_signs *signs)
{
	int64_t left_ns = token_bucket_left(&sampler->budget.maps, sampler->tick_ns);

	if (signs->wrong)
		return signs->cost_ns < CHEAP_NS || left_ns > -OVERDRAFT_NS;
	return signs->suspect && left_ns > 0;
}

static void check_code_size(struct target_thread *thread)
{
	struct target_process *process = thread->process;
	struct maps_signs *signs = &process->maps_signs;
	struct task_status status;

	if (!task_read_status(process->pid, thread->tid, &status))
		return;
	signs->wrong |= status.code_kb != signs->code_kb;
	signs->code_kb = status.code_kb;
}

bool maps_cache_refresh(struct sampler_state *sampler, struct target_thread *thread,
			const struct task_stat *stat)
{
	struct target_process *process = thread->process;
	struct maps_signs *signs = &process->maps_signs;
	bool known = signs->exec_signature, exec = stat->exec_signature != signs->exec_signature;

	if (process->stuck_workers)
		return false;
	if (exec) {
		maps_release(process->maps);
		process->maps = NULL;
		signs->exec_signature = stat->exec_signature;
	}
	if (stat->virtual_bytes != signs->virtual_bytes) {
		if (signs->cost_ns < TRIVIAL_NS ||
		    stat->virtual_bytes > signs->virtual_bytes + SANITIZER_BYTES)
			signs->wrong = true;
		else
			check_code_size(thread);
		signs->virtual_bytes = stat->virtual_bytes;
	}
	/* Replacing a library can keep the sizes, but takes page faults (images.sh). */
	signs->suspect |= thread->last.time_ns && stat->faults != thread->faults;
	thread->faults = stat->faults;

	if (!process->maps || worth_reloading(sampler, signs))
		reload(sampler, thread);
	return exec && known;
}

void maps_cache_fit(struct sampler_state *sampler, struct target_thread *thread, struct snapshot *snapshot,
		    bool stopped)
{
	struct target_process *process = thread->process;
	struct maps_signs *signs = &process->maps_signs;
	const uint64_t *value = snapshot->registers.value;
	const struct mapping *code =
		process->maps ? maps_find(process->maps, value[snapshot->arch->pc]) : NULL;
	bool cheap = signs->cost_ns < CHEAP_NS;

	if (!code || !code->executable || (cheap && !maps_find(process->maps, value[snapshot->arch->sp])))
		signs->wrong = true;
	if (signs->wrong && !process->stuck_workers && (cheap || !stopped) && worth_reloading(sampler, signs))
		reload(sampler, thread);
	snapshot->maps = process->maps;
}

void maps_cache_invalidate(struct target_process *process)
{
	process->maps_signs.wrong = true;
}
