/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/functions.h"

#include "base/alloc.h"
#include "profile/memo.h"

struct function_wait {
	label_id function, wait;
	int64_t us;
};

struct functions {
	struct query *query;
	uint32_t rows;
	ARRAY(uint32_t) index_by_label; /* the index in `sums`, plus one */
	function_list sums;
	struct table waits;
};

struct functions *functions_create(struct query *query)
{
	struct functions *functions = xcalloc(1, sizeof(*functions));

	functions->query = query;
	table_init(&functions->waits, offsetof(struct function_wait, us), sizeof(struct function_wait));
	return functions;
}

void functions_destroy(struct functions *functions)
{
	if (!functions)
		return;
	table_deinit(&functions->waits);
	array_deinit(&functions->sums);
	array_deinit(&functions->index_by_label);
	free(functions);
}

static inline struct function *sum_for(struct functions *functions, const struct path_step *step)
{
	uint32_t *slot = memo_at(&functions->index_by_label, step->label);

	if (!*slot) {
		array_push(&functions->sums, (struct function){ .label = step->label, .frame = step->frame });
		*slot = (uint32_t)functions->sums.count;
	}
	return &functions->sums.items[*slot - 1];
}

static void flush_wait(struct functions *functions, struct function *sum)
{
	if (!sum->wait_us)
		return;

	struct function_wait key = { .function = sum->label, .wait = sum->wait };
	struct function_wait *wait = table_put(&functions->waits, &key, NULL);

	wait->us += sum->wait_us;
	sum->wait_us = 0;
	if (wait->us > sum->main_wait_us) {
		sum->main_wait = wait->wait;
		sum->main_wait_us = wait->us;
	}
}

static inline void add_total(struct functions *functions, struct function *sum, label_id wait, int64_t us)
{
	if (sum->last_row == functions->rows)
		return;
	sum->last_row = functions->rows;
	sum->total_us += us;
	if (!wait) {
		sum->total_running_us += us;
		return;
	}
	if (wait != sum->wait)
		flush_wait(functions, sum);
	sum->wait = wait;
	sum->wait_us += us;
}

void functions_add_path(struct functions *functions, const struct path *path, const struct path_step *self,
			label_id wait, int64_t us)
{
	struct function *sum = sum_for(functions, self);

	sum->self_us += us;
	sum->self_running_us += wait ? 0 : us;
	functions->rows++;
	/* A group counts as a function only where it has no frames, and so is `self`. */
	for (const struct path_step *step = MIN(self, path->steps.items + path->group_count); step <= self;
	     step++)
		add_total(functions, sum_for(functions, step), wait, us);
}

void functions_add(struct functions *functions, thread_id thread, activity_id activity, int64_t us)
{
	if (us <= 0 || !query_keeps(functions->query, thread, activity))
		return;

	label_id wait = query_wait_label(functions->query, activity);
	const struct path *path = query_path(functions->query, thread, activity);

	functions_add_path(functions, path, path_self(path) ?: path->steps.items, wait, us);
}

const function_list *functions_list(struct functions *functions)
{
	array_each(sum, &functions->sums)
		flush_wait(functions, sum);
	return &functions->sums;
}
