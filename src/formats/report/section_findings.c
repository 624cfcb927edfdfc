/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The findings, with which the report and the dump open. */
#include "formats/report/sections.h"

void section_findings(struct printer *printer)
{
	const struct findings *findings = &printer->findings;

	if (findings->verdict)
		printer_wrap(printer, "", PRINTER_ANY_LINES, findings->verdict);
	for (size_t i = 0; i < findings->list.count; i++) {
		const struct finding *finding = &findings->list.items[i];

		printer_wrap(printer, printer_format(printer, "%zu) ", i + 1), PRINTER_ANY_LINES,
			     finding->text);
		if (!i && findings->advice)
			printer_wrap(printer, "   ", PRINTER_ANY_LINES, findings->advice);
	}
	if (!findings->list.count && findings->advice)
		printer_wrap(printer, "", PRINTER_ANY_LINES, findings->advice);
}
