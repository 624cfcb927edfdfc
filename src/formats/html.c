/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One self-contained page: findings, timeline, flame graph, top waits, stalls and the run's summary. */
#include <stdarg.h>

#include "base/text.h"
#include "formats/caption.h"
#include "formats/quote.h"
#include "formats/web_data.h"
#include "formats/web_findings.h"
#include "profile/timeline.h"

static void write_element(FILE *out, const char *start, const char *text, const char *end)
{
	fputs(start, out);
	quote_markup(out, text);
	fputs(end, out);
}

/* The policy forbids the browser to load anything, and the empty icon keeps it from asking for one. */
static void write_head(FILE *out, const struct format_input *input)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n",
	      out);
	write_element(out, "<title>", caption_title(input->query), " - wprof</title>\n");
	fprintf(out, "<style>\n%s</style>\n</head>\n", web_page_style);
}

static bool is_a_finding(const struct findings *findings, uint32_t cycle)
{
	array_each(finding, &findings->list)
		if (finding->kind == FINDING_DEADLOCK && finding->cycle == cycle)
			return true;
	return false;
}

static void write_deadlock(FILE *out, const struct profile *profile, const struct deadlock *deadlock)
{
	fputs("<section class=\"card notice grave\"><h2>Deadlock", out);
	if (deadlock->until_us)
		fprintf(out, ", ended %s into the run", text_duration(deadlock->until_us).text);
	fputs("</h2><ul>\n", out);
	for (size_t i = 0; i < deadlock->count; i++) {
		const struct deadlock_member *member = &deadlock->members[i];
		const struct thread *thread = profile_thread(profile, member->thread);
		const struct thread *owner =
			profile_thread(profile, deadlock->members[(i + 1) % deadlock->count].thread);
		string_id resource = profile_activity(profile, member->activity)->resource.label;
		AUTO_FREE char *text =
			xasprintf("%s (%u) %s for %s (%u), on %s",
				  profile_string(profile, thread->runtime_name ?: thread->name), thread->tid,
				  deadlock->until_us ? "waited" : "waits",
				  profile_string(profile, owner->runtime_name ?: owner->name), owner->tid,
				  resource ? profile_string(profile, resource) : "a lock");

		write_element(out, "<li>", text, "</li>\n");
	}
	fputs("</ul></section>\n", out);
}

/* Lists the deadlocks that the findings leave out. */
static void write_deadlocks(FILE *out, const struct profile *profile, const struct findings *findings)
{
	for (struct deadlock deadlock = { 0 }; profile_next_deadlock(profile, &deadlock);)
		if (!is_a_finding(findings, deadlock.members->cycle))
			write_deadlock(out, profile, &deadlock);
}

/* A comparison has no findings, since they would be about only one of its runs. */
static void write_findings(FILE *out, const struct flat_tree *tree)
{
	if (tree->base) {
		write_deadlocks(out, query_profile(tree->query), &(struct findings){ 0 });
		return;
	}

	CLEANUP(breakdown_deinit) struct breakdown breakdown;
	CLEANUP(findings_deinit) struct findings findings;

	breakdown_init(&breakdown, tree->query);
	findings_init(&findings, &breakdown);
	web_findings_write(out, tree, &findings);
	write_deadlocks(out, breakdown.profile, &findings);
}

/* Several notes fold up under the first, to leave the screen to the graph. */
static void write_notes(FILE *out, const struct profile *profile)
{
	size_t count = profile->summary.notes.count;

	if (!count)
		return;

	const char *first = profile_string(profile, profile->summary.notes.items[0]);

	if (count == 1) {
		write_element(out, "<p class=\"card notice\">", first, "</p>\n");
		return;
	}
	write_element(out, "<details class=\"card notice\"><summary>", first, "");
	fprintf(out, " <span class=\"muted\">and %zu more</span></summary>\n", count - 1);
	for (size_t i = 1; i < count; i++)
		write_element(out, "<p>", profile_string(profile, profile->summary.notes.items[i]), "</p>\n");
	fputs("</details>\n", out);
}

/* Writes one name and value of the summary. */
PRINTF_LIKE(3) static void write_fact(FILE *out, const char *name, const char *format, ...)
{
	char value[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	write_element(out, "<div><dt class=\"muted\">", name, "</dt>");
	write_element(out, "<dd>", value, "</dd></div>\n");
}

static void write_sampling(FILE *out, const struct profile *profile)
{
	const struct summary *summary = &profile->summary;

	write_fact(out, "Duration", "%s", text_duration(summary->duration_us).text);
	write_fact(out, "Rate", "%.0f Hz, of %s asked", summary_rate_hz(summary),
		   text_count(summary->rate_hz).text);
	write_fact(out, "Ticks", "%s, and %s missed", text_count(summary->ticks).text,
		   text_count(summary->ticks_missed).text);
	write_fact(out, "Threads", "%s in %s", text_count(summary->threads).text,
		   text_counted(summary->processes, "process").text);
	write_fact(out, "Samples", "%s", text_count(summary->samples).text);
	write_fact(out, "Samples without a whole stack", "%s lost, %s truncated",
		   text_count(summary->samples_lost).text, text_count(summary->samples_truncated).text);
	if (summary->kernel_cpu_us)
		write_fact(out, "CPU time", "%s sampled, %s by the kernel",
			   text_duration(summary->sampled_cpu_us).text,
			   text_duration(summary->kernel_cpu_us).text);
	if (summary->throttled_us)
		write_fact(out, "Throttled by the cgroup's CPU limit", "%s",
			   text_duration(summary->throttled_us).text);
}

static void write_overhead(FILE *out, const struct profile *profile)
{
	const struct summary *summary = &profile->summary;

	if (summary->capture)
		write_fact(out, "Capture", "%s", profile_string(profile, summary->capture));
	write_fact(out, "Interrupts", "%s, for %s in all", text_count(summary->interrupts).text,
		   text_duration(summary->stopped_us).text);
	write_fact(out, "System calls disturbed", "%s restarted, %s cut short",
		   text_count(summary->calls_restarted).text, text_count(summary->calls_cut_short).text);
	write_fact(out, "wprof's own cost", "%s of CPU, %s MiB", text_duration(summary->self_cpu_us).text,
		   text_count((summary->self_peak_rss_kb + 512) / 1024).text);
}

/* A profile from a folded file has no duration, and gets no summary. */
static void write_summary(FILE *out, const struct profile *profile)
{
	if (profile->summary.duration_us <= 0)
		return;
	fputs("<section class=\"card\" id=\"summary\"><header><h2>The run</h2></header><dl>\n", out);
	write_sampling(out, profile);
	write_overhead(out, profile);
	fputs("</dl></section>\n", out);
}

static bool write_html(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	AUTO_FREE char *details = caption_details(input);
	CLEANUP(flat_tree_deinit) struct flat_tree tree;

	flat_tree_init(&tree, input);
	write_head(out, input);
	write_element(out, "<body>\n<header><h1>", caption_title(input->query), "</h1>\n");
	write_element(out, "<p class=\"muted\">", details, "</p></header>\n");
	write_findings(out, &tree);
	write_notes(out, query_profile(input->query));
	if (input->timeline && !input->base && timeline_resolution_us(input->timeline))
		fprintf(out, "<p class=\"card notice\">The timeline is in order only to within %s.</p>\n",
			text_duration(timeline_resolution_us(input->timeline)).text);
	fputs(web_page_markup, out);
	write_summary(out, query_profile(input->query));
	fputs("<footer class=\"muted\">" PACKAGE_STRING "</footer>\n", out);
	web_data_write(out, &tree, input->timeline);
	fprintf(out, "<script>\n'use strict';\n%s</script>\n</body>\n</html>\n", web_page_script);
	return true;
}

const struct format format_html = {
	.name = "html",
	.for_people = true,
	.endings = { ".html", ".htm" },
	.wants_timeline = true,
	.shows_waits = true,
	.compares = true,
	.write = write_html,
};
