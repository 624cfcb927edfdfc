/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/save_dialog.h"

#include <time.h>
#include <unistd.h>

void save_dialog_open(struct save_dialog *dialog)
{
	time_t now = time(NULL);
	struct tm local;

	*dialog = (struct save_dialog){ .active = true };
	strftime(dialog->default_name, sizeof(dialog->default_name), "wprof-%m%d-%H%M%S.wprof",
		 localtime_r(&now, &local));
}

/* Expands "~/", since the name has not passed through a shell. */
static char *path_of(const struct save_dialog *dialog)
{
	const char *name = dialog->name.text[0] ? dialog->name.text : dialog->default_name,
		   *home = getenv("HOME");

	return home && text_starts_with(name, "~/") ? xasprintf("%s%s", home, name + 1) : xstrdup(name);
}

char *save_dialog_press(struct save_dialog *dialog, int key)
{
	if (dialog->confirming) {
		dialog->confirming = false;
		dialog->active = key != 'y' && key != 'Y';
		return dialog->active ? NULL : path_of(dialog);
	}

	enum prompt_result result = prompt_press(&dialog->name, key);
	AUTO_FREE char *path = result == PROMPT_ACCEPTED ? path_of(dialog) : NULL;

	dialog->confirming = path && access(path, F_OK) == 0;
	dialog->active = path ? dialog->confirming : result != PROMPT_CANCELLED;
	return path && !dialog->confirming ? xstrdup(path) : NULL;
}

void save_dialog_draw(const struct save_dialog *dialog, struct line line)
{
	AUTO_FREE char *question =
		dialog->name.text[0] ? xstrdup("Save as") : xasprintf("Save as [%s]", dialog->default_name);

	if (dialog->confirming)
		line_put(&line, STYLE_ALERT, "That file exists.  Replace it? (y/n)");
	else
		prompt_draw(&dialog->name, line, question, "or .html .svg .txt .folded .pb.gz");
}
