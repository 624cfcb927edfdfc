/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/header.h"

#include "ui/describe.h"

enum { MIN_TITLE_WIDTH = 16 };

/* At the right, if that leaves `kept` columns. */
static void put_right(struct pen *pen, uint32_t style, const char *text, int kept)
{
	int width = (int)text_width(text) + 2;

	if (*text && pen_room(pen) >= width + kept) {
		struct pen right = pen_take_right(pen, width);

		pen_take(&right, 2);
		pen_put(&right, style, text);
	}
}

static void format_run(char *text, size_t size, const struct summary *summary, bool brief)
{
	int64_t seconds = summary->duration_us / US_PER_S;
	double rate_hz = summary_rate_hz(summary);
	char asked[32] = "";
	int length = snprintf(text, size, "%lld:%02d:%02d", (long long)(seconds / 3600),
			      (int)(seconds / 60 % 60), (int)(seconds % 60));

	if (seconds && rate_hz < 0.9 * (double)summary->rate_hz)
		snprintf(asked, sizeof(asked), " of %lld", (long long)summary->rate_hz);
	if (!brief)
		snprintf(text + length, size - (size_t)length, "  %.0f%s Hz  wprof CPU %.1f%%", rate_hz,
			 asked, 100 * (double)summary->self_cpu_us / (double)MAX(summary->duration_us, 1));
}

void header_draw_run(const struct scene *scene, struct pen pen, const char *state)
{
	const struct summary *summary = &scene->figures.summary;
	int kept = MIN_TITLE_WIDTH + (*state ? (int)text_width(state) + 3 : 0);
	char run[160];

	pen_put(&pen, STYLE_ACCENT | STYLE_BOLD, pen_room(&pen) >= 50 ? "wprof " : "");
	format_run(run, sizeof(run), summary, false);
	format_run(run, sizeof(run), summary, pen_room(&pen) < (int)text_width(run) + 2 + kept);
	put_right(&pen, STYLE_PLAIN, summary->duration_us ? run : "", kept - MIN_TITLE_WIDTH / 2);

	struct pen title = pen;

	title.end -= MIN(kept - MIN_TITLE_WIDTH, pen_room(&pen));
	pen_fit(&title, STYLE_BOLD, profile_string(scene->profile, summary->title), TEXT_CUT_MIDDLE);
	pen_take(&pen, title.x - pen.x + 1);
	if (*state)
		pen_printf(&pen, STYLE_REVERSE | STYLE_BOLD, " %s ", state);
}

static void put_flaw(struct pen *pen, int64_t count, const char *what)
{
	char text[64];

	snprintf(text, sizeof(text), "%s %s", text_count(count).text, what);
	put_right(pen, STYLE_CATEGORY + CATEGORY_CPU_WAIT, count ? text : "", MIN_TITLE_WIDTH);
}

static void draw_flaws(const struct scene *scene, struct pen *pen)
{
	const struct summary *summary = &scene->figures.summary;
	int64_t warnings = (int64_t)scene->profile->summary.notes.count;

	if ((summary->samples_lost || summary->samples_truncated) && pen_room(pen) >= 100)
		put_flaw(pen, summary->samples, "samples in all");
	put_flaw(pen, summary->samples_truncated, "truncated");
	put_flaw(pen, summary->samples_lost, "lost");
	put_flaw(pen, warnings, warnings == 1 ? "warning (?)" : "warnings (?)");
}

void header_draw_threads(struct scene *scene, struct pen pen)
{
	int64_t by_category[CATEGORY_COUNT] = { 0 }, alive = 0, gone = 0, goroutines = 0;
	const char *separator = ": ";

	for (size_t i = 0; i < scene->figures.lanes.count; i++) {
		const struct lane *lane = &scene->figures.lanes.items[i];

		if (profile_thread(scene->profile, lane->thread)->flags & THREAD_GOROUTINES) {
			goroutines += lane->end_us > scene->figures.end_us - US_PER_S ?
					      strip_count(&lane->strip) :
					      0;
		} else if (lane->now) {
			by_category[query_category(scene->query, lane->now)]++;
			alive++;
		} else {
			gone += lane->end_us || scene->lane_times.items[i].us;
		}
	}
	draw_flaws(scene, &pen);
	if (goroutines)
		pen_printf(&pen, STYLE_PLAIN, "%s  ", text_counted(goroutines, "goroutine").text);
	if (alive || (gone && !goroutines))
		pen_put(&pen, STYLE_PLAIN, text_counted(alive ?: gone, "thread").text);
	for (enum category category = 0; category < CATEGORY_COUNT; category++) {
		if (!by_category[category])
			continue;
		pen_put(&pen, STYLE_PLAIN, separator);
		pen_printf(&pen, STYLE_CATEGORY + category, "%s %s", text_count(by_category[category]).text,
			   describe_category(category));
		separator = ", ";
	}
	if (alive && gone)
		pen_printf(&pen, STYLE_FAINT, "; %s ended", text_count(gone).text);
}

/* The legend leaves out what rounds to nothing, and keeps its width so that the bar stands still. */
void header_draw_bar(const struct scene *scene, struct pen pen)
{
	struct pen legend = pen_take_right(&pen, pen_room(&pen) >= 76 ? 62 : pen_room(&pen) >= 40 ? 28 : 0);
	bool brief = pen_room(&legend) < 62;
	int64_t us = 0;

	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		us += scene->category_us[category];
	pen = pen_take(&pen, 60);
	legend.x = pen.end;
	describe_bar(pen, scene->category_us, us);
	for (enum category category = 0; category < (brief ? 1 : CATEGORY_COUNT) && us; category++) {
		double percent = 100 * (double)scene->category_us[category] / (double)us;

		if (percent >= 0.5 || category == CATEGORY_RUNNING)
			pen_printf(&legend, STYLE_CATEGORY + category, " %s %.0f%% %s", strip_glyph(category),
				   percent, describe_category(category));
		if (brief)
			pen_printf(&legend, STYLE_PLAIN, " %.0f%% waiting", 100 - percent);
	}
}

void header_draw_deadlock(const struct scene *scene, struct pen pen)
{
	const char *separator = "DEADLOCK: ";

	pen_restyle(pen, STYLE_ALERT);
	array_each(member, &scene->figures.deadlocks) {
		pen_printf(&pen, STYLE_ALERT | STYLE_BOLD, "%s%s", separator,
			   describe_thread(scene, member->thread));
		pen_printf(
			&pen, STYLE_ALERT, " wants %s",
			profile_string(scene->profile,
				       profile_activity(scene->profile, member->activity)->resource.label));
		separator = ", ";
	}
}

static void draw_whole(const struct scene *scene, struct pen *pen)
{
	static const char *const kinds[STATES_COUNT] = { "", " running", " waiting" };
	const struct settings *settings = &scene->settings;

	pen_printf(pen, STYLE_FAINT, "100%% is %s", text_duration(scene->us).text);
	pen_put(pen, STYLE_ACCENT | STYLE_BOLD, kinds[settings->states]);
	if (settings->narrowed)
		pen_printf(pen, STYLE_ACCENT | STYLE_BOLD, " of thread %s (Esc)",
			   describe_thread(scene, scene->figures.lanes.items[settings->lane].thread));
	else if (scene->goroutines)
		pen_put(pen, STYLE_FAINT, " of goroutines");
	else
		pen_printf(pen, STYLE_FAINT, " of %s",
			   text_counted((int64_t)scene->shown_lanes, "thread").text);
}

void header_draw_scope(const struct scene *scene, struct pen pen)
{
	const struct settings *settings = &scene->settings;

	draw_whole(scene, &pen);
	if (settings->recent)
		pen_printf(&pen, STYLE_ACCENT | STYLE_BOLD, ", last %d s", HISTORY_RECENT_S);
	else if (scene->figures.since_us)
		pen_printf(&pen, STYLE_ACCENT | STYLE_BOLD, ", since %s",
			   text_duration(scene->figures.since_us).text);
	else
		pen_put(&pen, STYLE_FAINT, ", whole run");
	if (settings->filter.text[0])
		pen_printf(&pen, STYLE_ACCENT | STYLE_BOLD, ", filter \"%s\"", settings->filter.text);
	if (settings->plumbing)
		pen_put(&pen, STYLE_ACCENT | STYLE_BOLD, ", all frames");
	if (scene->hidden_lanes && !settings->narrowed)
		pen_printf(&pen, STYLE_FAINT, "; %s parked hidden (i)",
			   text_count((int64_t)scene->hidden_lanes).text);
}
