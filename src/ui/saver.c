/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/saver.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

void saver_begin(struct saver *saver)
{
	time_t now = time(NULL);
	struct tm local;

	*saver = (struct saver){ .active = true };
	strftime(saver->suggestion, sizeof(saver->suggestion), "wprof-%m%d-%H%M%S.wprof",
		 localtime_r(&now, &local));
}

/* No shell has seen the name. */
static char *path_of(const struct saver *saver)
{
	const char *name = saver->name.text[0] ? saver->name.text : saver->suggestion, *home = getenv("HOME");

	return home && !strncmp(name, "~/", 2) ? xasprintf("%s%s", home, name + 1) : xstrdup(name);
}

static bool save(struct saver *saver, const struct ui_host *host, struct error *outcome)
{
	AUTO_FREE char *path = path_of(saver);

	saver->confirming = !saver->confirming && access(path, F_OK) == 0;
	saver->active = saver->confirming;
	if (saver->confirming)
		return true;
	if (!host->save(host->context, path, outcome))
		return false;
	snprintf(outcome->message, sizeof(outcome->message), "Saved %s", path);
	return true;
}

bool saver_press(struct saver *saver, int key, const struct ui_host *host, struct error *outcome)
{
	if (saver->confirming) {
		if (key == 'y' || key == 'Y')
			return save(saver, host, outcome);
		saver->confirming = false;
		return true;
	}

	enum prompt_result result = prompt_press(&saver->name, key);

	saver->active = result != PROMPT_CANCELLED;
	return result != PROMPT_ACCEPTED || save(saver, host, outcome);
}

void saver_draw(const struct saver *saver, struct pen pen)
{
	AUTO_FREE char *question =
		saver->name.text[0] ? xstrdup("Save as") : xasprintf("Save as [%s]", saver->suggestion);

	if (saver->confirming)
		pen_put(&pen, STYLE_ALERT, "That file exists.  Replace it? (y/n)");
	else
		prompt_draw(&saver->name, pen, question, "or .html .svg .txt .folded .pb.gz");
}
