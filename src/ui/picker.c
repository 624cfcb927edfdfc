/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/picker.h"

#include <string.h>

#include "ui/list.h"
#include "ui/prompt.h"

enum { USER_WIDTH = 9, NAME_WIDTH = 16, HEIGHT_FOR_TITLE = 4 };
enum picker_match { PICKER_MATCH_NONE, PICKER_MATCH_COMMAND, PICKER_MATCH_PART, PICKER_MATCH_EXACT };

struct picker {
	ARRAY(struct picker_process) processes;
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
	array_deinit(&picker->processes);
	list_deinit(&picker->list);
	free(picker);
}

/* The kernel cuts a process's name to 15 bytes, so its command's first word counts as its name too. */
static enum picker_match match_process(const struct picker_process *process, const char *filter)
{
	const char *in_command = strcasestr(process->command, filter);
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", process->pid);
	if (!strcmp(pid, filter) || !strcasecmp(process->name, filter))
		return PICKER_MATCH_EXACT;
	if (text_starts_with(pid, filter) || strcasestr(process->name, filter) ||
	    (in_command && in_command < strchrnul(process->command, ' ')))
		return PICKER_MATCH_PART;
	return in_command ? PICKER_MATCH_COMMAND : PICKER_MATCH_NONE;
}

static void arrange(struct picker *picker)
{
	list_clear(&picker->list, NULL);
	array_each(process, &picker->processes) {
		enum picker_match match = match_process(process, picker->filter.text);
		struct list_entry entry = { (uint64_t)process->pid, process,
					    .keys = { match, process->cpu_percent,
						      (int64_t)process->start } };

		if (match)
			array_push(&picker->list.rows, entry);
	}
	list_sort_entries(&picker->list.rows);
	list_restore_cursor(&picker->list);

	/* Pin the selection to its pid, so that Enter picks what the user saw even if rows move. */
	list_select(&picker->list, picker->list.cursor);
}

void picker_fill(struct picker *picker, const struct picker_process *processes, size_t count)
{
	array_resize(&picker->processes, count);
	for (size_t i = 0; i < count; i++)
		picker->processes.items[i] = processes[i];
	arrange(picker);
}

/* Gives a key to the filter prompt.  False if the prompt does not use it. */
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
		*pid = (pid_t)picker->list.chosen_id;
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

static void draw_row(const struct picker_process *process, struct line line)
{
	struct line user, name;

	line_printf(&line, STYLE_PLAIN, "%7d ", process->pid);
	user = line_take(&line, USER_WIDTH);
	line_fit(&user, STYLE_PLAIN, process->user, TEXT_CUT_END);
	line_printf(&line, process->cpu_percent >= 1 ? STYLE_RUNNING : STYLE_FAINT, " %5d%% ",
		    process->cpu_percent);
	line_printf(&line, STYLE_PLAIN, "%7u ", process->threads);
	name = line_take(&line, NAME_WIDTH);
	line_put(&name, STYLE_BOLD, process->name);
	line_fit(&line, STYLE_PLAIN, process->command, TEXT_CUT_END);
}

static void draw_title(const struct picker *picker, struct line line)
{
	size_t count = picker->processes.count;

	line_put(&line, STYLE_EMPHASIS, "wprof ");
	line_put(&line, STYLE_BOLD, "Pick a process  ");
	if (picker->filter.text[0])
		line_printf(&line, STYLE_FAINT, "%zu of %zu match \"%s\"", picker->list.rows.count, count,
			    picker->filter.text);
	else
		line_printf(&line, STYLE_FAINT, "%zu that you may profile", count);
}

void picker_draw(struct picker *picker, struct canvas *canvas)
{
	static const struct key_hints hints = { .actions = { ACTION_OPEN, ACTION_FILTER },
						.open_label = "Profile" };
	static const struct key_hints always = { .actions = { ACTION_QUIT } };
	struct area area = { canvas, 0, canvas->height }, bottom = area_take_bottom(&area, area.height > 1);

	draw_title(picker, area_take_line_if(&area, area.height >= HEIGHT_FOR_TITLE));
	area_take_heading(&area, "    PID USER         CPU THREADS NAME            COMMAND");
	for (struct list_row row = list_draw(&picker->list, area); list_next_row(&row);)
		draw_row(row.item, row.line);
	if (!picker->processes.count) {
		struct line line = area_take_line(&area);

		line_put(&line, STYLE_PLAIN,
			 "None: `wprof -p PID` says why not, and `wprof -- COMMAND` launches one.");
	}
	picker->footer = (struct footer){ 0 };
	if (picker->typing)
		prompt_draw(&picker->filter, area_take_line(&bottom), "Name or pid",
			    "Enter keeps it, Esc clears it");
	else
		keys_draw_footer(&picker->footer, area_take_line(&bottom), &hints, &always);
}
