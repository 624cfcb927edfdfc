/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/idleness.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "profile/memo.h"

/* What one activity shows by itself. */
struct wait_evidence {
	bool known;
	enum wait_verdict verdict;
	enum wait_purpose purpose;
	uint32_t depth;	    /* in the program's own frames */
	string_id function; /* the innermost of those that has a name and is no wrapper; or 0 */
};

/* Where one thread waits. */
struct thread_waits {
	int64_t us;
	bool serves; /* it waits for connections or requests, or runs a script's event loop */
	bool has_loop;
	uint32_t loop_depth; /* of its outermost wait for work */
	bool awaited;	     /* by its parent process */
};

/* A stack at which a thread held a lock that another waited for. */
struct holding_site {
	thread_id thread;
	stack_id stack;
};

/* All the waits for input in one function of one program. */
struct input_site {
	string_id program, function;
	int64_t us;
};

struct idleness {
	struct query *query;
	const struct profile *profile;
	ARRAY(struct wait_evidence) activities; /* by id */
	ARRAY(struct thread_waits) threads;	/* by id */
	struct table holding_sites, input_sites;
};

static void read_own_frames(struct idleness *idleness, stack_id id, struct wait_evidence *evidence)
{
	for (; id; id = profile_stack(idleness->profile, id)->caller) {
		frame_id frame = profile_stack(idleness->profile, id)->frame;
		enum name_cue cue = query_cue(idleness->query, frame);

		if (!frame_class_is_own(query_frame_class(idleness->query, frame)))
			continue;
		evidence->depth++;
		if (!evidence->function && !frame_class_lacks_name(idleness->profile, frame) &&
		    !cue_only_waits(cue) && cue != CUE_TAKE)
			evidence->function = profile_frame(idleness->profile, frame)->function;
	}
}

static enum wait_verdict judge_by_purpose(enum wait_purpose purpose)
{
	if (purpose < PURPOSE_IDLE)
		return WAIT_UNCLEAR;
	return purpose == PURPOSE_IDLE ? WAIT_IDLE : WAIT_MID_WORK;
}

/* A thread's loop may read replies as well as requests, so a socket in doubt is never idle by its stack. */
static enum wait_verdict judge_input(const struct activity *activity, enum wait_purpose purpose)
{
	const struct resource *resource = &activity->resource;
	enum wait_verdict verdict = judge_by_purpose(purpose);

	if (resource->sockets & SOCKET_OWES_REPLY)
		return purpose == PURPOSE_REQUEST ? WAIT_MID_WORK : WAIT_UNCLEAR;
	if (classify_is_connection(resource) && verdict == WAIT_IDLE)
		return WAIT_UNCLEAR;
	if (resource->kind == RESOURCE_SOCKET && resource->sockets == SOCKET_OUTGOING)
		return WAIT_MID_WORK;
	/* Code that parses its input reads from deep in the stack, whether that input is work or a reply. */
	if (purpose == PURPOSE_STEP && resource->kind != RESOURCE_SET && !classify_is_connection(resource))
		return WAIT_UNCLEAR;
	return verdict;
}

static enum wait_verdict judge_alone(struct idleness *idleness, activity_id id, enum wait_purpose purpose)
{
	const struct activity *activity = profile_activity(idleness->profile, id);

	switch (query_class(idleness->query, id)) {
	case CLASS_LOCK:
		if (purpose > PURPOSE_IDLE || !classify_is_bare_futex(idleness->profile, activity))
			return WAIT_CONTENDED;
		return WAIT_UNCLEAR;
	case CLASS_BLOCKING_IO:
	case CLASS_SUSPENDED:
		return WAIT_CONTENDED;
	case CLASS_REPLY:
		return WAIT_MID_WORK;
	case CLASS_CHILD:
		return purpose > PURPOSE_STEP && activity->resource.kind != RESOURCE_JOIN ? WAIT_MID_WORK :
											    WAIT_FOR_CHILD;
	case CLASS_LISTEN:
	case CLASS_SIGNAL:
		return WAIT_IDLE;
	case CLASS_INPUT:
		return judge_input(activity, purpose);
	default:
		return judge_by_purpose(purpose);
	}
}

static bool is_behind_contention(struct idleness *idleness, const struct activity *activity)
{
	for (; activity->blocker; activity = profile_activity(idleness->profile, activity->cause))
		if (query_class(idleness->query, activity->cause) == CLASS_BLOCKING_IO ||
		    query_class(idleness->query, activity->cause) == CLASS_SUSPENDED ||
		    classify_resource_is_lock(
			    profile_activity(idleness->profile, activity->cause)->resource.kind))
			return true;
	return false;
}

static struct wait_evidence evidence_of(struct idleness *idleness, activity_id id)
{
	struct wait_evidence *evidence = memo_at(&idleness->activities, id);
	const struct activity *activity = profile_activity(idleness->profile, id);

	if (evidence->known || activity->state == STATE_RUNNING || activity->state == STATE_CPU_WAIT)
		return *evidence;

	enum wait_purpose purpose = purpose_of(idleness->query, id);
	enum wait_verdict verdict = judge_alone(idleness, id, purpose);

	if ((verdict == WAIT_MID_WORK ||
	     (verdict == WAIT_UNCLEAR && activity->resource.kind == RESOURCE_SOCKET)) &&
	    is_behind_contention(idleness, activity))
		verdict = WAIT_CONTENDED;
	*evidence = (struct wait_evidence){ true, verdict, purpose };
	read_own_frames(idleness, activity->stack, evidence);
	return *evidence;
}

static bool may_await_input(struct idleness *idleness, activity_id id)
{
	struct wait_evidence evidence = evidence_of(idleness, id);
	enum activity_class class = query_class(idleness->query, id);

	return evidence.verdict >= WAIT_UNCLEAR && evidence.purpose != PURPOSE_HIDDEN &&
	       (class == CLASS_LISTEN || class == CLASS_INPUT || class == CLASS_EVENT);
}

static struct input_site input_key(const struct idleness *idleness, thread_id thread, string_id function)
{
	return (struct input_site){ profile_thread(idleness->profile, thread)->process_name, function };
}

static void add_total(struct idleness *idleness, const struct total *total)
{
	const struct activity *activity = profile_activity(idleness->profile, total->activity);
	struct wait_evidence evidence = evidence_of(idleness, total->activity);
	struct thread_waits *waits = &idleness->threads.items[total->thread];
	struct holding_site site = { activity->blocker,
				     profile_activity(idleness->profile, activity->cause)->stack };
	struct input_site input = input_key(idleness, total->thread, evidence.function);

	waits->us += total->us;
	if (may_await_input(idleness, total->activity))
		((struct input_site *)table_put(&idleness->input_sites, &input, NULL))->us += total->us;
	if (evidence.verdict == WAIT_IDLE && evidence.depth) {
		waits->loop_depth = waits->has_loop ? MIN(waits->loop_depth, evidence.depth) : evidence.depth;
		waits->has_loop = true;
	}
	waits->serves |= query_class(idleness->query, total->activity) == CLASS_LISTEN ||
			 (evidence.purpose == PURPOSE_HIDDEN &&
			  text_starts_with(profile_string(idleness->profile, activity->reason), "epoll"));
	if (site.stack && classify_resource_is_lock(activity->resource.kind))
		table_put(&idleness->holding_sites, &site, NULL);
	if (activity->resource.kind == RESOURCE_CHILD)
		idleness->threads.items[activity->blocker].awaited = true;
}

struct idleness *idleness_create(struct query *query)
{
	struct idleness *idleness = xcalloc(1, sizeof(*idleness));

	idleness->query = query;
	idleness->profile = query_profile(query);
	table_init(&idleness->holding_sites, sizeof(struct holding_site), sizeof(struct holding_site));
	table_init(&idleness->input_sites, offsetof(struct input_site, us), sizeof(struct input_site));
	array_resize(&idleness->threads, idleness->profile->threads.count);
	table_each(const struct total, total, &idleness->profile->totals)
		add_total(idleness, total);
	return idleness;
}

void idleness_destroy(struct idleness *idleness)
{
	if (!idleness)
		return;
	table_deinit(&idleness->input_sites);
	table_deinit(&idleness->holding_sites);
	array_deinit(&idleness->threads);
	array_deinit(&idleness->activities);
	free(idleness);
}

/* The command line of the thread's parent process; "" if that is no target. */
static const char *parent_of(const struct profile *profile, thread_id id)
{
	frame_id parent = profile_stack(profile, profile_thread(profile, id)->ancestors)->frame;

	return profile_string(profile, profile_frame(profile, parent)->function);
}

/* Whether its process runs the same program as its parent. */
static bool is_forked_worker(const struct profile *profile, thread_id id)
{
	const char *own = profile_string(profile, profile_thread(profile, id)->cmdline);

	return *own && !strncmp(own, parent_of(profile, id), strcspn(own, " ") + 1);
}

/* A master and its workers share pipes by which nobody replies. */
static bool reads_from_child(struct idleness *idleness, thread_id thread, const struct activity *activity)
{
	const struct profile *profile = idleness->profile;
	const char *parent = parent_of(profile, activity->blocker);

	return activity->resource.kind == RESOURCE_PIPE && *parent &&
	       parent == profile_string(profile, profile_thread(profile, thread)->cmdline) &&
	       !is_forked_worker(profile, activity->blocker) &&
	       evidence_of(idleness, activity->cause).verdict != WAIT_IDLE;
}

/* Such as a script's `sleep`.  That holds up a job, but a service may be just such a loop. */
static bool is_brief_command(struct idleness *idleness, thread_id thread)
{
	const struct thread_waits *waits = memo_at(&idleness->threads, thread);

	return waits->awaited && !is_most_of(waits->us, idleness->profile->summary.duration_us);
}

/* Whether the thread's role shows that a wait, which looks idle or unclear by itself, holds up work. */
static bool is_mid_work(struct idleness *idleness, thread_id thread, activity_id id)
{
	const struct activity *activity = profile_activity(idleness->profile, id);
	const struct thread *entry = profile_thread(idleness->profile, thread);
	struct wait_evidence evidence = evidence_of(idleness, id);
	struct thread_waits waits = *memo_at(&idleness->threads, thread);
	enum activity_class class = query_class(idleness->query, id);

	/* While it sleeps or runs a command, a server's worker takes no request. */
	if ((class == CLASS_TIMER || class == CLASS_CHILD) && evidence.purpose == PURPOSE_HIDDEN &&
	    entry->tid == entry->pid && is_forked_worker(idleness->profile, thread))
		return true;
	if (class == CLASS_TIMER && (evidence.depth || evidence.purpose == PURPOSE_HIDDEN) &&
	    (waits.serves || (is_brief_command(idleness, thread) && !idleness->profile->summary.attached)))
		return true;
	if (evidence.verdict != WAIT_UNCLEAR || activity->resource.sockets & SOCKET_OWES_REPLY)
		return false;
	if (evidence.purpose == PURPOSE_HIDDEN ? waits.serves && class != CLASS_INPUT :
						 waits.has_loop && evidence.depth > waits.loop_depth)
		return true;
	return reads_from_child(idleness, thread, activity);
}

/*
 * Some pools let one thread at a time wait for work, under a lock.  The others then wait for that lock in the
 * same function.  Where the lock has no known owner, it must be just one thread that waits for input there.
 */
static bool awaits_turn_to_idle(struct idleness *idleness, thread_id thread, activity_id id)
{
	struct wait_evidence evidence = evidence_of(idleness, id);
	const struct activity *activity = profile_activity(idleness->profile, id);
	struct input_site key = input_key(idleness, thread, evidence.function);
	const struct input_site *input = table_find(&idleness->input_sites, &key);
	int64_t run_us = idleness->profile->summary.duration_us;

	if (query_class(idleness->query, id) != CLASS_LOCK || evidence.purpose > PURPOSE_IDLE)
		return false;
	if (activity->cause)
		return may_await_input(idleness, activity->cause) &&
		       evidence_of(idleness, activity->cause).function == evidence.function;
	return !activity->blocker && input && input->us > run_us / 2 && is_most_of(run_us, input->us);
}

enum wait_verdict idleness_judge(struct idleness *idleness, thread_id thread, activity_id id)
{
	enum wait_verdict verdict = evidence_of(idleness, id).verdict;
	struct holding_site site = { thread, profile_activity(idleness->profile, id)->stack };

	if (verdict == WAIT_CONTENDED && awaits_turn_to_idle(idleness, thread, id))
		return WAIT_UNCLEAR;
	if (verdict < WAIT_UNCLEAR || profile_thread_overlaps(idleness->profile, thread))
		return verdict;
	if (is_mid_work(idleness, thread, id))
		return WAIT_MID_WORK;
	if (query_class(idleness->query, id) == CLASS_TIMER && is_brief_command(idleness, thread))
		return WAIT_UNCLEAR;
	/* Whatever a thread waits for, it is not to be hidden while others wait for its lock. */
	return table_find(&idleness->holding_sites, &site) ? WAIT_UNCLEAR : verdict;
}

enum wait_purpose idleness_purpose(struct idleness *idleness, activity_id activity)
{
	return evidence_of(idleness, activity).purpose;
}
