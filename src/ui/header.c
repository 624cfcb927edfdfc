/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/header.h"

#include "ui/describe.h"

enum { GAP = 2, MIN_TITLE_WIDTH = 16, MAX_BAR_WIDTH = 60, LEGEND_WIDTH = 62, BRIEF_LEGEND_WIDTH = 28 };

/* The columns, or the lines, that a screen needs for each optional part. */
enum { WIDTH_FOR_BRIEF_LEGEND = 40, WIDTH_FOR_NAME = 50, WIDTH_FOR_LEGEND = 76, WIDTH_FOR_SAMPLES = 100 };
enum { HEIGHT_FOR_RUN = 3, HEIGHT_FOR_THREADS = 14, HEIGHT_FOR_BAR = 16 };

/* The findings get at most this share of the screen's lines. */
enum { FINDINGS_ONE_LINE_IN = 5 };

/* A large profile is analysed less often than it is refreshed. */
enum { FINDINGS_FRESH_S = 5 };

/* Writes at the right end of the line, unless that would leave fewer than `kept` columns. */
static void put_right(struct line *line, uint32_t style, const char *text, int kept)
{
	if (*text && line_room(line) >= (int)text_width(text) + GAP + kept)
		line_put_right(line, style, text, GAP);
}

/* The elapsed time and, unless `brief`, the rate and the cost.  A rate 10% short reads "80 of 100 Hz". */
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

static void draw_run(const struct model *model, struct line line, const char *status)
{
	const struct summary *summary = &model->data.summary;
	int kept = MIN_TITLE_WIDTH + (*status ? (int)text_width(status) + 3 : 0);
	char run[160];

	line_put(&line, STYLE_EMPHASIS, line_room(&line) >= WIDTH_FOR_NAME ? "wprof " : "");
	format_run(run, sizeof(run), summary, false);
	format_run(run, sizeof(run), summary, line_room(&line) < (int)text_width(run) + GAP + kept);
	put_right(&line, STYLE_PLAIN, summary->duration_us ? run : "", kept - MIN_TITLE_WIDTH / 2);

	struct line title = line;

	title.end -= MIN(kept - MIN_TITLE_WIDTH, line_room(&line));
	line_fit(&title, STYLE_BOLD, profile_string(model->profile, summary->title), TEXT_CUT_MIDDLE);
	line_take(&line, title.x - line.x + 1);
	if (*status)
		line_printf(&line, STYLE_REVERSE | STYLE_BOLD, " %s ", status);
}

static void put_problem(struct line *line, int64_t count, const char *what)
{
	char text[64];

	snprintf(text, sizeof(text), "%s %s", text_count(count).text, what);
	put_right(line, STYLE_WARNING, count ? text : "", MIN_TITLE_WIDTH);
}

static void draw_problems(const struct model *model, struct line *line)
{
	const struct summary *summary = &model->data.summary;
	int64_t warnings = (int64_t)model->profile->summary.notes.count,
		deadlocks = model->data.ended_deadlocks;

	if ((summary->samples_lost || summary->samples_truncated) && line_room(line) >= WIDTH_FOR_SAMPLES)
		put_problem(line, summary->samples, "samples in all");
	put_problem(line, summary->samples_truncated, "truncated");
	put_problem(line, summary->samples_lost, "lost");
	put_problem(line, warnings, warnings == 1 ? "warning (?)" : "warnings (?)");
	put_problem(line, deadlocks, deadlocks == 1 ? "past deadlock" : "past deadlocks");
}

static void draw_threads(struct model *model, struct line line)
{
	int64_t by_category[CATEGORY_COUNT] = { 0 }, alive = 0, exited = 0, tasks = 0;
	const char *separator = ": ", *task_noun = NULL;

	array_each(stats, &model->thread_stats) {
		const struct thread_history *thread = stats->history;
		const struct thread *entry = profile_thread(model->profile, thread->id);

		if (entry->flags & THREAD_TASKS) {
			task_noun = model_task_noun(model, entry, task_noun);
			if (thread->end_us > model->data.end_us - US_PER_S)
				tasks += sparkline_thread_count(&thread->sparkline);
		} else if (thread->now) {
			by_category[query_category(model->query, thread->now)]++;
			alive++;
		} else {
			exited += thread->end_us || stats->us;
		}
	}
	draw_problems(model, &line);
	if (tasks)
		line_printf(&line, STYLE_PLAIN, "%s  ", text_counted(tasks, task_noun).text);
	if (alive || (exited && !tasks))
		line_put(&line, STYLE_PLAIN, text_counted(alive ?: exited, "thread").text);
	for (enum category category = 0; category < CATEGORY_COUNT; category++) {
		if (!by_category[category])
			continue;
		line_put(&line, STYLE_PLAIN, separator);
		line_printf(&line, STYLE_CATEGORY + category, "%s %s", text_count(by_category[category]).text,
			    category_name(category));
		separator = ", ";
	}
	if (alive && exited)
		line_printf(&line, STYLE_FAINT, "; %s ended", text_count(exited).text);
}

/* The legend omits categories that round to 0%, but its width is fixed, so that the bar's is too. */
static void draw_bar(const struct model *model, struct line line)
{
	bool brief = line_room(&line) < WIDTH_FOR_LEGEND;
	int brief_width = line_room(&line) >= WIDTH_FOR_BRIEF_LEGEND ? BRIEF_LEGEND_WIDTH : 0;
	struct line legend = line_take_right(&line, brief ? brief_width : LEGEND_WIDTH);
	int64_t us = 0;

	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		us += model->category_us[category];
	line = line_take(&line, MAX_BAR_WIDTH);
	legend.x = line.end;
	describe_bar(line, model->category_us, us);
	for (enum category category = 0; category < (brief ? 1 : CATEGORY_COUNT) && us; category++) {
		double percent = 100 * (double)model->category_us[category] / (double)us;

		if (percent >= 0.5 || category == CATEGORY_RUNNING)
			line_printf(&legend, STYLE_CATEGORY + category, " %s %.0f%% %s",
				    canvas_category_glyph(category), percent, category_name(category));
		if (brief)
			line_printf(&legend, STYLE_PLAIN, " %.0f%% waiting", 100 - percent);
	}
}

static int count_finding_lines(const struct model *model, int width)
{
	int lines = 0;

	for (struct conclusion_line part = { 0 }; describe_next_conclusion_line(model, &part, width);)
		lines++;
	return lines;
}

/* The last line ends with their age, unless they are fresh, and with the key that shows what does not fit. */
static void draw_findings(struct header_layout *header, const struct model *model, struct area *screen)
{
	int lines = count_finding_lines(model, screen->canvas->width);
	int limit = screen->canvas->height / FINDINGS_ONE_LINE_IN;
	int64_t age_s = (model->data.end_us - model->conclusions.end_us) / US_PER_S;
	char age[32] = "";

	if (lines && age_s >= FINDINGS_FRESH_S)
		snprintf(age, sizeof(age), "as of %lld s ago", (long long)age_s);
	header->most_lines = MIN(MAX(header->most_lines, MAX(lines + (*age != '\0'), 1)), limit);
	header->findings = area_take_top(screen, header->without_findings ? 0 : header->most_lines);

	struct area area = header->findings;

	for (struct conclusion_line part = { 0 }; area.height; lines--) {
		struct line line = area_take_line(&area);

		if (!area.height) {
			put_right(&line, STYLE_FAINT, age, MIN_TITLE_WIDTH);
			put_right(&line, STYLE_EMPHASIS,
				  lines > 1 || (lines == 1 && *age) ? "… f for more" : "", MIN_TITLE_WIDTH);
		}
		if (lines > 0 && describe_next_conclusion_line(model, &part, line_room(&line)))
			describe_conclusion_line(model, line, part);
	}
}

void header_draw(struct header_layout *header, struct model *model, struct area *area, const char *status)
{
	int height = area->canvas->height;

	draw_run(model, area_take_line_if(area, height >= HEIGHT_FOR_RUN), status);
	draw_findings(header, model, area);
	draw_threads(model, area_take_line_if(area, height >= HEIGHT_FOR_THREADS));
	draw_bar(model, area_take_line_if(area, height >= HEIGHT_FOR_BAR));
}

static void draw_total(const struct model *model, struct line *line)
{
	static const char *const kinds[STATE_FILTER_COUNT] = { "", " running", " waiting" };
	const struct model_settings *settings = &model->settings;

	line_printf(line, STYLE_FAINT, "100%% is %s", text_duration(model->us).text);
	line_put(line, STYLE_EMPHASIS, kinds[settings->states]);
	if (settings->one_thread)
		line_printf(line, STYLE_EMPHASIS, " of thread %s (Esc)",
			    describe_thread(model, model->data.threads.items[settings->thread_index].id));
	else if (model->task_noun)
		line_printf(line, STYLE_FAINT, " of %ss", model->task_noun);
	else
		line_printf(line, STYLE_FAINT, " of %s",
			    text_counted((int64_t)model->shown_threads, "thread").text);
}

void header_draw_scope(const struct model *model, struct line line)
{
	const struct model_settings *settings = &model->settings;

	draw_total(model, &line);
	if (settings->recent)
		line_printf(&line, STYLE_EMPHASIS, ", last %d s", HISTORY_RECENT_S);
	else if (model->data.since_us)
		line_printf(&line, STYLE_EMPHASIS, ", since %s", text_duration(model->data.since_us).text);
	else
		line_put(&line, STYLE_FAINT, ", whole run");
	if (settings->filter.text[0])
		line_printf(&line, STYLE_EMPHASIS, ", filter \"%s\"", settings->filter.text);
	if (settings->all_frames)
		line_put(&line, STYLE_EMPHASIS, ", all frames");
	if (model->hidden_threads && !settings->one_thread)
		line_printf(&line, STYLE_FAINT, "; %s idle hidden (i)",
			    text_count((int64_t)model->hidden_threads).text);
}
