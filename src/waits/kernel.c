/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/kernel.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/proc.h"
#include "symbols/sorted.h"

/* kallsyms gives no sizes.  Further than this from a symbol lies code that it does not list. */
enum { MAX_FUNCTION_BYTES = 128 << 10 };

struct kernel_symbol {
	uint64_t address;
	const char *name; /* NULL for data, which only ends the function before it */
};

struct kernel_symbols {
	char *text;
	ARRAY(struct kernel_symbol) sorted;
};

void kernel_read_stack(pid_t pid, pid_t tid, char text[KERNEL_STACK_TEXT_SIZE])
{
	if (proc_read(pid, tid, "stack", text, KERNEL_STACK_TEXT_SIZE) <= 0)
		proc_read(pid, tid, "wchan", text, KERNEL_STACK_TEXT_SIZE);
}

size_t kernel_parse_stack(char *text, const char *functions[KERNEL_MAX_FRAMES])
{
	size_t count = 0;

	/* "[<0>] pipe_read+0x2f/0x4a0 [module]", or a bare name; without a name, a number. */
	for (char *line; count < KERNEL_MAX_FRAMES && (line = strsep(&text, "\n"));) {
		if (line[0] == '[') {
			line += strcspn(line, " ");
			line += strspn(line, " ");
		}
		line[strcspn(line, "+ ")] = '\0';
		if (line[0] && line[0] != '0')
			functions[count++] = line;
	}
	return count;
}

/* Of several names for one address, the last in the file wins: markers such as _stext come first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return ((uintptr_t)a->name > (uintptr_t)b->name) - ((uintptr_t)a->name < (uintptr_t)b->name);
}

struct kernel_symbols *kernel_symbols_parse(char *text)
{
	struct kernel_symbols *symbols = xcalloc(1, sizeof(*symbols));

	symbols->text = text;
	for (char *line; (line = strsep(&text, "\n"));) {
		uint64_t address = strtoull(line, &line, 16);

		if (!address || strnlen(line, 4) < 4)
			continue;

		char *name = line + 3;

		name[strcspn(name, " \t")] = '\0';
		array_push(&symbols->sorted,
			   (struct kernel_symbol){ address, strchr("tTwW", line[1]) ? name : NULL });
	}
	array_sort(&symbols->sorted, compare_symbols);
	return symbols;
}

struct kernel_symbols *kernel_symbols_load(void)
{
	return kernel_symbols_parse(proc_read_all(getpid(), 0, "../kallsyms"));
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	array_deinit(&symbols->sorted);
	free(symbols->text);
	free(symbols);
}

const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address)
{
	size_t count = sorted_count_up_to(&symbols->sorted, address);

	if (!count || address - symbols->sorted.items[count - 1].address > MAX_FUNCTION_BYTES)
		return NULL;
	return symbols->sorted.items[count - 1].name;
}
