/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/report_digest.h"

#include <string.h>

#include "base/alloc.h"

enum {
	LEAST_POOL = 5,	     /* so many groups alike are told as one */
	PLACE_FRAMES = 3,    /* enough to get past a program's own wrappers of a wait */
	PARKED_ONE_IN = 100, /* a thread that spends less than this part elsewhere counts as parked */
	BIRTH_ONE_IN = 100,  /* and a first name that it has for less than this part is not told apart */
};

static void add_sums(struct bunch *bunch, const struct bunch *part)
{
	bunch->us += part->us;
	bunch->running_us += part->running_us;
	bunch->queued_us += part->queued_us;
	bunch->stalled_us += part->stalled_us;
	bunch->longest_us = MAX(bunch->longest_us, part->longest_us);
	bunch->rank = bunch->us;
	if (!bunch->heaviest || part->heaviest->us > bunch->heaviest->us)
		bunch->heaviest = part->heaviest;
}

static void add_entry(const struct digest *digest, struct bunch *bunch, const struct entry *entry)
{
	struct bunch part = { .heaviest = entry, .us = entry->us, .longest_us = entry->longest_us };

	if (digest_activity(digest, entry)->state == STATE_RUNNING)
		part.running_us = entry->us;
	else if (entry->kind == WAIT_NONE)
		part.queued_us = entry->us;
	else if (!wait_is_idle(entry->kind))
		part.stalled_us = entry->us;
	add_sums(bunch, &part);
	array_push(&bunch->entries, entry);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct bunch *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return (a->heaviest > b->heaviest) - (a->heaviest < b->heaviest);
}

void bunches_sort(bunch_list *bunches)
{
	array_sort(bunches, compare_ranks);
}

bunch_list bunch_split(const struct digest *digest, const struct bunch *whole, bunch_key *key_of)
{
	bunch_list parts = { 0 };
	struct table keys;

	table_init(&keys, sizeof(uint64_t), sizeof(uint64_t));
	array_each(entry, &whole->entries) {
		uint64_t key = key_of(digest, *entry);

		if (!key)
			continue;

		uint32_t index = table_intern(&keys, &key);

		array_resize(&parts, keys.count);
		add_entry(digest, &parts.items[index], *entry);
	}
	table_deinit(&keys);
	bunches_sort(&parts);
	return parts;
}

size_t bunches_fold(bunch_list *bunches, size_t first)
{
	size_t folded = bunches->count - first;

	for (; bunches->count > first + 1; bunches->count--) {
		struct bunch *last = array_last(bunches);

		add_sums(&bunches->items[first], last);
		array_each(entry, &last->entries)
			array_push(&bunches->items[first].entries, *entry);
		array_deinit(&last->entries);
	}
	return folded;
}

void bunches_deinit(bunch_list *bunches)
{
	array_each(bunch, bunches)
		array_deinit(&bunch->entries);
	array_deinit(bunches);
}

uint64_t by_group(const struct digest *digest UNUSED, const struct entry *entry)
{
	return entry->member->group;
}

uint64_t by_pool(const struct digest *digest UNUSED, const struct entry *entry)
{
	return entry->member->pool;
}

static uint64_t by_member(const struct digest *digest UNUSED, const struct entry *entry)
{
	return (uintptr_t)entry->member;
}

uint64_t by_process(const struct digest *digest, const struct entry *entry)
{
	return profile_thread(digest->profile, entry->thread)->process_serial + UINT64_C(1);
}

uint64_t by_site(const struct digest *digest UNUSED, const struct entry *entry)
{
	return entry->site;
}

uint64_t by_wait_label(const struct digest *digest, const struct entry *entry)
{
	return entry->kind == WAIT_NONE ? 0 : query_wait_label(digest->query, entry->activity);
}

/* Whether a thread had a processor is an accident, which should not make two stacks of one. */
uint64_t by_stack(const struct digest *digest, const struct entry *entry)
{
	return BUNCH_KEY(entry->stack, by_wait_label(digest, entry));
}

static uint64_t by_serial(const struct digest *digest, const struct entry *entry)
{
	return digest->countable ? entry->member->serial + UINT64_C(1) : by_member(digest, entry);
}

size_t bunch_average(const struct digest *digest, const struct bunch *bunch)
{
	int64_t duration_us = digest->profile->summary.duration_us;

	return duration_us > 0 ? (size_t)((bunch->us + duration_us / 2) / duration_us) : 0;
}

size_t bunch_threads(const struct digest *digest, const struct bunch *bunch)
{
	AUTO_BUNCHES threads = bunch_split(digest, bunch, by_serial);

	return threads.count;
}

int64_t bunch_threads_us(const struct digest *digest, const struct bunch *bunch)
{
	AUTO_BUNCHES members = bunch_split(digest, bunch, by_member);
	int64_t us = 0;

	array_each(member, &members)
		us += member->heaviest->member->us;
	return us;
}

label_id digest_group(const struct digest *digest, thread_id thread)
{
	const struct path *path = query_path(digest->query, thread, 0);

	if (!path->group_count)
		return query_label(digest->query, "all");

	label_id last = path->steps.items[path->group_count - 1].label;

	/* A chain of ancestors is for a flame graph, and too long for a table. */
	if (path->group_count == 1 || query_options(digest->query)->group == GROUP_TREE)
		return last;

	AUTO_FREE char *both = xasprintf("%s/%s", query_text(digest->query, path->steps.items[0].label),
					 query_text(digest->query, last));

	return query_label(digest->query, both);
}

static struct member member_key(const struct digest *digest, thread_id thread)
{
	return (struct member){ .serial = profile_thread(digest->profile, thread)->serial,
				.group = digest_group(digest, thread) };
}

static struct member *find_member(struct digest *digest, thread_id thread)
{
	struct member key = member_key(digest, thread);
	struct member *member = table_put(&digest->members, &key, NULL);

	return member->heir ?: member;
}

bool digest_is_parked(const struct digest *digest, thread_id thread)
{
	struct member key = member_key(digest, thread);
	const struct member *member = table_find(&digest->members, &key);

	return member && member->parked;
}

const struct key_frames *digest_frames(const struct digest *digest, thread_id thread, activity_id activity)
{
	key_frames_find(digest->frames, digest->query, thread, activity);
	return digest->frames;
}

static uint64_t hash_frames(const struct key_frames *stack, size_t most)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < MIN(stack->steps.count, most); i++)
		hash = BUNCH_KEY(hash, stack->steps.items[i].label);
	return hash;
}

uint64_t digest_place(const struct digest *digest, thread_id thread, activity_id activity)
{
	const struct key_frames *stack = digest_frames(digest, thread, activity);

	return hash_frames(stack, stack->own + PLACE_FRAMES);
}

static void describe_stack(struct digest *digest, struct entry *entry)
{
	const struct key_frames *stack = digest_frames(digest, entry->thread, entry->activity);

	entry->stack = hash_frames(stack, SIZE_MAX);
	entry->place = hash_frames(stack, stack->own + PLACE_FRAMES);
	entry->site = key_frames_function(stack) ?: query_label(digest->query, "[no frames]");
	entry->foreign =
		stack->steps.count &&
		query_frame_class(digest->query, stack->steps.items[stack->own].frame) == FRAME_CLASS_SYSTEM;
	entry->callee = stack->own ? stack->steps.items[0].label : 0;
}

static void take_total(struct digest *digest, const struct total *total)
{
	const struct thread *thread = profile_thread(digest->profile, total->thread);
	struct member *member = find_member(digest, total->thread);
	struct entry entry = {
		.thread = total->thread,
		.activity = total->activity,
		.us = total->us,
		.longest_us = total->longest_wait_us,
		.samples = total->samples,
		.kind = idleness_judge(digest->idleness, total->thread, total->activity),
	};

	describe_stack(digest, &entry);
	array_push(&digest->entries, entry);
	member->us += total->us;
	member->pool = member->group;
	member->ran |= digest->profile->statuses.items[total->thread].ran;
	digest->goroutines |= (thread->flags & THREAD_TASKS) != 0;
	digest->countable |= thread->tid || thread->pid;
}

/* What a filter has left of a thread that ran says nothing of how it spent its time. */
static bool sees_all_time(const struct digest *digest, const struct bunch *thread)
{
	const struct query_options *options = query_options(digest->query);

	if (thread->us >= digest->profile->summary.duration_us / 10 * 9)
		return true;
	return !thread->heaviest->member->ran ||
	       (!profile_min_wait_us(digest->profile) && !options->off_cpu && !options->focus.count &&
		!options->ignore.count);
}

/* A pool's sleepers all ran once if they were born during the run, and may have queued long for that. */
static uint64_t find_parking(const struct digest *digest, const struct bunch *thread)
{
	AUTO_BUNCHES stacks = bunch_split(digest, thread, by_stack);

	if (!stacks.count || profile_thread(digest->profile, thread->heaviest->thread)->flags & THREAD_TASKS)
		return 0;

	const struct bunch *most = &stacks.items[0];
	int64_t elsewhere_us = thread->us - thread->queued_us - most->us + most->stalled_us;

	if (!wait_is_idle(most->heaviest->kind) || !sees_all_time(digest, thread) ||
	    elsewhere_us > thread->us / PARKED_ONE_IN || thread->queued_us > thread->us / 10)
		return 0;
	return by_stack(digest, most->heaviest);
}

/* Where nothing else happens, a thread that wakes now and then is the one that works. */
static void mark_parked(struct digest *digest)
{
	AUTO_BUNCHES threads = bunch_split(digest, &digest->all, by_member);
	bool all_parked = true;

	array_each(thread, &threads) {
		struct member *member = table_find(&digest->members, thread->heaviest->member);

		member->parked = find_parking(digest, thread);
		all_parked &= member->parked != 0;
	}
	table_each(struct member, member, &digest->members)
		if (all_parked && member->ran)
			member->parked = 0;
}

/* A build's steps go by their program, and names by what is left without their numbers. */
static uint64_t by_family(const struct digest *digest, const struct entry *entry)
{
	const struct thread *thread = profile_thread(digest->profile, entry->thread);
	AUTO_FREE char *name = xstrdup(query_text(digest->query, entry->member->group));
	char *out = name;

	if (query_options(digest->query)->group == GROUP_TREE)
		return query_string_label(digest->query, thread->process_name);
	if (query_options(digest->query)->group != GROUP_NAME)
		return 0;
	for (const char *in = name; *in; out++) {
		size_t digits = strspn(in, "0123456789");

		*out = (char)(digits ? '*' : *in);
		in += MAX(digits, 1);
	}
	*out = '\0';
	return query_label(digest->query, name);
}

/* One that runs far more than its fellows keeps its name. */
static void mark_pool(struct digest *digest, const struct bunch *family)
{
	AUTO_BUNCHES groups = bunch_split(digest, family, by_group);
	label_id pool = (label_id)by_family(digest, family->heaviest);
	double usual_share = (double)family->running_us / (double)family->us;

	if (groups.count < LEAST_POOL)
		return;
	array_each(group, &groups) {
		if ((double)group->running_us / (double)group->us > 3 * usual_share + 0.1)
			continue;
		array_each(entry, &group->entries)
			((struct member *)table_find(&digest->members, (*entry)->member))->pool = pool;
	}
}

static void mark_pools(struct digest *digest)
{
	AUTO_BUNCHES families = bunch_split(digest, &digest->all, by_family);

	array_each(family, &families)
		mark_pool(digest, family);
}

/* A thread's members, which are in the order of their first time. */
struct life {
	uint32_t serial;
	struct member *first, *longest;
};

/* A thread begins under its parent's name.  The moment before it takes its own deserves no row. */
static void absorb_birth_names(struct digest *digest)
{
	struct table lives;

	table_init(&lives, sizeof(uint32_t), sizeof(struct life));
	table_each(struct member, member, &digest->members) {
		struct life *life = table_put(&lives, &member->serial, NULL);

		life->first = life->first ?: member;
		if (!life->longest || member->us > life->longest->us)
			life->longest = member;
	}
	table_each(struct life, life, &lives) {
		if (life->serial && life->first->us < life->longest->us / BIRTH_ONE_IN) {
			life->first->heir = life->longest;
			life->longest->us += life->first->us;
		}
	}
	table_deinit(&lives);
}

void digest_init(struct digest *digest, struct query *query)
{
	*digest = (struct digest){ .query = query,
				   .profile = query_profile(query),
				   .idleness = idleness_create(query),
				   .frames = xcalloc(1, sizeof(*digest->frames)) };
	table_init(&digest->members, offsetof(struct member, us), sizeof(struct member));
	table_each(const struct total, total, &digest->profile->totals)
		if (total->us > 0 && query_keeps(query, total->thread, total->activity))
			take_total(digest, total);

	/* Only now have the members and the entries stopped moving. */
	if (query_options(query)->group != GROUP_CMDLINE)
		absorb_birth_names(digest);
	array_each(entry, &digest->entries) {
		entry->member = find_member(digest, entry->thread);
		add_entry(digest, &digest->all, entry);
	}
	digest->stateless = !digest->countable && digest->all.running_us == digest->all.us;
	mark_parked(digest);
	mark_pools(digest);
}

void digest_deinit(struct digest *digest)
{
	array_deinit(&digest->all.entries);
	array_deinit(&digest->entries);
	table_deinit(&digest->members);
	array_deinit(&digest->frames->steps);
	free(digest->frames);
	idleness_destroy(digest->idleness);
}
