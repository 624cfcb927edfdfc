/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/kallsyms.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/proc.h"
#include "symbols/sorted.h"

/* kallsyms gives no sizes.  An address further than this past a symbol is taken for unlisted code. */
enum { MAX_FUNCTION_BYTES = 128 << 10 };

struct kernel_symbol {
	uint64_t address;
	const char *name; /* NULL for data, which only ends the function before it */
};

struct kallsyms {
	char *text;
	ARRAY(struct kernel_symbol) sorted;
};

struct kallsyms *kallsyms_parse(char *text)
{
	struct kallsyms *symbols = xcalloc(1, sizeof(*symbols));

	symbols->text = text;
	for (char *line; (line = strsep(&text, "\n"));) {
		uint64_t address = strtoull(line, &line, 16);

		if (!address || strnlen(line, 4) < 4)
			continue;

		char *name = line + 3;

		name[strcspn(name, " \t")] = '\0';
		/* Of an address's several names the last wins, as markers like _stext come first. */
		if (strchr("tTwW", line[1]))
			array_push(&symbols->sorted, (struct kernel_symbol){ address, name });
		else if (!symbols->sorted.count || array_last(&symbols->sorted)->address != address)
			array_push(&symbols->sorted, (struct kernel_symbol){ address, NULL });
	}
	sorted_sort(&symbols->sorted);
	return symbols;
}

struct kallsyms *kallsyms_load(void)
{
	return kallsyms_parse(proc_read_all(getpid(), 0, "../kallsyms"));
}

void kallsyms_destroy(struct kallsyms *symbols)
{
	if (!symbols)
		return;
	array_deinit(&symbols->sorted);
	free(symbols->text);
	free(symbols);
}

const char *kallsyms_find(const struct kallsyms *symbols, uint64_t address)
{
	size_t count = sorted_count_up_to(&symbols->sorted, address);

	if (!count || address - symbols->sorted.items[count - 1].address > MAX_FUNCTION_BYTES)
		return NULL;
	return symbols->sorted.items[count - 1].name;
}
