/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/picker.h"

#include <string.h>

#include "ui/list.h"
#include "ui/prompt.h"

enum match { MATCH_NONE, MATCH_COMMAND, MATCH_PART, MATCH_EXACT };

struct entry {
	struct picker_process process;
	enum match match;
};

struct picker {
	ARRAY(struct entry) entries; /* those that match come first, and are the list's rows */
	struct list list;
	struct prompt filter;
	bool typing;
	struct footer footer;
};

struct picker *picker_create(void)
{
	return xcalloc(1, sizeof(struct picker));
}

void picker_destroy(struct picker *picker)
{
	array_deinit(&picker->entries);
	list_deinit(&picker->list);
	free(picker);
}

/* The kernel cuts a name short, so the command's first word counts as its name too. */
static enum match match_process(const struct picker_process *process, const char *filter)
{
	const char *in_command = strcasestr(process->command, filter);
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", process->pid);
	if (!strcmp(pid, filter) || !strcasecmp(process->name, filter))
		return MATCH_EXACT;
	if (!strncmp(pid, filter, strlen(filter)) || strcasestr(process->name, filter) ||
	    (in_command && in_command < strchrnul(process->command, ' ')))
		return MATCH_PART;
	return in_command ? MATCH_COMMAND : MATCH_NONE;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->match != b->match)
		return a->match > b->match ? -1 : 1;
	if (a->process.cpu_percent != b->process.cpu_percent)
		return a->process.cpu_percent > b->process.cpu_percent ? -1 : 1;
	if (a->process.start != b->process.start)
		return a->process.start > b->process.start ? -1 : 1;
	return a->process.pid - b->process.pid;
}

static void arrange(struct picker *picker)
{
	array_each(entry, &picker->entries)
		entry->match = match_process(&entry->process, picker->filter.text);
	array_sort(&picker->entries, compare_entries);
	list_clear(&picker->list);
	array_each(entry, &picker->entries)
		if (entry->match)
			list_add(&picker->list, (uint64_t)entry->process.pid);
	list_settle(&picker->list);

	/* Enter must pick the process that the user saw selected, whatever has moved since. */
	list_select(&picker->list, picker->list.cursor);
}

void picker_fill(struct picker *picker, const struct picker_process *processes, size_t count)
{
	array_resize(&picker->entries, count);
	for (size_t i = 0; i < count; i++)
		picker->entries.items[i].process = processes[i];
	arrange(picker);
}

/* False if the key is not the filter's. */
static bool edit_filter(struct picker *picker, int key)
{
	enum prompt_result result = prompt_press(&picker->filter, key);

	picker->typing = result == PROMPT_IGNORED || result == PROMPT_EDITED;
	if (result == PROMPT_EDITED || result == PROMPT_CANCELLED) {
		list_rewind(&picker->list);
		arrange(picker);
	}
	return result != PROMPT_IGNORED;
}

bool picker_press(struct picker *picker, struct input input, pid_t *pid)
{
	*pid = 0;
	if (picker->typing && edit_filter(picker, input.key))
		return true;
	switch (list_press(&picker->list, keys_resolve_click(&picker->footer, input))) {
	case ACTION_OPEN:
		*pid = (pid_t)picker->list.choice;
		return false;
	case ACTION_FILTER:
		picker->typing = true;
		return true;
	case ACTION_BACK:
		return picker->filter.text[0] ? edit_filter(picker, INPUT_ESCAPE) : input.key != INPUT_ESCAPE;
	case ACTION_QUIT:
		return false;
	default:
		return true;
	}
}

static void draw_row(const struct picker_process *process, struct pen pen)
{
	struct pen user, name;

	pen_printf(&pen, STYLE_PLAIN, "%7d ", process->pid);
	user = pen_take(&pen, 9);
	pen_fit(&user, STYLE_PLAIN, process->user, TEXT_CUT_END);
	pen_printf(&pen, process->cpu_percent >= 1 ? STYLE_CATEGORY + CATEGORY_RUNNING : STYLE_FAINT,
		   " %5d%% ", process->cpu_percent);
	pen_printf(&pen, STYLE_PLAIN, "%7u ", process->threads);
	name = pen_take(&pen, 16);
	pen_put(&name, STYLE_BOLD, process->name);
	pen_fit(&pen, STYLE_PLAIN, process->command, TEXT_CUT_END);
}

static void draw_title(const struct picker *picker, struct pen pen)
{
	size_t count = picker->entries.count;

	pen_put(&pen, STYLE_ACCENT | STYLE_BOLD, "wprof ");
	pen_put(&pen, STYLE_BOLD, "Pick a process  ");
	if (picker->filter.text[0])
		pen_printf(&pen, STYLE_FAINT, "%zu of %zu match \"%s\"", picker->list.rows.count, count,
			   picker->filter.text);
	else
		pen_printf(&pen, STYLE_FAINT, "%zu that you may profile", count);
}

void picker_draw(struct picker *picker, struct canvas *canvas)
{
	static const struct hint hints[] = { { ACTION_OPEN, "Profile" }, { ACTION_FILTER, NULL }, { 0 } };
	static const struct hint always[] = { { ACTION_QUIT, NULL }, { 0 } };
	struct area area = { canvas, 0, canvas->height }, bottom = area_take_bottom(&area, area.height > 1);
	struct area top = area_take_top(&area, area.height > 3 ? 2 : 0);

	draw_title(picker, area_take_line(&top));

	struct pen heading = area_take_line(&top);

	pen_restyle(heading, STYLE_HEADING);
	pen_put(&heading, STYLE_HEADING, "    PID USER         CPU THREADS NAME            COMMAND");
	list_place(&picker->list, area);
	for (struct list_line line; list_next(&picker->list, &line);)
		draw_row(&picker->entries.items[line.row].process, line.pen);
	if (!picker->entries.count) {
		struct pen pen = area_take_line(&area);

		pen_put(&pen, STYLE_PLAIN,
			"None: `wprof -p PID` says why not, and `wprof -- COMMAND` launches one.");
	}
	picker->footer = (struct footer){ 0 };
	if (picker->typing)
		prompt_draw(&picker->filter, area_take_line(&bottom), "Name or pid",
			    "Enter keeps it, Esc drops it");
	else
		keys_draw_footer(&picker->footer, area_take_line(&bottom), hints, always);
}
