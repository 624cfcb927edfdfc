/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The table of --gain. */
#include "analysis/gain/gain.h"
#include "formats/report/sections.h"

/* A hot cost is worth nothing if its gain is at most the first, and it has the second as its share of the
 * work. */
enum { WORTHLESS_PERCENT = 2, HOT_PERCENT = 5 };

static void print_gain(struct printer *printer, const struct gain *gain)
{
	const char *range = printer_format(printer, "%d to %d%%%c", gain->low_percent, gain->high_percent,
					   gain->high_percent > GAIN_CEILING_PERCENT ? '*' : ' ');
	bool worthless = gain->high_percent <= WORTHLESS_PERCENT && gain->work_percent >= HOT_PERCENT;

	printer_wrapf(printer,
		      printer_format(printer, "  %12s %7d%% %7d%%  ", range, gain->path_percent,
				     gain->work_percent),
		      2, "%s%s%s%s", wording_function(printer->wording, gain->function),
		      gain->wait ? " " : "", query_text(printer->query, gain->wait),
		      worthless ? ": hot, but worth next to nothing" : "");
}

static void print_table(struct printer *printer, const struct gains *gains)
{
	bool has_ceiling = false;

	fprintf(printer->out, "  %11s  %8s %8s\n", "gain", "of path", "of work");
	array_each(gain, &gains->list) {
		print_gain(printer, gain);
		has_ceiling |= gain->high_percent > GAIN_CEILING_PERCENT;
	}
	printer_wrapf(
		printer, "  ", PRINTER_ANY_LINES,
		"An estimate for this load alone, from %s of traced wakes.  \"of path\" is the share of the "
		"critical path.%s",
		text_duration(gains->traced_us).text,
		has_ceiling ?
			"  * A ceiling: some wait that never happened in this run may set a lower one." :
			"");
}

void section_gains(struct printer *printer)
{
	const struct query_options *options = query_options(printer->query);
	struct gains gains;

	if (!options->gain_percent)
		return;
	gains_init(&gains, &printer->breakdown, printer->wording);
	printer_heading(printer, "GAIN",
			printer_format(printer, "in throughput, if one function or wait took %d%% less time",
				       options->gain_percent));
	if (gains.progress)
		printer_wrapf(printer, "  ", PRINTER_ANY_LINES, "This is about the speed of %s%s.",
			      gains.progress,
			      options->progress.count ? "" : ", which ran most; --progress chooses others");
	if (gains.refusal)
		printer_wrapf(printer, "  ", PRINTER_ANY_LINES, "No estimate.  %s", gains.refusal);
	else
		print_table(printer, &gains);
	gains_deinit(&gains);
}
