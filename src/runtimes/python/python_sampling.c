/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_sampling.h"

#include "base/alloc.h"
#include "base/clock.h"

#define HOLDER_SEARCH_SHARE 0.02
#define HOLDER_SEARCH_BURST_NS (50 * NS_PER_MS)

struct python_reader *python_sampling_open(struct python_process *process, pid_t tid)
{
	const struct python_runtime *runtime = process->runtime;

	if (!runtime)
		return NULL;
	if (!process->sampling) {
		struct python_sampling *sampling = xcalloc(1, sizeof(*sampling));

		python_states_init(&sampling->states);
		python_codes_init(&sampling->codes);
		sampling->holder_search_limit.rate = HOLDER_SEARCH_SHARE;
		sampling->holder_search_limit.capacity_ns = HOLDER_SEARCH_BURST_NS;
		process->sampling = sampling;
	}
	return python_reader_open(runtime, tid);
}

void python_sampling_destroy(struct python_sampling *sampling)
{
	if (!sampling)
		return;
	python_states_deinit(&sampling->states);
	python_codes_deinit(&sampling->codes);
	array_deinit(&sampling->frames);
	array_deinit(&sampling->copy);
	free(sampling);
}

uint64_t python_sampling_find_state(struct python_process *process, struct python_thread *thread,
				    struct python_reader *reader)
{
	pid_t inner_tid = python_process_inner_tid(process, thread, reader->tid);

	return inner_tid ? python_states_find(&process->sampling->states, reader, inner_tid) : 0;
}
