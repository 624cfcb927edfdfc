/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/findings.h"

#include "analysis/finder.h"
#include "analysis/sentence.h"

enum {
	WORTH_ONE_IN = 50, /* a share of time needs 2% of a better finding's rank */
	DOUBT_ONE_IN = 20, /* a wait in doubt is named if it has 5% of the run */
	BUSY_ONE_IN = 5,   /* the targets are not idle if they work for 20% of the run */
};

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = COMPARE(b->rank, a->rank) ?: COMPARE(a->kind, b->kind);

	return order ?: COMPARE(a->rows.heaviest, b->rows.heaviest);
}

static void complete(struct findings *findings, const struct breakdown *breakdown, struct finding *finding)
{
	int64_t stalled_us = finding->us;

	finding_sum_up(finding, breakdown);
	if (finding->stall) {
		finding->us = stalled_us;
		finding->spot = finding->stall->spot;
		finding->cause_us = finding->rows.us;
	}
	finding->text = sentence_of_finding(&findings->wording, breakdown, finding);
}

static bool has_row_at(const struct breakdown *breakdown, const struct finding *finding, thread_id thread,
		       activity_id activity)
{
	array_each(row, &finding->rows.rows)
		if (breakdown_row_is_at(breakdown, *row, thread, activity))
			return true;
	return false;
}

/* Whether `told` has the finding's wait in its chain of causes. */
static bool tells(const struct breakdown *breakdown, const struct finding *told,
		  const struct finding *finding)
{
	const struct profile *profile = breakdown->profile;
	const struct activity *link = profile_activity(profile, told->spot.activity);

	if (finding->kind != FINDING_WAIT && finding->kind != FINDING_STALL)
		return false;
	for (; told->cause_us && finding_has_cause(breakdown, link);
	     link = profile_activity(profile, link->cause))
		if (has_row_at(breakdown, finding, link->blocker, link->cause))
			return true;
	return false;
}

static bool is_of_pause(const struct breakdown *breakdown, const struct finding *finding)
{
	activity_id activity = finding->stall ? finding->stall->activity : finding->rows.heaviest->activity;

	return idleness_purpose(breakdown->idleness, activity) == PURPOSE_PAUSE;
}

/* A garbage collector holds up many threads at once, and one finding says so. */
static bool is_worth_reading(const struct breakdown *breakdown, const struct finding *finding,
			     const struct finding *chosen, size_t kept)
{
	for (size_t i = 0; i < kept; i++)
		if (tells(breakdown, &chosen[i], finding) ||
		    (is_of_pause(breakdown, &chosen[i]) && is_of_pause(breakdown, finding)) ||
		    (finding->kind > FINDING_STALL && chosen[i].kind != FINDING_DEADLOCK &&
		     finding->rank < chosen[i].rank / WORTH_ONE_IN))
			return false;
	return true;
}

static void keep_best(struct findings *findings, const struct breakdown *breakdown)
{
	size_t kept = 0;

	array_sort(&findings->list, compare_findings);
	array_each(finding, &findings->list) {
		if (kept == FINDINGS_MOST ||
		    !is_worth_reading(breakdown, finding, findings->list.items, kept)) {
			array_deinit(&finding->rows.rows);
			continue;
		}
		complete(findings, breakdown, finding);
		findings->list.items[kept++] = *finding;
	}
	findings->list.count = kept;
}

static bool has_filters(const struct breakdown *breakdown)
{
	const struct query_options *options = query_options(breakdown->query);

	return options->on_cpu || options->off_cpu || options->threads.count || options->focus.count ||
	       options->ignore.count || profile_min_wait_us(breakdown->profile);
}

/* The sentence names an unanswered request before any other wait that is in doubt. */
static const char *describe_calm(struct findings *findings, const struct breakdown *breakdown)
{
	AUTO_ROWSETS waits = rowset_split(breakdown, &breakdown->all, by_unclear_wait);
	struct finding doubt = { FINDING_WAIT };

	array_each(rows, &waits)
		if (rows->us >= breakdown_run_us(breakdown) / DOUBT_ONE_IN &&
		    (!doubt.rows.us ||
		     breakdown_activity(breakdown, rows->heaviest)->resource.sockets & SOCKET_OWES_REPLY))
			doubt.rows = *rows;
	if (!doubt.rows.us)
		return sentence_of_calm(&findings->wording, breakdown, NULL);
	finding_sum_up(&doubt, breakdown);
	return sentence_of_calm(&findings->wording, breakdown, &doubt);
}

/* A runtime whose tasks wait without a thread, so that a profile of threads misses those waits. */
struct task_runtime {
	const char *const *functions; /* globs for those of its scheduler */
	const char *advice;
	bool runs_main; /* it runs every program of its language, and not only event loops */
};

static const struct task_runtime task_runtimes[] = {
	{ (const char *const[]){ "runtime.sysmon", "runtime.schedule", NULL },
	  "This is a Go program, whose goroutines wait without a thread: "
	  "sample it with --tasks to see what holds them up.",
	  .runs_main = true },
	{ (const char *const[]){ "asyncio.*.run_forever", "asyncio.runners.*run", NULL },
	  "This program uses asyncio, whose tasks wait without a thread: "
	  "sample it with --tasks to see what they wait for." },
};

/* NULL if there is none, or if its tasks were sampled. */
static const struct task_runtime *find_task_runtime(const struct profile *profile)
{
	table_each(const struct thread, thread, &profile->threads)
		if (thread->flags & THREAD_TASKS)
			return NULL;
	table_each(const struct frame, frame, &profile->frames)
		for (size_t i = 0; i < COUNT_OF(task_runtimes); i++)
			if (glob_any(task_runtimes[i].functions, profile_string(profile, frame->function)))
				return &task_runtimes[i];
	return NULL;
}

/* A server's sockets show whether it has work in hand, whatever its tasks do. */
static bool is_server(const struct breakdown *breakdown)
{
	array_each(row, &breakdown->rows)
		if (breakdown_activity(breakdown, row)->resource.sockets &
		    (SOCKET_LISTENING | SOCKET_ACCEPTED | SOCKET_OWES_REPLY))
			return true;
	return false;
}

static const char *give_verdict(struct findings *findings, const struct breakdown *breakdown,
				const struct task_runtime *runtime)
{
	if (has_filters(breakdown))
		return "Nothing stands out in the time that the filters keep.";
	/* A build's many brief processes add up, though none of them makes a finding. */
	if (breakdown->all.running_us + breakdown->all.delay_us >= breakdown_run_us(breakdown) / BUSY_ONE_IN)
		return "Nothing stands out: the time is spread over many threads and stacks.";
	if (runtime && (runtime->runs_main || !is_server(breakdown)))
		return "The threads look idle, but that says little here.";
	return describe_calm(findings, breakdown);
}

void findings_init(struct findings *findings, const struct breakdown *breakdown)
{
	*findings = (struct findings){ 0 };
	wording_init(&findings->wording, breakdown->query);
	if (!breakdown->all.us)
		return;

	const struct task_runtime *runtime = find_task_runtime(breakdown->profile);

	findings->advice = runtime ? runtime->advice : NULL;
	finder_run(findings, breakdown);
	keep_best(findings, breakdown);
	if (!findings->list.count)
		findings->verdict = give_verdict(findings, breakdown, runtime);
}

void findings_deinit(struct findings *findings)
{
	array_each(finding, &findings->list)
		array_deinit(&finding->rows.rows);
	array_deinit(&findings->list);
	array_deinit(&findings->stalls);
	wording_deinit(&findings->wording);
}
