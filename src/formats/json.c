/* SPDX-License-Identifier: GPL-3.0-or-later */
/* JSON for scripts: the findings and the report's tables, and the file of --stats.  wprof(5) describes it. */
#include <inttypes.h>

#include "analysis/findings.h"
#include "analysis/gain/gain.h"
#include "formats/format.h"
#include "formats/quote.h"
#include "profile/run_labels.h"

enum { JSON_VERSION = 1, MOST_WAITS = 100, MOST_NAMES = 100, MOST_CAUSES = 32, MOST_WAKERS = 10 };

struct json_writer {
	FILE *out;
	struct query *query;
	const struct profile *profile;
	struct breakdown breakdown;
};

static void write_summary(FILE *out, const struct summary *summary)
{
	int64_t rate_centihz = (int64_t)(100 * summary_rate_hz(summary) + 0.5);

	fputs("{\n", out);
	for (size_t i = 0; i < summary_field_count; i++)
		if (!summary_fields[i].internal)
			fprintf(out, "  \"%s\": %" PRId64 ",\n", summary_fields[i].name,
				summary_get(summary, i));
	/* %f would take its decimal point from the locale. */
	fprintf(out, "  \"rate_reached_hz\": %" PRId64 ".%02" PRId64 "\n}", rate_centihz / 100,
		rate_centihz % 100);
}

/* These write a further member of an object.  An empty text is left out. */

static void write_text(const struct json_writer *writer, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	fprintf(writer->out, ", \"%s\": ", key);
	quote_json(writer->out, text);
}

static void write_number(const struct json_writer *writer, const char *key, int64_t number)
{
	fprintf(writer->out, ", \"%s\": %" PRId64, key, number);
}

static void write_flag(const struct json_writer *writer, const char *key, bool flag)
{
	fprintf(writer->out, ", \"%s\": %s", key, flag ? "true" : "false");
}

static void write_stretch(const struct json_writer *writer, int64_t start_us, int64_t length_us, bool ongoing)
{
	int64_t origin_us = writer->profile->summary.start_unix_us;

	if (origin_us > 0 && origin_us <= INT64_MAX - start_us)
		write_number(writer, "start_unix_us", origin_us + start_us);
	write_number(writer, "length_us", length_us);
	write_flag(writer, "ongoing", ongoing);
}

/* Opens an object. */
static void write_thread(const struct json_writer *writer, thread_id id)
{
	const struct thread *thread = profile_thread(writer->profile, id);
	struct run_labels labels;

	fputs("{\"thread\": ", writer->out);
	quote_json(writer->out, query_string_text(writer->query, query_thread_name(writer->query, id)));
	write_text(writer, RUN_LABEL_HOST, run_labels_own_host(&labels, writer->profile, id));
	if (thread->pid)
		write_number(writer, "pid", thread->pid);
	if (profile_is_external(thread))
		write_text(writer, "cmdline", query_string_text(writer->query, thread->cmdline));
	else if (thread->tid && !(thread->flags & THREAD_MANY))
		write_number(writer, "tid", thread->tid);
}

static void write_stack(const struct json_writer *writer, thread_id thread, activity_id id)
{
	const struct path *path = query_path(writer->query, thread, id);

	fputs(", \"stack\": [", writer->out);
	for (size_t i = 0; i < path->own_count; i++) {
		fputs(i ? ", " : "", writer->out);
		quote_json(writer->out, query_text(writer->query, path->steps.items[i].label));
	}
	fputc(']', writer->out);
}

static void write_certainty(const struct json_writer *writer, const struct activity *activity)
{
	if (activity->link == LINK_EXACT || activity->link == LINK_INFERRED)
		write_text(writer, "certainty", activity->link == LINK_EXACT ? "exact" : "inferred");
}

static void write_activity(const struct json_writer *writer, thread_id thread, activity_id id)
{
	const struct resource *resource = &profile_activity(writer->profile, id)->resource;

	write_text(writer, "state", category_name(query_category(writer->query, id)));
	write_stack(writer, thread, id);
	write_text(writer, "resource",
		   resource->pending ? query_string_text(writer->query, resource->pending) :
				       query_text(writer->query, query_awaited(writer->query, id)));
	write_text(writer, "socket", resource_pending_state(resource));
}

static void write_causes(const struct json_writer *writer, activity_id id)
{
	const struct activity *activity = profile_activity(writer->profile, id);
	int depth = 0;

	for (; depth < MOST_CAUSES && finding_has_cause(&writer->breakdown, activity); depth++) {
		fputs(", \"cause\": ", writer->out);
		write_thread(writer, activity->blocker);
		write_certainty(writer, activity);
		if (activity->cause)
			write_activity(writer, activity->blocker, activity->cause);
		activity = profile_activity(writer->profile, activity->cause);
	}
	while (depth--)
		fputc('}', writer->out);
}

static void write_waker(const struct json_writer *writer, const struct activity *wait, int64_t us)
{
	write_thread(writer, wait->blocker);
	write_certainty(writer, wait);
	write_number(writer, "time_us", us);
	write_stack(writer, wait->blocker, wait->wake);
	fputc('}', writer->out);
}

static void write_wakers(const struct json_writer *writer, const struct rowset *rows)
{
	AUTO_ROWSETS wakers = rowset_split(&writer->breakdown, rows, by_waker);

	for (size_t i = 0; i < MIN(wakers.count, MOST_WAKERS); i++) {
		fputs(i ? ", " : ", \"wakers\": [", writer->out);
		write_waker(writer, breakdown_activity(&writer->breakdown, wakers.items[i].heaviest),
			    wakers.items[i].us);
	}
	if (wakers.count)
		fputc(']', writer->out);
}

static uint64_t by_thread_name(const struct breakdown *breakdown, const struct time_row *row)
{
	return query_thread_name(breakdown->query, row->thread);
}

/* Opens an object with the members that findings and waits share. */
static void write_rows(const struct json_writer *writer, const struct finding *finding)
{
	AUTO_ROWSETS names = rowset_split(&writer->breakdown, &finding->rows, by_thread_name);

	fputs("{\"threads\": [", writer->out);
	for (size_t i = 0; i < MIN(names.count, MOST_NAMES); i++) {
		fputs(i ? ", " : "", writer->out);
		quote_json(
			writer->out,
			query_string_text(writer->query,
					  query_thread_name(writer->query, names.items[i].heaviest->thread)));
	}
	fputc(']', writer->out);
	if (writer->breakdown.has_ids)
		write_number(writer, "thread_count", (int64_t)finding->thread_count);
	if (!breakdown_is_instant(&writer->breakdown)) {
		write_number(writer, "time_us", finding->us);
		if (finding->rows.longest_us)
			write_number(writer, "longest_us", finding->rows.longest_us);
	}
	write_text(writer, "function", query_text(writer->query, finding->spot.function));
	write_activity(writer, finding->spot.thread, finding->spot.activity);
	if (finding->cause_us)
		write_causes(writer, finding->spot.activity);
	write_wakers(writer, &finding->rows);
}

static void write_findings(const struct json_writer *writer, const struct findings *findings)
{
	fputs(",\n\"findings\": [", writer->out);
	array_each(finding, &findings->list) {
		fputs(finding == findings->list.items ? "\n  " : ",\n  ", writer->out);
		write_rows(writer, finding);
		write_text(writer, "kind", finding_kind_name(finding->kind));
		write_text(writer, "text", finding->text);
		if (finding->length_us && !breakdown_is_instant(&writer->breakdown))
			write_stretch(writer, finding->start_us, finding->length_us, finding->ongoing);
		fputc('}', writer->out);
	}
	fputc(']', writer->out);
}

static int compare_waits(const void *left, const void *right)
{
	const struct rowset *a = left, *b = right;

	return COMPARE(MAX(a->heaviest->verdict, WAIT_MID_WORK), MAX(b->heaviest->verdict, WAIT_MID_WORK)) ?:
		       COMPARE(b->us, a->us)								   ?:
		       COMPARE(a->heaviest, b->heaviest);
}

/* As in the report, those that hold up work come first and idle ones last. */
static void write_waits(const struct json_writer *writer)
{
	AUTO_ROWSETS waits = rowset_split(&writer->breakdown, &writer->breakdown.all, by_wait);

	array_sort(&waits, compare_waits);
	fputs(",\n\"waits\": [", writer->out);
	for (size_t i = 0; i < MIN(waits.count, MOST_WAITS); i++) {
		struct finding wait = { .rows = waits.items[i] };

		finding_sum_up(&wait, &writer->breakdown);
		fputs(i ? ",\n  " : "\n  ", writer->out);
		write_rows(writer, &wait);
		write_flag(writer, "idle", wait_is_idle(wait.rows.heaviest->verdict));
		if (wait.rows.heaviest->verdict == WAIT_UNCLEAR)
			write_flag(writer, "unclear", true);
		fputc('}', writer->out);
	}
	fputc(']', writer->out);
}

static void write_stalls(const struct json_writer *writer, const stall_list *stalls)
{
	fputs(",\n\"stalls\": [", writer->out);
	array_each(stall, stalls) {
		fputs(stall == stalls->items ? "\n  " : ",\n  ", writer->out);
		write_thread(writer, stall->thread);
		write_stretch(writer, stall->start_us, stall->length_us, stall->ongoing);
		write_text(writer, "function", query_text(writer->query, stall->spot.function));
		write_activity(writer, stall->thread, stall->activity);
		write_causes(writer, stall->activity);
		fputc('}', writer->out);
	}
	fputc(']', writer->out);
}

static void write_gains(const struct json_writer *writer, struct wording *wording)
{
	struct gains gains;

	gains_init(&gains, &writer->breakdown, wording);
	fprintf(writer->out, ",\n\"gain_basis\": {\"faster_percent\": %d",
		query_options(writer->query)->gain_percent);
	write_number(writer, "traced_us", gains.traced_us);
	write_text(writer, "progress", gains.progress);
	write_text(writer, "refusal", gains.refusal);
	fputs("},\n\"gains\": [", writer->out);
	array_each(gain, &gains.list) {
		fputs(gain == gains.list.items ? "\n  {\"function\": " : ",\n  {\"function\": ", writer->out);
		quote_json(writer->out, query_text(writer->query, gain->function));
		write_text(writer, "wait", query_text(writer->query, gain->wait));
		write_number(writer, "low_percent", gain->low_percent);
		write_number(writer, "high_percent", gain->high_percent);
		write_number(writer, "path_percent", gain->path_percent);
		write_number(writer, "work_percent", gain->work_percent);
		fputc('}', writer->out);
	}
	fputc(']', writer->out);
	gains_deinit(&gains);
}

static void write_notes(const struct json_writer *writer)
{
	const struct summary *summary = &writer->profile->summary;

	fputs(",\n\"notes\": [", writer->out);
	array_each(note, &summary->notes) {
		fputs(note == summary->notes.items ? "\n  " : ",\n  ", writer->out);
		quote_json(writer->out, profile_string(writer->profile, *note));
	}
	fputc(']', writer->out);
}

static void write_labels(const struct json_writer *writer)
{
	struct run_labels labels;

	run_labels_of(&labels, writer->profile, 0);
	fputs(", \"labels\": {", writer->out);
	for (size_t i = 0; i < labels.count; i++) {
		fprintf(writer->out, "%s\"%s\": ", i ? ", " : "", labels.items[i].key);
		quote_json(writer->out, labels.items[i].value);
	}
	fputc('}', writer->out);
}

static bool write_json(FILE *out, const struct format_input *input, struct error *error UNUSED)
{
	struct json_writer writer = { out, input->query, query_profile(input->query) };
	struct findings findings;

	breakdown_init(&writer.breakdown, input->query);
	findings_init(&findings, &writer.breakdown);
	fprintf(out, "{\"version\": %d", JSON_VERSION);
	write_labels(&writer);
	write_text(&writer, "title", profile_string(writer.profile, writer.profile->summary.title));
	write_text(&writer, "verdict", findings.verdict);
	write_text(&writer, "advice", findings.advice);
	fputs(",\n\"summary\": ", out);
	write_summary(out, &writer.profile->summary);
	write_findings(&writer, &findings);
	write_waits(&writer);
	write_stalls(&writer, &findings.stalls);
	if (query_options(input->query)->gain_percent)
		write_gains(&writer, &findings.wording);
	write_notes(&writer);
	fputs("}\n", out);
	findings_deinit(&findings);
	breakdown_deinit(&writer.breakdown);
	return true;
}

static bool write_stats(FILE *out, const struct format_input *input, struct error *error UNUSED)
{
	write_summary(out, &query_profile(input->query)->summary);
	fputc('\n', out);
	return true;
}

const struct format format_json = { .name = "json",
				    .for_people = true,
				    .endings = { ".json" },
				    .shows_waits = true,
				    .shows_gains = true,
				    .shows_labels = true,
				    .write = write_json };

const struct format format_stats = { .name = "stats", .write = write_stats };
