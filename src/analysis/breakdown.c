/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/breakdown.h"

#include <string.h>

#include "base/alloc.h"

enum {
	MIN_POOL_GROUPS = 5,	/* it takes this many groups with similar names to make a pool */
	SHORT_STACK_FRAMES = 3, /* of the program's own */
	IDLE_ONE_IN = 100,	/* a thread is idle if at most 1% of its time is outside one idle wait */
	CPU_WAIT_ONE_IN = 10,	/* an idle thread may also wait for CPU for 10% of its time */
	OUTLIER_ONE_IN = 20,	/* a group that runs for under 5% of the run stays in its pool */
	INHERITED_ONE_IN = 100, /* a first name that a thread had for under 1% of its time gets no row */
};

static void add_sums(struct rowset *rowset, const struct rowset *part)
{
	rowset->us += part->us;
	rowset->running_us += part->running_us;
	rowset->cpu_wait_us += part->cpu_wait_us;
	rowset->waiting_us = rowset->us - rowset->running_us - rowset->cpu_wait_us;
	rowset->delay_us += part->delay_us;
	rowset->longest_us = MAX(rowset->longest_us, part->longest_us);
	rowset->rank = rowset->us;
	if (!rowset->heaviest || part->heaviest->us > rowset->heaviest->us)
		rowset->heaviest = part->heaviest;
}

void rowset_add(const struct breakdown *breakdown, struct rowset *rowset, const struct time_row *row)
{
	struct rowset part = { .heaviest = row, .us = row->us, .longest_us = row->longest_us };

	if (breakdown_activity(breakdown, row)->state == STATE_RUNNING)
		part.running_us = row->us;
	else if (row->verdict == WAIT_NONE)
		part.cpu_wait_us = row->us;
	else if (wait_holds_up_work(row->verdict))
		part.delay_us = row->us;
	add_sums(rowset, &part);
	array_push(&rowset->rows, row);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct rowset *a = left, *b = right;

	return COMPARE(b->rank, a->rank) ?: COMPARE(a->heaviest, b->heaviest);
}

void rowsets_sort(rowset_list *rowsets)
{
	array_sort(rowsets, compare_ranks);
}

rowset_list rowset_split(const struct breakdown *breakdown, const struct rowset *whole, rowset_key *key_of)
{
	rowset_list parts = { 0 };
	struct table keys;

	table_init(&keys, sizeof(uint64_t), sizeof(uint64_t));
	array_each(row, &whole->rows) {
		uint64_t key = key_of(breakdown, *row);

		if (!key)
			continue;

		uint32_t index = table_intern(&keys, &key);

		array_resize(&parts, keys.count);
		rowset_add(breakdown, &parts.items[index], *row);
	}
	table_deinit(&keys);
	rowsets_sort(&parts);
	return parts;
}

size_t rowsets_count_top(const rowset_list *rowsets, size_t most, int64_t least_us)
{
	size_t count = 0;

	while (count < MIN(rowsets->count, most) && (!count || rowsets->items[count].us >= least_us))
		count++;
	return count;
}

size_t rowsets_fold(rowset_list *rowsets, size_t first)
{
	size_t folded = rowsets->count - first;

	for (; rowsets->count > first + 1; rowsets->count--) {
		struct rowset *last = array_last(rowsets);

		add_sums(&rowsets->items[first], last);
		array_each(row, &last->rows)
			array_push(&rowsets->items[first].rows, *row);
		array_deinit(&last->rows);
	}
	return folded;
}

void rowsets_deinit(rowset_list *rowsets)
{
	array_each(rowset, rowsets)
		array_deinit(&rowset->rows);
	array_deinit(rowsets);
}

uint64_t by_group(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->thread_time->group;
}

uint64_t by_pool(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->thread_time->pool;
}

static uint64_t by_thread_time(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return (uintptr_t)row->thread_time;
}

uint64_t by_process(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->entry->process_serial + UINT64_C(1);
}

uint64_t by_function(const struct breakdown *breakdown UNUSED, const struct time_row *row)
{
	return row->function;
}

uint64_t by_wait_label(const struct breakdown *breakdown, const struct time_row *row)
{
	return row->verdict == WAIT_NONE ? 0 : query_wait_label(breakdown->query, row->activity);
}

/* Running and waiting for CPU share a key, so that the scheduler does not split one stack in two. */
uint64_t by_stack(const struct breakdown *breakdown, const struct time_row *row)
{
	return ROWSET_KEY(row->stack, by_wait_label(breakdown, row));
}

uint64_t by_thread(const struct breakdown *breakdown, const struct time_row *row)
{
	return breakdown->has_ids ? row->thread_time->serial + UINT64_C(1) : by_thread_time(breakdown, row);
}

size_t rowset_mean_count(const struct breakdown *breakdown, const struct rowset *rowset)
{
	int64_t duration_us = breakdown->duration_us;

	return duration_us > 0 ? (size_t)((rowset->us + duration_us / 2) / duration_us) : 0;
}

size_t rowset_threads(const struct breakdown *breakdown, const struct rowset *rowset)
{
	AUTO_ROWSETS threads = rowset_split(breakdown, rowset, by_thread);

	return threads.count;
}

int64_t rowset_threads_us(const struct breakdown *breakdown, const struct rowset *rowset)
{
	AUTO_ROWSETS times = rowset_split(breakdown, rowset, by_thread_time);
	int64_t us = 0;

	array_each(time, &times)
		us += time->heaviest->thread_time->us;
	return us;
}

/* The thread's roots under --group, in one label. */
static label_id group_of(const struct breakdown *breakdown, thread_id thread)
{
	const struct path *path = query_path(breakdown->query, thread, 0);

	if (!path->group_count)
		return query_label(breakdown->query, "all");

	label_id last = path->steps.items[path->group_count - 1].label;

	/* A chain of ancestors is for a flame graph, and too long for a table. */
	if (path->group_count == 1 || query_options(breakdown->query)->group == GROUP_TREE)
		return last;

	AUTO_FREE char *both = xasprintf("%s/%s", query_text(breakdown->query, path->steps.items[0].label),
					 query_text(breakdown->query, last));

	return query_label(breakdown->query, both);
}

static struct thread_time thread_time_key(const struct breakdown *breakdown, thread_id thread)
{
	return (struct thread_time){ .serial = profile_thread(breakdown->profile, thread)->serial,
				     .group = group_of(breakdown, thread) };
}

static struct thread_time *find_thread_time(struct breakdown *breakdown, thread_id thread)
{
	struct thread_time key = thread_time_key(breakdown, thread);
	struct thread_time *time = table_put(&breakdown->thread_times, &key, NULL);

	return time->renamed_to ?: time;
}

bool breakdown_is_idle(const struct breakdown *breakdown, thread_id thread)
{
	struct thread_time key = thread_time_key(breakdown, thread);
	const struct thread_time *time = table_find(&breakdown->thread_times, &key);

	return time && time->idle_stack;
}

bool breakdown_row_is_at(const struct breakdown *breakdown, const struct time_row *row, thread_id thread,
			 activity_id id)
{
	const struct activity *own = breakdown_activity(breakdown, row),
			      *other = profile_activity(breakdown->profile, id);

	return row->thread == thread && own->stack == other->stack && own->state == other->state;
}

int64_t breakdown_run_us(const struct breakdown *breakdown)
{
	int64_t us = 1;

	if (breakdown->duration_us > 0)
		return breakdown->duration_us;
	table_each(const struct thread_time, time, &breakdown->thread_times)
		us = MAX(us, time->us);
	return us;
}

const struct key_frames *breakdown_frames(const struct breakdown *breakdown, thread_id thread,
					  activity_id activity)
{
	key_frames_find(breakdown->frames, breakdown->query, thread, activity);
	return breakdown->frames;
}

static uint64_t hash_frames(const struct key_frames *stack, size_t most)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < MIN(stack->steps.count, most); i++)
		hash = ROWSET_KEY(hash, stack->steps.items[i].label);
	return hash;
}

/* Wrappers of a wait and the frames of libraries do not count towards the length. */
static uint64_t hash_short_stack(const struct breakdown *breakdown, const struct key_frames *stack)
{
	size_t end = stack->own;

	for (size_t counted = 0; end < stack->steps.count && counted < SHORT_STACK_FRAMES; end++) {
		frame_id frame = stack->steps.items[end].frame;

		counted += query_frame_class(breakdown->query, frame) != FRAME_CLASS_LIBRARY &&
			   !cue_only_waits(query_cue(breakdown->query, frame));
	}
	return hash_frames(stack, end);
}

uint64_t breakdown_short_stack(const struct breakdown *breakdown, thread_id thread, activity_id activity)
{
	return hash_short_stack(breakdown, breakdown_frames(breakdown, thread, activity));
}

static void describe_stack(struct breakdown *breakdown, struct time_row *row)
{
	const struct key_frames *stack = breakdown_frames(breakdown, row->thread, row->activity);

	row->stack = hash_frames(stack, SIZE_MAX);
	row->short_stack = hash_short_stack(breakdown, stack);
	row->function = key_frames_function(stack) ?: query_label(breakdown->query, "[no frames]");
	row->system_only = stack->steps.count &&
			   query_frame_class(breakdown->query, stack->steps.items[stack->own].frame) ==
				   FRAME_CLASS_SYSTEM;
	row->callee = stack->own ? stack->steps.items[0].label : 0;
}

static void take_total(struct breakdown *breakdown, const struct total *total)
{
	const struct thread *thread = profile_thread(breakdown->profile, total->thread);
	struct thread_time *time = find_thread_time(breakdown, total->thread);
	struct time_row row = {
		.thread = total->thread,
		.activity = total->activity,
		.entry = thread,
		.us = total->us,
		.longest_us = total->longest_wait_us,
		.samples = total->samples,
		.verdict = idleness_judge(breakdown->idleness, total->thread, total->activity),
	};

	describe_stack(breakdown, &row);
	array_push(&breakdown->rows, row);
	time->us += total->us;
	time->pool = time->group;
	if (thread->flags & THREAD_TASKS)
		breakdown->task_noun = query_string_text(breakdown->query, thread->name);
	breakdown->has_ids |= thread->tid || thread->pid;
}

/*
 * The by_stack key of the idle wait in which the thread spent nearly all its time, or 0.  Some CPU wait is
 * allowed, since a pool's thread that was created during the run may have waited long for its first turn.
 */
static uint64_t find_idle_stack(const struct breakdown *breakdown, const struct rowset *thread)
{
	AUTO_ROWSETS stacks = rowset_split(breakdown, thread, by_stack);

	if (!stacks.count || thread->heaviest->entry->flags & THREAD_TASKS)
		return 0;

	const struct rowset *most = &stacks.items[0];
	int64_t elsewhere_us = thread->us - thread->cpu_wait_us - most->us + most->delay_us;

	if (!wait_is_idle(most->heaviest->verdict) || elsewhere_us > thread->us / IDLE_ONE_IN ||
	    thread->cpu_wait_us > thread->us / CPU_WAIT_ONE_IN)
		return 0;
	return by_stack(breakdown, most->heaviest);
}

static void mark_idle(struct breakdown *breakdown)
{
	AUTO_ROWSETS threads = rowset_split(breakdown, &breakdown->all, by_thread_time);

	array_each(thread, &threads)
		thread->heaviest->thread_time->idle_stack = find_idle_stack(breakdown, thread);
}

/* The group's name with each number replaced by "*"; under --group tree, the program's name. */
static uint64_t by_name_pattern(const struct breakdown *breakdown, const struct time_row *row)
{
	AUTO_FREE char *name = xstrdup(query_text(breakdown->query, row->thread_time->group));
	char *out = name;

	if (query_options(breakdown->query)->group == GROUP_TREE)
		return query_string_label(breakdown->query, row->entry->process_name);
	if (query_options(breakdown->query)->group != GROUP_NAME &&
	    query_options(breakdown->query)->group != GROUP_RUNTIME)
		return 0;
	for (const char *in = name; *in; out++) {
		size_t digits = strspn(in, "0123456789");

		*out = (char)(digits ? '*' : *in);
		in += MAX(digits, 1);
	}
	*out = '\0';
	return query_label(breakdown->query, name);
}

/* Puts groups with similar names into one pool, but for any that runs far more than the others. */
static void mark_pool(struct breakdown *breakdown, const struct rowset *alike)
{
	AUTO_ROWSETS groups = rowset_split(breakdown, alike, by_group);
	label_id pool = (label_id)by_name_pattern(breakdown, alike->heaviest);
	/* The limit is three times the mean share of running, plus ten points. */
	double outlier_share = 3 * (double)alike->running_us / (double)alike->us + 0.1;

	if (groups.count < MIN_POOL_GROUPS)
		return;
	array_each(group, &groups) {
		if ((double)group->running_us / (double)group->us > outlier_share &&
		    group->running_us > breakdown->duration_us / OUTLIER_ONE_IN)
			continue;
		array_each(row, &group->rows)
			(*row)->thread_time->pool = pool;
	}
}

static void mark_pools(struct breakdown *breakdown)
{
	AUTO_ROWSETS patterns = rowset_split(breakdown, &breakdown->all, by_name_pattern);

	array_each(alike, &patterns)
		mark_pool(breakdown, alike);
}

/* The server that the waits at one short stack are for. */
struct stack_peer {
	uint64_t short_stack;
	string_id peer;
	bool several;
};

static string_id peer_of(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct resource *resource = &breakdown_activity(breakdown, row)->resource;
	bool outgoing =
		resource->kind == RESOURCE_SOCKET && resource->sockets & (SOCKET_OUTGOING | SOCKET_ANSWERED);

	if (query_class(breakdown->query, row->activity) == CLASS_REPLY ||
	    (outgoing && wait_holds_up_work(row->verdict)))
		return resource->pending ?: resource->label;
	return 0;
}

/* A brief connection can close before it is looked up.  If its stack has only one peer, it gets that one. */
static void mark_peers(struct breakdown *breakdown)
{
	struct table peers;

	table_init(&peers, offsetof(struct stack_peer, peer), sizeof(struct stack_peer));
	array_each(row, &breakdown->rows) {
		row->peer = peer_of(breakdown, row);
		if (!row->peer)
			continue;

		struct stack_peer *known = table_put(&peers, &row->short_stack, NULL);

		known->several |= known->peer && known->peer != row->peer;
		known->peer = row->peer;
	}
	array_each(row, &breakdown->rows) {
		const struct resource *resource = &breakdown_activity(breakdown, row)->resource;
		const struct stack_peer *known = table_find(&peers, &row->short_stack);

		if (known && !known->several && resource->kind == RESOURCE_SOCKET &&
		    !(resource->sockets & ~(unsigned)SOCKET_OTHER) && wait_holds_up_work(row->verdict))
			row->peer = known->peer;
	}
	table_deinit(&peers);
}

/* Of the names that one thread had, the first and the one with most time. */
struct thread_names {
	uint32_t serial;
	struct thread_time *first, *longest;
};

/* A thread starts with its parent's name.  If it soon takes its own, that one gets the time of both. */
static void merge_inherited_names(struct breakdown *breakdown)
{
	struct table by_serial;

	table_init(&by_serial, sizeof(uint32_t), sizeof(struct thread_names));
	table_each(struct thread_time, time, &breakdown->thread_times) {
		struct thread_names *names = table_put(&by_serial, &time->serial, NULL);

		names->first = names->first ?: time;
		if (!names->longest || time->us > names->longest->us)
			names->longest = time;
	}
	table_each(struct thread_names, names, &by_serial) {
		if (names->serial && names->first->us < names->longest->us / INHERITED_ONE_IN) {
			names->first->renamed_to = names->longest;
			names->longest->us += names->first->us;
		}
	}
	table_deinit(&by_serial);
}

void breakdown_init_part(struct breakdown *breakdown, struct query *query, const struct total *totals,
			 size_t count, int64_t since_us, int64_t until_us)
{
	*breakdown = (struct breakdown){ .query = query,
					 .profile = query_profile(query),
					 .idleness = idleness_create(query),
					 .since_us = since_us,
					 .duration_us = until_us - since_us,
					 .frames = xcalloc(1, sizeof(*breakdown->frames)) };
	table_init(&breakdown->thread_times, offsetof(struct thread_time, us), sizeof(struct thread_time));
	for (size_t i = 0; i < count; i++)
		if (totals[i].us > 0 && query_keeps(query, totals[i].thread, totals[i].activity))
			take_total(breakdown, &totals[i]);

	if (query_options(query)->group != GROUP_CMDLINE)
		merge_inherited_names(breakdown);
	/* `rows` and `thread_times` have stopped growing, so pointers into them now stay valid. */
	array_each(row, &breakdown->rows) {
		row->thread_time = find_thread_time(breakdown, row->thread);
		rowset_add(breakdown, &breakdown->all, row);
	}
	breakdown->stateless = !breakdown->has_ids && breakdown->all.running_us == breakdown->all.us;
	mark_idle(breakdown);
	mark_pools(breakdown);
	mark_peers(breakdown);
}

void breakdown_init(struct breakdown *breakdown, struct query *query)
{
	const struct profile *profile = query_profile(query);

	breakdown_init_part(breakdown, query, profile->totals.entries, profile->totals.count, 0,
			    profile->summary.duration_us);
}

void breakdown_deinit(struct breakdown *breakdown)
{
	array_deinit(&breakdown->all.rows);
	array_deinit(&breakdown->rows);
	table_deinit(&breakdown->thread_times);
	array_deinit(&breakdown->frames->steps);
	free(breakdown->frames);
	idleness_destroy(breakdown->idleness);
}
