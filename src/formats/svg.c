/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A flame graph: a static picture for any viewer, with a script that makes it interactive in a browser. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "formats/caption.h"
#include "formats/quote.h"
#include "formats/web_data.h"

/* The static picture follows the rules of web/tiles.js.  In a browser, web/picture.js redraws it. */
enum { WIDTH_PX = 1200, MARGIN_PX = 20, TOP_PX = 112, LEGEND_PX = 78, STATUS_PX = 102 };
enum { ROW_PX = 21, STRIP_PX = 3, STRIP_NARROWEST_PX = 8, INSET_PX = 5, BASELINE_PX = 13 };
enum { TITLE_COLUMNS = 64, DETAILS_COLUMNS = 180 };
static const double column_px = 6.65, narrowest_px = 1;

/* Classes of web/colours.css. */
static const char *const category_colours[CATEGORY_COUNT] = { "running", "cpu-wait", "io", "lock", "sleep" };
static const char *const change_colours[] = { "shrank4", "shrank3", "shrank2", "shrank1", "same",
					      "grew1",	 "grew2",   "grew3",   "grew4" };

struct tile_times {
	int64_t us, category_us[CATEGORY_COUNT], base_us;
};

struct tile {
	const struct flat_tree_node *node;
	struct tile_times times;
	size_t parent; /* among the tiles */
	double x, next_child_x, width;
	unsigned y;
};

struct picture {
	FILE *out;
	const struct flat_tree *tree;
	ARRAY(struct tile) tiles;
	struct tile_times whole;
	unsigned height;
};

/* %f would take its decimal point from the locale. */
static struct text_figure decimal(double value)
{
	struct text_figure figure;
	long hundredths = lround(100 * value);

	snprintf(figure.text, sizeof(figure.text), "%ld.%02ld", hundredths / 100, hundredths % 100);
	return figure;
}

/* Adds up the rows from `first` on whose node is before `end_node`. */
static struct tile_times add_rows(const struct flat_tree *tree, size_t first, uint32_t end_node)
{
	struct tile_times times = { 0 };

	for (size_t i = first; i < tree->rows.count && tree->rows.items[i].node < end_node; i++) {
		const struct flat_tree_row *row = &tree->rows.items[i];

		if (row->in_base) {
			times.base_us += row->us;
		} else {
			times.us += row->us;
			times.category_us[row->category] += row->us;
		}
	}
	return times;
}

/* Puts the tile beside its siblings.  Its parent is the latest tile or one of that tile's ancestors. */
static void add_tile(struct picture *picture, struct tile tile)
{
	struct tile *tiles = picture->tiles.items;

	tile.x = MARGIN_PX;
	tile.y = TOP_PX + tile.node->depth * ROW_PX;
	if (picture->tiles.count) {
		for (tile.parent = picture->tiles.count - 1; tiles[tile.parent].y >= tile.y;)
			tile.parent = tiles[tile.parent].parent;
		tile.x = tiles[tile.parent].next_child_x;
		tiles[tile.parent].next_child_x += tile.width;
	}
	tile.next_child_x = tile.x;
	tile.width -= tile.width > 3 ? 1 : 0.3;
	array_push(&picture->tiles, tile);
	picture->height = MAX(picture->height, tile.y + 2 * ROW_PX);
}

static void lay_out(struct picture *picture)
{
	const struct flat_tree *tree = picture->tree;
	size_t row = 0;

	picture->height = TOP_PX + 2 * ROW_PX;
	picture->whole = add_rows(tree, 0, UINT32_MAX);
	for (uint32_t id = 0; tree->rows.count && id < tree->nodes.count; id++) {
		const struct flat_tree_node *node = &tree->nodes.items[id];
		double width =
			(WIDTH_PX - 2 * MARGIN_PX) * (double)node->us / (double)tree->nodes.items[0].us;

		if (width < narrowest_px) {
			id += node->size - 1;
			continue;
		}
		while (tree->rows.items[row].node < id)
			row++;
		add_tile(picture,
			 (struct tile){ node, add_rows(tree, row, id + node->size), .width = width });
	}
}

static const char *change_colour(const struct tile_times *times)
{
	static const double steps[] = { 0.05, 0.2, 0.5, 1 };
	double share = (double)(times->us - times->base_us) / (double)MAX(times->us, times->base_us);
	size_t strength = 0;

	while (strength < COUNT_OF(steps) && fabs(share) >= steps[strength])
		strength++;
	return change_colours[share > 0 ? COUNT_OF(steps) + strength : COUNT_OF(steps) - strength];
}

static bool is_heading(const struct picture *picture, const struct tile *tile)
{
	return !picture->tree->base &&
	       (tile->node->step.kind == PATH_GROUP || tile->node->step.kind == PATH_BLOCKER);
}

static const char *label_of(const struct picture *picture, const struct tile *tile)
{
	return tile->node->depth ? query_text(picture->tree->query, tile->node->step.label) : "all";
}

/* The time, or in a comparison its change. */
static struct text_figure figure_of(const struct picture *picture, const struct tile_times *times)
{
	struct text_figure figure;

	snprintf(figure.text, sizeof(figure.text), "%s%s",
		 picture->tree->base && times->us > times->base_us ? "+" : "",
		 text_duration(times->us - times->base_us).text);
	return figure;
}

static void write_times(const struct picture *picture, const struct tile_times *times)
{
	if (picture->tree->base) {
		fprintf(picture->out, "%s \u2192 %s, %s", text_duration(times->base_us).text,
			text_duration(times->us).text, figure_of(picture, times).text);
		return;
	}
	fprintf(picture->out, "%s, ", text_duration(times->us).text);
	quote_markup(picture->out, text_percent(times->us, picture->whole.us).text);
	fprintf(picture->out, " of %s", text_duration(picture->whole.us).text);
}

/* Leaves the element open for more attributes. */
static void begin_rect(FILE *out, double x, unsigned y, double width, unsigned height, const char *colour)
{
	fprintf(out, "<rect x=\"%s\" y=\"%u\" width=\"%s\" height=\"%u\" class=\"%s\"", decimal(x).text, y,
		decimal(width).text, height, colour);
}

static void write_strip(FILE *out, const struct tile *tile)
{
	double x = tile->x;

	for (enum category category = 0; category < CATEGORY_COUNT; category++) {
		double width =
			tile->width * (double)tile->times.category_us[category] / (double)tile->times.us;

		if (width >= 0.5) {
			begin_rect(out, x, tile->y + ROW_PX - 1 - STRIP_PX, width, STRIP_PX,
				   category_colours[category]);
			fputs("/>", out);
		}
		x += width;
	}
}

static void write_shapes(const struct picture *picture, const struct tile *tile)
{
	enum category category = category_main(tile->times.category_us);
	bool compares = picture->tree->base, heading = is_heading(picture, tile);
	const char *colour = heading ? "heading" : category_colours[category];
	bool shaded = !compares && tile->node->step.kind == PATH_FRAME;

	begin_rect(picture->out, tile->x, tile->y, tile->width, ROW_PX - 1,
		   compares ? change_colour(&tile->times) : colour);
	fprintf(picture->out, " rx=\"2\" fill-opacity=\"%s\"/>",
		decimal(shaded ? 0.8 + 0.03 * (tile->node->step.label % 4) : 1).text);
	if (!compares && tile->width >= STRIP_NARROWEST_PX &&
	    (heading || tile->times.category_us[category] < tile->times.us))
		write_strip(picture->out, tile);
}

/* Drops a name's outer namespaces or folders until it fits, or has no more. */
static const char *unqualify(const char *label, size_t columns)
{
	size_t width = text_width(label), start = 0;
	int depth = 0;

	for (size_t i = 0; label[i] && label[i + 1] && start + columns < width; i++) {
		depth += !!strchr("<([", label[i]) - !!strchr(">)]", label[i]);
		if (!depth && (label[i] == '/' || (i && label[i] == ':' && label[i - 1] == ':')))
			start = i + 1;
	}
	return label + start;
}

static char *shorten(const char *label, size_t columns)
{
	if (text_width(label) <= columns)
		return xstrdup(label);

	/* [wait:read] and the like are cut to "read", since the colour shows that it is a wait. */
	const char *inner = text_glob("[*:?*]", label) ? strchr(label, ':') + 1 : NULL;
	AUTO_FREE char *name =
		inner ? xasprintf("%.*s", (int)strlen(inner) - 1, inner) : xstrdup(unqualify(label, columns));

	if (text_width(name) <= columns)
		return xstrdup(name);
	return xasprintf("%.*s\u2026", (int)text_fit(name, columns - 1), name);
}

static void write_texts(const struct picture *picture, const struct tile *tile)
{
	const char *label = label_of(picture, tile), *ink = is_heading(picture, tile) ? "heading-ink" : "ink";
	size_t columns = (size_t)(MAX(tile->width - 2 * INSET_PX, 0) / column_px);
	struct text_figure figure = figure_of(picture, &tile->times);
	bool repeats =
		tile->node->step.kind == PATH_FRAME &&
		!strcmp(figure.text, figure_of(picture, &picture->tiles.items[tile->parent].times).text);

	if (columns < 3 && text_width(label) > columns)
		return;

	AUTO_FREE char *text = shorten(label, columns);

	fprintf(picture->out, "<text x=\"%s\" y=\"%u\" class=\"%s\">", decimal(tile->x + INSET_PX).text,
		tile->y + BASELINE_PX, ink);
	quote_markup(picture->out, text);
	fputs("</text>", picture->out);
	if (!repeats && text_width(label) + strlen(figure.text) + 3 <= columns)
		fprintf(picture->out, "<text x=\"%s\" y=\"%u\" class=\"%s figure\">%s</text>",
			decimal(tile->x + tile->width - INSET_PX).text, tile->y + BASELINE_PX, ink,
			figure.text);
}

static void write_tile(const struct picture *picture, const struct tile *tile)
{
	fputs("<g><title>", picture->out);
	quote_markup(picture->out, label_of(picture, tile));
	fputs(" (", picture->out);
	write_times(picture, &tile->times);
	fputs(")</title>", picture->out);
	write_shapes(picture, tile);
	write_texts(picture, tile);
	fputs("</g>\n", picture->out);
}

/* The font's metrics are unknown here, so each key gets room for a wide font. */
static void write_category_legend(const struct picture *picture)
{
	const struct tile_times *whole = &picture->whole;
	FILE *out = picture->out;
	double x = MARGIN_PX;

	for (enum category category = 0; category < CATEGORY_COUNT; category++) {
		fprintf(out, "<g class=\"key\" id=\"key-%s\">", category_colours[category]);
		begin_rect(out, x, LEGEND_PX - 10, 11, 11, category_colours[category]);
		fprintf(out,
			" rx=\"3\"/><text x=\"%s\" y=\"%d\">%s<tspan dx=\"7\" class=\"strong\">%s</tspan>",
			decimal(x + 17).text, LEGEND_PX, category_name(category),
			text_duration(whole->category_us[category]).text);
		fputs("<tspan dx=\"7\" class=\"muted\">", out);
		quote_markup(out, text_percent(whole->category_us[category], whole->us).text);
		fputs("</tspan></text></g>\n", out);
		x += 140 + 6.2 * (double)strlen(category_name(category));
	}
}

static void write_change_legend(const struct picture *picture)
{
	enum { STEP_PX = 20, WORD_PX = 38 };
	FILE *out = picture->out;
	unsigned x = MARGIN_PX + WORD_PX;

	fprintf(out, "<text x=\"%d\" y=\"%d\">gone</text>", MARGIN_PX, LEGEND_PX);
	for (size_t i = 0; i < COUNT_OF(change_colours); i++, x += STEP_PX) {
		begin_rect(out, x, LEGEND_PX - 10, STEP_PX, 11, change_colours[i]);
		fputs("/>", out);
	}
	fprintf(out, "\n<text x=\"%u\" y=\"%d\">new<tspan dx=\"28\" class=\"strong\">", x + 8, LEGEND_PX);
	write_times(picture, &picture->whole);
	fputs("</tspan><tspan dx=\"28\" class=\"muted\">Blue shrank and red grew. "
	      "Widths are the two runs together.</tspan></text>\n",
	      out);
}

static void write_line(FILE *out, const char *attributes, unsigned y, const char *text, size_t columns)
{
	AUTO_FREE char *shown = text_shorten(text, columns, TEXT_CUT_END);

	fprintf(out, "<text %s x=\"%d\" y=\"%u\">", attributes, MARGIN_PX, y);
	quote_markup(out, shown);
	fputs("</text>\n", out);
}

static void write_heading(const struct picture *picture, const struct format_input *input)
{
	AUTO_FREE char *details = caption_details(input);
	FILE *out = picture->out;

	fputs("<rect id=\"paper\" width=\"100%\" height=\"100%\"/>\n", out);
	write_line(out, "id=\"title\"", 32, caption_title(input->query), TITLE_COLUMNS);
	write_line(out, "class=\"muted\"", 52, details, DETAILS_COLUMNS);
	if (input->base)
		write_change_legend(picture);
	else
		write_category_legend(picture);
	write_line(out, "id=\"status\" class=\"muted\"", STATUS_PX,
		   input->base ? "Click a frame to zoom." : "Click a frame to zoom, or a state to hide it.",
		   DETAILS_COLUMNS);
	fprintf(out,
		"<g id=\"right\"><text id=\"matched\" y=\"%d\"/>"
		"<text id=\"reset\" y=\"%d\">Zoom out</text></g>\n",
		STATUS_PX, LEGEND_PX);
	if (!picture->tiles.count)
		write_line(out, "class=\"strong\"", TOP_PX + BASELINE_PX, "No time to show.",
			   DETAILS_COLUMNS);
}

static bool write_svg(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	CLEANUP(flat_tree_deinit) struct flat_tree tree;
	struct picture picture = { .out = out, .tree = &tree };

	flat_tree_init(&tree, input);
	lay_out(&picture);
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" "
		"width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
		"<style><![CDATA[\n%s]]></style>\n",
		WIDTH_PX, picture.height, WIDTH_PX, picture.height, web_picture_style);
	write_heading(&picture, input);
	fputs("<g id=\"frames\">\n", out);
	array_each(tile, &picture.tiles)
		write_tile(&picture, tile);
	fputs("</g>\n", out);
	web_data_write(out, &tree, NULL);
	fprintf(out, "<script><![CDATA[\n'use strict';\n%s]]></script>\n</svg>\n", web_picture_script);
	array_deinit(&picture.tiles);
	return true;
}

const struct format format_svg = {
	.name = "svg",
	.for_people = true,
	.endings = { ".svg" },
	.compares = true,
	.write = write_svg,
};
