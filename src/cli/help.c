/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/help.h"

#include <string.h>

#include "cli/option_table.h"

enum { HELP_INDENT = 24, HELP_WIDTH = 79 };

/* Prints words from `column` on, in lines that start at HELP_INDENT.  Returns the column reached. */
static int print_words(FILE *out, const char *text, int column)
{
	while (*text) {
		int length = (int)strcspn(text, " ");

		if (column + 1 + length > HELP_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", MAX(HELP_INDENT - column, 1), "", length, text);
		text += length + (text[length] == ' ');
	}
	return column;
}

static void print_entry(FILE *out, const struct option_spec *entry)
{
	char list[OPTION_LIST_SIZE];

	if (entry->heading)
		fprintf(out, "\n%s:\n", entry->heading);
	int column = *entry->letters ? fprintf(out, "  -%c, ", *entry->letters) : fprintf(out, "      ");

	if (entry->kind == PERCENT)
		column += fprintf(out, "--%s[=%s] ", entry->name, entry->value);
	else
		column += fprintf(out, "--%s %s", entry->name, entry->value ? entry->value : "");
	column = print_words(out, entry->help, column);
	print_words(out, option_table_values(entry, list), column);
	fputc('\n', out);
}

void help_print_usage(FILE *out)
{
	fputs("Usage: wprof [OPTION...] -p PID[,PID...]      attach to running processes\n"
	      "       wprof [OPTION...] -- COMMAND [ARG...]  launch a command\n"
	      "       wprof [OPTION...] -i FILE              open a saved profile\n"
	      "       wprof [OPTION...]                      pick a process on the terminal\n",
	      out);
}

void help_print(FILE *out)
{
	help_print_usage(out);
	fputs("\nShows where each thread's wall-clock time goes, running or waiting: in a live\n"
	      "view on a terminal, else in a text report.\n"
	      "\n"
	      "  wprof -p 1234                           see why it is slow\n"
	      "  wprof -p 1234 --dump                    see why it hangs\n"
	      "  wprof -p 1234 -d 30 -o profile.html     make a flame graph and a timeline\n"
	      "  wprof --group tree -- make -j8          find the slow step of a build\n",
	      out);
	for (size_t i = 0; i < option_count; i++)
		print_entry(out, &option_table[i]);
	fputs("\nA TIME is 10 or 2.5 in seconds, or 500ms, 5m, 1h.  In a GLOB only * and ? are\n"
	      "special.  -p, -i, -o, --debug-dir, --label and each GLOB or WHAT option can be\n"
	      "repeated.\n"
	      "\nThe manual is wprof(1).  wprof(7) says how it samples, and what that can change.\n",
	      out);
}
