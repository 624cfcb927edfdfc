/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the text report is made from.  An entry is a total that the query keeps, a bunch is
 * a set of entries with its sums, and each table is one bunch split by some key.
 */
#pragma once

#include "analysis/idleness.h"
#include "analysis/key_frames.h"

/* One thread's time within one group. */
struct member {
	uint32_t serial;
	label_id group;
	int64_t us;
	label_id pool; /* "worker-*" if its group is one of many alike, else the group */
	bool ran;
	uint64_t parked; /* by_stack of the one idle wait in which it sat, throughout or nearly so; or 0 */
	struct member *heir; /* the same thread under a later name, if that has taken over its time */
};

struct entry {
	thread_id thread;
	activity_id activity;
	int64_t us, longest_us;
	uint64_t samples;
	const struct member *member;
	enum wait_verdict kind;
	bool foreign;	 /* the stack holds none of the program's own functions */
	label_id site;	 /* the innermost of the program's own functions */
	label_id callee; /* the system function that it was in, or 0 */
	uint64_t place;	 /* digest_place */
	uint64_t stack;	 /* stands for the whole gist of the stack */
};

struct bunch {
	ARRAY(const struct entry *) entries;
	const struct entry *heaviest;
	int64_t us, running_us, queued_us;
	int64_t stalled_us; /* in waits that are not idle */
	int64_t longest_us; /* of any one wait; 0 if unknown */
	int64_t rank;	    /* what bunches_sort goes by: at first, `us` */
};

typedef ARRAY(struct bunch) bunch_list;

struct digest {
	struct query *query;
	const struct profile *profile;
	struct idleness *idleness;
	struct bunch all;
	bool goroutines; /* some of the time is theirs */
	bool countable;	 /* threads can be counted, which those of a folded file cannot */
	bool stateless;	 /* another tool's stacks, which do not say whether they ran */

	struct key_frames *frames; /* what digest_frames returns */
	struct table members;
	ARRAY(struct entry) entries;
};

void digest_init(struct digest *digest, struct query *query);
void digest_deinit(struct digest *digest);

/* The thread's roots under --group, in one label. */
label_id digest_group(const struct digest *digest, thread_id thread);

/* The result lasts until the next call. */
const struct key_frames *digest_frames(const struct digest *digest, thread_id thread, activity_id activity);

/* Stands for the site of a stack and its nearest callers. */
uint64_t digest_place(const struct digest *digest, thread_id thread, activity_id activity);

bool digest_is_parked(const struct digest *digest, thread_id thread);

static inline const struct activity *digest_activity(const struct digest *digest, const struct entry *entry)
{
	return profile_activity(digest->profile, entry->activity);
}

/* Entries with equal keys go together, and those with a key of 0 are left out. */
typedef uint64_t bunch_key(const struct digest *digest, const struct entry *entry);

/* Makes a key, never 0, of several numbers. */
#define BUNCH_KEY(...) (hash_bytes((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ })) | 1)

bunch_key by_group, by_pool, by_process, by_site, by_wait_label, by_stack;

/* Heaviest first.  Keep the list in a variable that is declared with AUTO_BUNCHES. */
bunch_list bunch_split(const struct digest *digest, const struct bunch *whole, bunch_key *key);

/* Highest rank first.  Equals keep the order of the profile. */
void bunches_sort(bunch_list *bunches);

/* Makes one last bunch of those from `first` on, and returns how many they were. */
size_t bunches_fold(bunch_list *bunches, size_t first);

void bunches_deinit(bunch_list *bunches);

#define AUTO_BUNCHES CLEANUP(bunches_deinit) bunch_list

/* How many were at it at any one time.  Goroutines come and go unnamed, so this is their only count. */
size_t bunch_average(const struct digest *digest, const struct bunch *bunch);

/* How many threads have time in the bunch, and all the time of those threads. */
size_t bunch_threads(const struct digest *digest, const struct bunch *bunch);
int64_t bunch_threads_us(const struct digest *digest, const struct bunch *bunch);
