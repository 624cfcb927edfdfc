/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_ops.h"

#include "runtimes/go/go_scan.h"
#include "runtimes/go/go_step.h"
#include "runtimes/go/go_thread.h"

/* Go's runtime makes up return addresses that follow no call.  Without a table, any address may be Go's. */
static enum runtime_claim claim(const struct image *image, uint64_t address)
{
	const struct go_table *table = go_table_of(image);

	if (table && table->support_level == GO_LACKS_TABLE)
		return RUNTIME_CLAIM_MAYBE;
	return table && go_table_owns(table, address) ? RUNTIME_CLAIM_CERTAIN : RUNTIME_CLAIM_NONE;
}

/* A thread that is in C or in the runtime has its callers on another stack. */
static bool needs_stop(const void *process)
{
	return ((const struct go_process *)process)->runtime;
}

const struct runtime_ops go_ops = {
	.create = go_process_create,
	.copy_stacks = go_thread_copy,
	.needs_stop = needs_stop,
	.thread_bytes = sizeof(struct go_thread),
	.destroy = go_process_destroy,
	.open_name_table = go_table_open,
	.claim = claim,
	.begin_walk = go_process_begin_walk,
	.step = go_step,
	.resume = go_step_resume,
	.tasks = &go_scan_ops,
};
