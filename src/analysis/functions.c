/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/functions.h"

#include "base/alloc.h"
#include "profile/memo.h"

struct tally {
	struct function function;
	uint32_t last_row; /* the latest to be counted in the total */

	/* Time in one wait that is not yet in the table: most rows wait as the function's last one did. */
	label_id wait;
	int64_t wait_us;
};

struct wait_sum {
	label_id function, wait;
	int64_t us;
};

struct functions {
	struct query *query;
	uint32_t rows;
	ARRAY(uint32_t) places; /* by label: its tally's index plus one */
	ARRAY(struct tally) tallies;
	struct table wait_sums;
	ARRAY(struct function) list;
};

struct functions *functions_create(struct query *query)
{
	struct functions *functions = xcalloc(1, sizeof(*functions));

	functions->query = query;
	table_init(&functions->wait_sums, offsetof(struct wait_sum, us), sizeof(struct wait_sum));
	return functions;
}

void functions_destroy(struct functions *functions)
{
	if (!functions)
		return;
	array_deinit(&functions->list);
	table_deinit(&functions->wait_sums);
	array_deinit(&functions->tallies);
	array_deinit(&functions->places);
	free(functions);
}

static inline struct tally *tally_for(struct functions *functions, const struct path_step *step)
{
	uint32_t *place = memo_at(&functions->places, step->label);

	if (!*place) {
		array_push(&functions->tallies,
			   (struct tally){ .function = { .label = step->label, .frame = step->frame } });
		*place = (uint32_t)functions->tallies.count;
	}
	return &functions->tallies.items[*place - 1];
}

static void settle_wait(struct functions *functions, struct tally *tally)
{
	if (!tally->wait_us)
		return;

	struct wait_sum key = { .function = tally->function.label, .wait = tally->wait };
	struct wait_sum *sum = table_put(&functions->wait_sums, &key, NULL);

	sum->us += tally->wait_us;
	tally->wait_us = 0;
	if (sum->us > tally->function.main_wait_us) {
		tally->function.main_wait = sum->wait;
		tally->function.main_wait_us = sum->us;
	}
}

static inline void add_total(struct functions *functions, struct tally *tally, label_id wait, int64_t us)
{
	if (tally->last_row == functions->rows)
		return;
	tally->last_row = functions->rows;
	tally->function.total_us += us;
	if (!wait) {
		tally->function.total_running_us += us;
		return;
	}
	if (wait != tally->wait)
		settle_wait(functions, tally);
	tally->wait = wait;
	tally->wait_us += us;
}

void functions_add_steps(struct functions *functions, const struct path_step *steps, size_t count,
			 label_id wait, int64_t us)
{
	struct function *self = &tally_for(functions, &steps[count - 1])->function;

	self->self_us += us;
	self->self_running_us += wait ? 0 : us;
	functions->rows++;
	for (size_t i = 0; i < count; i++)
		add_total(functions, tally_for(functions, &steps[i]), wait, us);
}

void functions_add(struct functions *functions, thread_id thread, activity_id activity, int64_t us)
{
	if (us <= 0 || !query_keeps(functions->query, thread, activity))
		return;

	label_id wait = query_wait_label(functions->query, activity);
	const struct path *path = query_path(functions->query, thread, activity);
	const struct path_step *self = path_self(path) ? path_self(path) : path->steps.items;
	const struct path_step *first = MIN(self, path->steps.items + path->group_count);

	functions_add_steps(functions, first, (size_t)(self - first) + 1, wait, us);
}

struct function *functions_list(struct functions *functions, size_t *count)
{
	functions->list.count = 0;
	array_each(tally, &functions->tallies) {
		settle_wait(functions, tally);
		array_push(&functions->list, tally->function);
	}
	*count = functions->list.count;
	return functions->list.items;
}
