/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/web_findings.h"

#include <inttypes.h>

#include "formats/quote.h"

static void write_paragraph(FILE *out, const char *class, const char *text)
{
	if (!text)
		return;
	fprintf(out, "<p class=\"%s\">", class);
	quote_markup(out, text);
	fputs("</p>\n", out);
}

static void write_card(FILE *out, const struct findings *findings)
{
	struct text_figure start = wording_date(findings->wording.profile, 0);

	if (!findings->list.count && !findings->verdict)
		return;
	fprintf(out, "<section class=\"card%s\" id=\"findings\"><header><h2>Findings</h2>\n",
		findings->deadlocked || findings->hung ? " grave" : "");
	/* This gives the time zone of the clock times. */
	fprintf(out, "<span class=\"muted\">of the whole profile%s", *start.text ? ", from " : "");
	quote_markup(out, start.text);
	fputs("</span>\n", out);
	if (findings->list.count)
		fputs("<span class=\"hint\">Click one to see its stacks and its time</span>\n", out);
	fputs("</header>\n<ol>\n", out);
	array_each(finding, &findings->list) {
		fputs("<li><button>", out);
		quote_markup(out, finding->text);
		fputs("</button></li>\n", out);
	}
	fputs("</ol>\n", out);
	write_paragraph(out, "verdict", findings->verdict);
	write_paragraph(out, "muted", findings->advice);
	fputs("</section>\n", out);
}

static void write_range(FILE *out, int64_t start_us, int64_t length_us)
{
	fprintf(out, ",\"range\":{\"fromUs\":%" PRId64 ",\"toUs\":%" PRId64 "}", start_us,
		start_us + length_us);
}

static void write_finding(FILE *out, const struct flat_tree *tree, const struct finding *finding)
{
	const char *separator = "";

	fputs("{\"stacks\":[", out);
	array_each(member, &finding->rows.rows) {
		const struct flat_tree_row *row =
			flat_tree_find_row(tree, (*member)->thread, (*member)->activity);

		if (row) {
			fprintf(out, "%s%td", separator, row - tree->rows.items);
			separator = ",";
		}
	}
	fputc(']', out);
	if (finding->length_us)
		write_range(out, finding->start_us, finding->length_us);
	fputc('}', out);
}

static void write_text(FILE *out, const char *name, const char *text)
{
	fprintf(out, ",\"%s\":", name);
	quote_json(out, text);
}

static void write_stalls(FILE *out, const struct flat_tree *tree, const struct findings *findings)
{
	const char *separator = "";

	array_each(stall, &findings->stalls) {
		const struct flat_tree_row *row = flat_tree_find_row(tree, stall->thread, stall->activity);

		if (!row)
			continue;
		fprintf(out, "%s{\"stack\":%td,\"turn\":%s,\"ongoing\":%s", separator, row - tree->rows.items,
			stall->turn ? "true" : "false", stall->ongoing ? "true" : "false");
		write_range(out, stall->start_us, stall->length_us);
		write_text(out, "clock", wording_clock(query_profile(tree->query), stall->start_us).text);
		write_text(out, "name", query_text(tree->query, stall->spot.function));
		write_text(out, "caller", query_text(tree->query, stall->spot.callers[0]));
		fputc('}', out);
		separator = ",\n";
	}
}

void web_findings_write(FILE *out, const struct flat_tree *tree, const struct findings *findings)
{
	write_card(out, findings);
	fputs("<script id=\"analysis\" type=\"application/json\">{\"findings\":[", out);
	array_each(finding, &findings->list) {
		fputs(finding == findings->list.items ? "" : ",\n", out);
		write_finding(out, tree, finding);
	}
	fputs("],\n\"stalls\":[", out);
	write_stalls(out, tree, findings);
	fputs("]}</script>\n", out);
}
