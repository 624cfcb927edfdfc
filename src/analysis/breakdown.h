/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A profile's time, ready to be grouped and ranked.  A row is one of the profile's totals that the query
 * keeps, a rowset is some rows with their sums, and a table is one rowset split by a key, as by GROUP BY.
 *
 * The text report and the dump are printed from it.  An analysis that draws conclusions about a whole run
 * belongs beside it, and starts from `all`.
 */
#pragma once

#include "analysis/idleness.h"
#include "analysis/key_frames.h"

/* One thread's time within one group. */
struct thread_time {
	uint32_t serial;
	label_id group;
	int64_t us;
	label_id pool; /* "worker-*" if its group is one of many with such names, else the group */
	/* The by_stack key of the idle wait in which it spent nearly all its time; 0 if it is not idle. */
	uint64_t idle_stack;
	/* The same thread under a later name, if that has taken over its time. */
	struct thread_time *renamed_to;
};

struct time_row {
	thread_id thread;
	activity_id activity;
	int64_t us, longest_us;
	uint64_t samples;
	const struct thread *entry; /* the profile's, for `thread` */
	struct thread_time *thread_time;
	enum wait_verdict verdict;
	bool system_only;     /* the stack holds none of the program's own functions */
	label_id function;    /* the innermost of the program's own functions */
	label_id callee;      /* the system function that it was in, or 0 */
	string_id peer;	      /* the server that it waits for in the course of work, or 0 */
	uint64_t short_stack; /* see breakdown_short_stack */
	uint64_t stack;	      /* a hash of all the key frames */
};

struct rowset {
	ARRAY(const struct time_row *) rows;
	const struct time_row *heaviest;
	int64_t us, running_us, cpu_wait_us;
	int64_t waiting_us; /* for anything but a CPU */
	int64_t delay_us;   /* in waits that hold up work */
	int64_t longest_us; /* of any one wait; 0 if unknown */
	int64_t rank;	    /* the key of rowsets_sort; `us` until the caller sets it */
};

typedef ARRAY(struct rowset) rowset_list;

struct breakdown {
	struct query *query;
	const struct profile *profile;
	struct idleness *idleness;
	struct rowset all;
	int64_t since_us, duration_us; /* the stretch of the run that it covers */
	const char *task_noun; /* "goroutine" if some of the time is that of a runtime's tasks; or NULL */
	bool has_ids;	       /* threads have ids, and so can be counted: a folded file's do not */
	bool stateless;	       /* another tool's stacks, which do not say whether they ran */

	struct key_frames *frames; /* the buffer that breakdown_frames returns */
	struct table thread_times;
	ARRAY(struct time_row) rows;
};

void breakdown_init(struct breakdown *breakdown, struct query *query);

/* For the time from `since_us` to `until_us` alone, whose totals the caller has summed. */
void breakdown_init_part(struct breakdown *breakdown, struct query *query, const struct total *totals,
			 size_t count, int64_t since_us, int64_t until_us);

void breakdown_deinit(struct breakdown *breakdown);

/* The key frames of a stack.  They last until the next call. */
const struct key_frames *breakdown_frames(const struct breakdown *breakdown, thread_id thread,
					  activity_id activity);

/* A hash of the innermost key frames: the program's function, its callee and its nearest callers. */
uint64_t breakdown_short_stack(const struct breakdown *breakdown, thread_id thread, activity_id activity);

bool breakdown_is_idle(const struct breakdown *breakdown, thread_id thread);

/* Whether the row is that thread's, with the stack and the state of that activity. */
bool breakdown_row_is_at(const struct breakdown *breakdown, const struct time_row *row, thread_id thread,
			 activity_id id);

/* The time of a thread that was there throughout; never 0.  In a folded file, that of its longest thread. */
int64_t breakdown_run_us(const struct breakdown *breakdown);

/* Whether the profile is a single sample, as that of --dump is, and so has no times to speak of. */
static inline bool breakdown_is_instant(const struct breakdown *breakdown)
{
	return breakdown->profile->summary.ticks == 1;
}

static inline const struct activity *breakdown_activity(const struct breakdown *breakdown,
							const struct time_row *row)
{
	return profile_activity(breakdown->profile, row->activity);
}

/* Rows with equal keys go into one rowset, and rows with a key of 0 are left out. */
typedef uint64_t rowset_key(const struct breakdown *breakdown, const struct time_row *row);

/* Makes a key, never 0, of several numbers. */
#define ROWSET_KEY(...) (hash_bytes((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })) | 1)

rowset_key by_group, by_pool, by_thread, by_process, by_function, by_wait_label, by_stack;

/* The caller frees `rowset->rows`, unless the rowset is in a list. */
void rowset_add(const struct breakdown *breakdown, struct rowset *rowset, const struct time_row *row);

/* Heaviest first.  Keep the list in a variable that is declared with AUTO_ROWSETS. */
rowset_list rowset_split(const struct breakdown *breakdown, const struct rowset *whole, rowset_key *key);

/* Highest rank first.  Equal ranks keep the order of the profile. */
void rowsets_sort(rowset_list *rowsets);

/* How many of the first `most` have `least_us`.  The first always counts. */
size_t rowsets_count_top(const rowset_list *rowsets, size_t most, int64_t least_us);

/* Merges the rowsets from `first` on into one, and returns how many they were. */
size_t rowsets_fold(rowset_list *rowsets, size_t first);

void rowsets_deinit(rowset_list *rowsets);

#define AUTO_ROWSETS CLEANUP(rowsets_deinit) rowset_list

/* The mean number of threads or tasks in the rowset.  Tasks have no ids, so this is their only count. */
size_t rowset_mean_count(const struct breakdown *breakdown, const struct rowset *rowset);

/* How many threads have time in the rowset, and all the time of those threads. */
size_t rowset_threads(const struct breakdown *breakdown, const struct rowset *rowset);
int64_t rowset_threads_us(const struct breakdown *breakdown, const struct rowset *rowset);
