/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/sentence.h"

enum { MOST_LINKS = 8, MOST_NAMES = 3, RESOURCE_WIDTH = 100, NEARLY_IDLE_ONE_IN = 50 };

struct sentence {
	struct wording *wording;
	const struct breakdown *breakdown;
	const struct finding *finding;
};

#define SAY(...) wording_format(sentence->wording, __VA_ARGS__)

static const struct activity *activity_at(const struct sentence *sentence, activity_id id)
{
	return profile_activity(sentence->breakdown->profile, id);
}

static const char *resource_of(const struct sentence *sentence, activity_id id)
{
	struct query *query = sentence->breakdown->query;
	label_id label = query_string_label(query, activity_at(sentence, id)->resource.pending);

	return wording_shorten(sentence->wording, query_text(query, label ?: query_awaited(query, id)),
			       RESOURCE_WIDTH, TEXT_CUT_MIDDLE);
}

/* The library's function that the program called; NULL if that says less than the wait's own name. */
static const char *describe_call(const struct sentence *sentence, activity_id id)
{
	const struct breakdown *breakdown = sentence->breakdown;
	const struct key_frames *frames = breakdown_frames(breakdown, sentence->finding->spot.thread, id);
	const struct path_step *callee = frames->own ? frames->steps.items : NULL;

	if (!callee || frame_class_lacks_name(breakdown->profile, callee->frame) ||
	    query_cue(breakdown->query, callee->frame) == CUE_INTERPRETER ||
	    query_frame_class(breakdown->query, callee->frame) != FRAME_CLASS_SYSTEM ||
	    text_starts_with(query_text(breakdown->query, callee->label), "runtime."))
		return NULL;
	return wording_function(sentence->wording, callee->label);
}

/* What the names in the stack say.  They can mislead, so the wait itself is given too. */
static const char *describe_purpose(const struct sentence *sentence, activity_id id)
{
	static const char *const purposes[] = {
		[PURPOSE_RESULT] = "a result",
		[PURPOSE_ROOM] = "room in a full queue",
		[PURPOSE_POOL] = "its turn at a pool",
		[PURPOSE_RETRY] = "its next attempt",
		[PURPOSE_PAUSE] = "the garbage collector",
	};
	const struct resource *resource = &activity_at(sentence, id)->resource;
	const char *purpose = purposes[idleness_purpose(sentence->breakdown->idleness, id)];
	bool named = resource->label && !classify_resource_is_private(sentence->breakdown->profile, resource);
	const char *call = named ? NULL : describe_call(sentence, id);
	const char *wait = call			   ?:
				   resource->label ? resource_of(sentence, id) :
						     wording_state(sentence->wording, id);

	if (resource->sockets & SOCKET_OWES_REPLY)
		return SAY("waiting on %s, with a client's request unanswered", wait);
	if (idleness_purpose(sentence->breakdown->idleness, id) == PURPOSE_PAUSE)
		return SAY("waiting, probably for %s", purpose);
	if (purpose)
		return SAY("waiting, probably for %s (%s)", purpose, wait);
	return SAY("waiting %s %s", resource->label && !call ? "on" : "in", wait);
}

static const char *describe_lock(const struct sentence *sentence, activity_id id)
{
	const struct activity *activity = activity_at(sentence, id);
	const char *resource = resource_of(sentence, id);
	string_id function = classify_built_lock(sentence->breakdown->profile, activity);
	const struct total total = { sentence->finding->spot.thread, id, .us = 1 };
	struct query *query = sentence->breakdown->query;

	if (classify_resource_is_lock(activity->resource.kind))
		return SAY("waiting for %s%s",
			   activity->resource.kind == RESOURCE_INTERPRETER_LOCK ? "the " : "", resource);
	if (function)
		resource = query_string_text(query, function);
	if (!*resource || !strcmp(resource, query_text(query, hot_spot_find(query, &total, 1).function)))
		return "waiting for a lock";
	return SAY("waiting for a lock (%s)", resource);
}

static const char *describe_peer(const struct sentence *sentence, activity_id id)
{
	unsigned sockets = activity_at(sentence, id)->resource.sockets;
	const char *peer = resource_of(sentence, id);

	if (sockets & SOCKET_CONNECTING)
		return SAY("waiting to connect to %s", peer);
	if (sockets & SOCKET_SEND_FULL)
		return SAY("waiting to send to %s, whose buffer is full", peer);
	return SAY("waiting%s for a reply from %s", sockets & SOCKET_AWAITS_REPLY ? "" : ", probably", peer);
}

static const char *describe_obstacle(const struct sentence *sentence, activity_id id)
{
	const struct activity *activity = activity_at(sentence, id);
	const char *state = wording_state(sentence->wording, id);

	if (activity->state == STATE_STOPPED)
		return state;
	if (activity->state == STATE_FAULT)
		return SAY("in a %s", state);
	if (activity->resource.sockets & SOCKET_PENDING)
		return describe_peer(sentence, id);
	if (activity->resource.kind == RESOURCE_PIPE)
		return "waiting to write to a full pipe";
	if (text_starts_with(state, "chan send"))
		return "waiting to send on a full channel";
	if (strstr(state, "sleep"))
		return "asleep between attempts at a lock";
	return SAY("blocked in %s", wording_doing(sentence->wording, id));
}

static const char *if_collecting(const struct sentence *sentence, activity_id id)
{
	return purpose_stack_has(sentence->breakdown->query, activity_at(sentence, id)->stack,
				 CUE_COLLECTOR) ?
		       " to collect garbage" :
		       "";
}

/* Follows "is": "waiting for a reply from tcp 10.0.0.5:5432". */
static const char *describe_activity(const struct sentence *sentence, activity_id id)
{
	const struct activity *activity = activity_at(sentence, id);
	const char *resource = resource_of(sentence, id);
	enum wait_purpose purpose = idleness_purpose(sentence->breakdown->idleness, id);

	if (purpose == PURPOSE_PAUSE)
		return describe_purpose(sentence, id);
	switch (query_class(sentence->breakdown->query, id)) {
	case CLASS_RUNNING:
		return SAY("%s%s", wording_state(sentence->wording, id), if_collecting(sentence, id));
	case CLASS_CPU_WAIT:
		return SAY("in %s", wording_state(sentence->wording, id));
	case CLASS_LOCK:
		if (!classify_is_bare_futex(sentence->breakdown->profile, activity))
			return describe_lock(sentence, id);
		break;
	case CLASS_BLOCKING_IO:
	case CLASS_SUSPENDED:
		return describe_obstacle(sentence, id);
	case CLASS_REPLY:
		return describe_peer(sentence, id);
	case CLASS_CHILD:
		return SAY("waiting for %s", *resource ? resource : "a child or a thread to end");
	case CLASS_LISTEN:
		return SAY("waiting for a request%s%s", *resource ? " on " : "", resource);
	case CLASS_SIGNAL:
		return "waiting for a signal";
	case CLASS_TIMER:
		return "asleep";
	default:
		if (activity->resource.sockets == SOCKET_OUTGOING)
			return describe_peer(sentence, id);
	}
	return describe_purpose(sentence, id);
}

/* "asleep in retry", "waiting for a lock, in save, called from main" */
static const char *describe_spot(const struct sentence *sentence, const struct hot_spot *spot)
{
	const char *what = describe_activity(sentence, spot->activity);

	if (!spot->function)
		return what;
	return SAY("%s%s %s", what, strchr(what, ' ') ? "," : "", wording_place(sentence->wording, spot));
}

static const char *describe_thread_at(const struct sentence *sentence, thread_id thread, activity_id activity)
{
	struct hot_spot spot =
		hot_spot_find(sentence->breakdown->query, &(struct total){ thread, activity, .us = 100 }, 1);

	/* A bare offset would only lengthen the chain. */
	if (!spot.callers[0] && query_text(sentence->breakdown->query, spot.function)[0] == '[')
		spot.function = 0;
	return describe_spot(sentence, &spot);
}

/* A file lock belongs to a process, and without a cause it is not known which of its threads took it. */
static const char *describe_blocker(const struct sentence *sentence, const struct activity *activity)
{
	const struct thread *thread = profile_thread(sentence->breakdown->profile, activity->blocker);

	if (activity->resource.kind != RESOURCE_FILE_LOCK || activity->cause || !thread->pid ||
	    profile_is_external(thread))
		return wording_thread(sentence->wording, activity->blocker);
	return SAY("%s (process %u)", query_string_text(sentence->breakdown->query, thread->process_name),
		   thread->pid);
}

static const char *describe_waker(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	const char *start = "The wait is";

	if (!finding->waker.thread)
		return "";
	if (!is_most_of(finding->waker_us, finding->rows.us))
		start = SAY("%s of that waiting is", text_percent(finding->waker_us, finding->rows.us).text);
	return SAY("  %s %sended by %s%s%s.", start, finding->waker_inferred ? "probably " : "",
		   wording_thread(sentence->wording, finding->waker.thread),
		   finding->waker.function ? ", " : "", wording_place(sentence->wording, &finding->waker));
}

static const char *describe_causes(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	const struct activity *activity = activity_at(sentence, finding->spot.activity);
	const char *text = describe_waker(sentence);

	for (int links = 0; finding->cause_us && finding_has_cause(sentence->breakdown, activity); links++) {
		bool holds = classify_resource_is_lock(activity->resource.kind);
		const char *start = links ? "That is" : holds ? "The lock is" : "The wait is";

		if (links == MOST_LINKS)
			return SAY("%s  The chain goes on.", text);
		if (!links && !is_most_of(finding->cause_us, finding->rows.us))
			start = SAY("For %s of that time it is",
				    text_percent(finding->cause_us, finding->rows.us).text);
		if (holds && links)
			start = "That lock is";
		if (!links && activity->wake && finding->waker.thread == activity->blocker &&
		    activity->cause) {
			text = SAY("%s  %s that thread is %s.", text,
				   is_most_of(finding->cause_us, finding->rows.us) ?
					   "Meanwhile" :
					   SAY("For %s of the time,",
					       text_percent(finding->cause_us, finding->rows.us).text),
				   describe_thread_at(sentence, activity->blocker, activity->cause));
			activity = activity_at(sentence, activity->cause);
			continue;
		}
		text = SAY("%s  %s %s%s %s", text, start, activity->link == LINK_INFERRED ? "probably " : "",
			   holds ? "held by" : "behind", describe_blocker(sentence, activity));
		if (activity->cause)
			text = SAY("%s, which is %s", text,
				   describe_thread_at(sentence, activity->blocker, activity->cause));
		text = SAY("%s.", text);
		activity = activity_at(sentence, activity->cause);
	}
	return text;
}

/* How many threads the pool has, with or without time in the finding. */
static size_t count_pool(const struct breakdown *breakdown, label_id pool)
{
	size_t count = 0;

	table_each(const struct thread_time, time, &breakdown->thread_times)
		count += time->pool == pool && !time->renamed_to;
	return count;
}

static bool has_only_processes(const struct breakdown *breakdown, label_id pool)
{
	array_each(row, &breakdown->rows)
		if (row->thread_time->pool == pool && row->entry->tid != row->entry->pid)
			return false;
	return true;
}

/* "worker (thread 412)", "7 of 8 worker threads", "3 threads (a, b, c)", "50 goroutines" */
static const char *describe_who(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	AUTO_ROWSETS pools = rowset_split(sentence->breakdown, &finding->rows, by_pool);
	const struct time_row *row = pools.items[0].heaviest;
	const char *names = wording_name(sentence->wording, row->thread_time->pool);
	size_t count = finding->thread_count, all = count_pool(sentence->breakdown, row->thread_time->pool);

	if (row->entry->flags & THREAD_TASKS)
		return SAY("%s%s", breakdown_is_instant(sentence->breakdown) ? "" : "On average ",
			   wording_count(sentence->wording, count,
					 query_string_text(sentence->breakdown->query, row->entry->name)));
	if (!sentence->breakdown->has_ids && pools.count == 1)
		return names;
	if (count == 1)
		return wording_subject(sentence->wording, row->thread);

	const char *noun =
		has_only_processes(sentence->breakdown, row->thread_time->pool) ? "processes" : "threads";

	if (pools.count == 1 && all > count)
		return SAY("%s of %s %s %s", text_count((int64_t)count).text, text_count((int64_t)all).text,
			   names, noun);
	if (pools.count == 1)
		return SAY("%s %s %s", text_count((int64_t)count).text, names, noun);
	for (size_t i = 1; i < MIN(pools.count, MOST_NAMES); i++)
		names = SAY("%s, %s", names,
			    wording_name(sentence->wording, pools.items[i].heaviest->thread_time->pool));
	return SAY("%s (%s%s)", wording_count(sentence->wording, count, "thread"), names,
		   pools.count > MOST_NAMES ? ", ..." : "");
}

/* "at 14:03:07.250", or "2.5 s into the run" */
static const char *describe_moment(const struct sentence *sentence, int64_t time_us)
{
	struct text_figure clock = wording_clock(sentence->breakdown->profile, time_us);

	return *clock.text ? SAY("%s", clock.text) : SAY("%s into the run", text_duration(time_us).text);
}

static const char *describe_duration(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	const char *length = SAY("%s", text_duration(finding->length_us).text);

	if (is_most_of(finding->length_us, sentence->breakdown->profile->summary.duration_us))
		return SAY("%s, the whole run", length);
	return SAY("%s, since %s", length, describe_moment(sentence, finding->start_us));
}

static const char *tell_deadlock(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	const struct profile *profile = sentence->breakdown->profile;
	const char *text = "";
	size_t count = 0;

	array_each(member, &profile->deadlocks)
		if (member->cycle == finding->cycle && count++ < MOST_LINKS)
			text = SAY("%s  %s %s %s.", text, wording_thread(sentence->wording, member->thread),
				   finding->ongoing ? "is" : "was",
				   describe_thread_at(sentence, member->thread, member->activity));

	const char *who = wording_count(sentence->wording, count, "thread");
	const char *whom = count == 1 ? "itself" : "each other";

	if (count > MOST_LINKS)
		text = SAY("%s  And so on.", text);
	if (breakdown_is_instant(sentence->breakdown))
		return SAY("Deadlock: %s %s waiting for %s.%s", who, count == 1 ? "is" : "are", whom, text);
	if (finding->ongoing)
		return SAY("Deadlock: %s %s waited for %s for %s.%s", who, count == 1 ? "has" : "have", whom,
			   describe_duration(sentence), text);
	return SAY("Deadlock: %s waited for %s for %s from %s.%s", who, whom,
		   text_duration(finding->length_us).text, describe_moment(sentence, finding->start_us),
		   text);
}

static const char *tell_hung(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	bool by_depth =
		query_class(sentence->breakdown->query, finding->spot.activity) >= CLASS_INPUT &&
		idleness_purpose(sentence->breakdown->idleness, finding->spot.activity) <= PURPOSE_STEP;

	return SAY("%s %s %sbeen stuck for %s: %s.%s", describe_who(sentence),
		   finding->thread_count == 1 ? "has" : "have", by_depth ? "probably " : "",
		   describe_duration(sentence), describe_spot(sentence, &finding->spot),
		   describe_causes(sentence));
}

static const char *tell_stall(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	const struct stall *stall = finding->stall;
	int64_t usual_us = MAX(stall->usual_us, stalls_precision_us(sentence->breakdown->profile));
	const char *text = SAY(
		"%s stalled for %s%s%s at %s, %s%s.", wording_subject(sentence->wording, stall->thread),
		stall->from_start ? "at least " : "", text_duration(stall->length_us).text,
		finding->ongoing ? " so far" : "", describe_moment(sentence, stall->start_us),
		stall->turn && activity_at(sentence, stall->activity)->state == STATE_BLOCKED ? "mostly " :
												"",
		describe_spot(sentence, &finding->spot));

	if (stall->usual_us)
		text = SAY("%s  %s within %s.", text,
			   stall->turn ? "It is usually back in its loop" : "That wait usually ends",
			   text_duration(usual_us).text);
	if (finding->repeats)
		text = SAY("%s  It happened at least %zu times.", text, finding->repeats + 1);
	return SAY("%s%s", text, describe_causes(sentence));
}

/* "spends 94% of its time", or "is" where there is no time to take a share of. */
static const char *describe_share(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	bool one = finding->thread_count == 1;

	if (breakdown_is_instant(sentence->breakdown))
		return one ? "is" : "are";
	if (finding->rows.heaviest->entry->flags & THREAD_TASKS)
		return finding->us < sentence->breakdown->duration_us ?
			       SAY("spends %s of the time",
				   text_percent(finding->us, sentence->breakdown->duration_us).text) :
		       one ? "is" :
			     "are";
	return SAY("%s %s of %s time", one ? "spends" : "spend",
		   text_percent(finding->us, rowset_threads_us(sentence->breakdown, &finding->rows)).text,
		   one ? "its" : "their");
}

static const char *tell_wait(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	const char *text = SAY("%s %s %s.", describe_who(sentence), describe_share(sentence),
			       describe_spot(sentence, &finding->spot));

	if (finding->rows.longest_us > stalls_precision_us(sentence->breakdown->profile) &&
	    !breakdown_is_instant(sentence->breakdown))
		text = SAY("%s  The longest wait took %s.", text,
			   text_duration(finding->rows.longest_us).text);
	return SAY("%s%s", text, describe_causes(sentence));
}

static const char *tell_cpu(const struct sentence *sentence)
{
	const struct finding *finding = sentence->finding;
	const struct summary *summary = &sentence->breakdown->profile->summary;
	const char *place = wording_place(sentence->wording, &finding->spot);
	const char *state = finding->kind == FINDING_CPU ?
				    SAY("running%s", if_collecting(sentence, finding->spot.activity)) :
				    "in CPU wait (ready to run, without a CPU)";

	/* The kernel has one state for both, and only their times tell them apart. */
	if (breakdown_is_instant(sentence->breakdown))
		state = "running or in CPU wait";
	if (sentence->breakdown->stateless)
		return SAY("%s of the time of %s is %s.", text_percent(finding->spot.us, finding->us).text,
			   describe_who(sentence), *place ? place : "without frames");
	if (*place && !is_most_of(finding->spot.us, finding->us))
		place = SAY(", %s of that %s", text_percent(finding->spot.us, finding->us).text, place);
	else
		place = *place ? SAY(", %s", place) : ", with a stack that was not captured";

	const char *text = SAY("%s %s %s%s.", describe_who(sentence), describe_share(sentence), state, place);

	if (finding->kind == FINDING_NO_CPU && summary->throttled_us > 0)
		return SAY("%s  The cgroup was throttled for %s by its CPU limit.", text,
			   text_duration(summary->throttled_us).text);
	return text;
}

const char *sentence_of_finding(struct wording *wording, const struct breakdown *breakdown,
				const struct finding *finding)
{
	static const char *(*const tellers[FINDING_KINDS])(const struct sentence *) = {
		[FINDING_DEADLOCK] = tell_deadlock, [FINDING_HUNG] = tell_hung, [FINDING_STALL] = tell_stall,
		[FINDING_CONTENTION] = tell_wait,   [FINDING_WAIT] = tell_wait, [FINDING_CPU] = tell_cpu,
		[FINDING_NO_CPU] = tell_cpu,
	};

	return tellers[finding->kind](&(struct sentence){ wording, breakdown, finding });
}

const char *sentence_of_calm(struct wording *wording, const struct breakdown *breakdown,
			     const struct finding *doubt)
{
	const struct sentence *sentence = &(struct sentence){ wording, breakdown, doubt };
	AUTO_ROWSETS processes = rowset_split(breakdown, &breakdown->all, by_process);
	int64_t busy_us = breakdown->all.running_us + breakdown->all.delay_us;
	bool one = processes.count == 1;

	if (!doubt && busy_us > breakdown_run_us(breakdown) / NEARLY_IDLE_ONE_IN)
		return SAY("%s nearly idle: but for %s of work, %s %ss wait for more.",
			   one ? "The process is" : "The processes are", text_duration(busy_us).text,
			   one ? "its" : "their", breakdown->task_noun ?: "thread");
	if (!doubt)
		return SAY("%s idle: %s %ss wait for work.", one ? "The process is" : "The processes are",
			   one ? "its" : "their", breakdown->task_noun ?: "thread");

	const struct resource *resource = &activity_at(sentence, doubt->spot.activity)->resource;
	const char *wait = SAY("%s %s %s.%s", describe_who(sentence), describe_share(sentence),
			       describe_spot(sentence, &doubt->spot), describe_waker(sentence));

	if (resource->sockets & SOCKET_OWES_REPLY)
		return SAY("Nothing is seen to hold up work, but a client awaits a reply, which is normal "
			   "only for a long poll or a blocking read.  %s",
			   wait);
	if (classify_is_connection(resource))
		return SAY("%s  Nothing shows whether that is for a reply, or the connection is idle.", wait);
	return SAY("%s idle, but that is a guess.  %s  %s that is a wait for work.",
		   one ? "The process looks" : "The processes look", wait,
		   idleness_purpose(breakdown->idleness, doubt->spot.activity) == PURPOSE_HIDDEN ?
			   "Without the names of the script's functions, nothing shows whether" :
			   "Nothing shows whether");
}
