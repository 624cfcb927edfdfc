/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/report/printer.h"

#include <ctype.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
	DEFAULT_WIDTH = 110,
	MIN_WIDTH = 80,
	MAX_WIDTH = 160,
	MIN_TEXT_WIDTH = 20, /* columns left for the text, however wide its prefix is */
};

void printer_init(struct printer *printer, FILE *out, struct query *query)
{
	struct winsize size;
	bool terminal = !ioctl(fileno(out), TIOCGWINSZ, &size) && size.ws_col;

	*printer = (struct printer){ .out = out, .query = query, .profile = query_profile(query) };
	printer->width = terminal ? (size_t)CLAMP(size.ws_col, MIN_WIDTH, MAX_WIDTH) : DEFAULT_WIDTH;
	breakdown_init(&printer->breakdown, query);
	findings_init(&printer->findings, &printer->breakdown);
	printer->wording = &printer->findings.wording;
}

void printer_deinit(struct printer *printer)
{
	findings_deinit(&printer->findings);
	breakdown_deinit(&printer->breakdown);
}

/* Where to break a text that is too wide: before a caller, or else at a space, but not within "12 ms". */
static size_t find_break(const char *text, size_t room)
{
	size_t fit = text_fit(text, room), space = 0;

	for (size_t at = fit; at > fit / 4; at--) {
		if (!strncmp(text + at, CALLED_BY, strlen(CALLED_BY)))
			return at;
		if (!space && text[at] == ' ' &&
		    (!isdigit((unsigned char)text[at - 1]) || isdigit((unsigned char)text[at + 1])))
			space = at;
	}
	return space ? space : fit;
}

void printer_wrap(struct printer *printer, const char *prefix, size_t most_lines, const char *text)
{
	size_t indent = text_width(prefix);
	size_t room = MAX(printer->width, indent + MIN_TEXT_WIDTH) - indent;

	fputs(prefix, printer->out);
	for (; most_lines > 1 && text[text_fit(text, room)]; most_lines--) {
		size_t length = find_break(text, room);

		fprintf(printer->out, "%.*s\n%*s", (int)(length - (length && text[length - 1] == ' ')), text,
			(int)indent, "");
		text += length + strspn(text + length, " ");
	}
	fprintf(printer->out, "%s\n", wording_shorten(printer->wording, text, room, TEXT_CUT_END));
}

void printer_share_row(struct printer *printer, int64_t us, int64_t whole_us, size_t most_lines,
		       const char *text)
{
	const char *figures = printer_format(printer, "  %6s %8s  ", text_percent(us, whole_us).text,
					     text_duration(us).text);

	printer_wrap(printer, figures, most_lines, text);
}

void printer_heading(struct printer *printer, const char *title, const char *legend)
{
	fputc('\n', printer->out);
	printer_wrapf(printer, printer_format(printer, "%s  ", title), PRINTER_ANY_LINES, "(%s)", legend);
}

const char *printer_cell(struct printer *printer, const char *text, size_t width)
{
	text = wording_shorten(printer->wording, text, width, TEXT_CUT_MIDDLE);
	return printer_format(printer, "%s%*s", text, (int)(width - text_width(text)), "");
}
