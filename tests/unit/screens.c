/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Holds the live view against tests/unit/screens.txt, where each screen follows a line
 * "== PLAY WIDTHxHEIGHT KEY...".  A screen that differs is shown, and screens.new gets all
 * of them as they are now.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lib/stage.h"

struct screen {
	const char *script;
	char *wanted, *seen;
};

static void play_command(struct stage *stage)
{
	static const char output[] = "\033[1mStarting\033[0m\r\n10%\r100%\r\n\033]0;title\a"
				     "a line that is too long for a screen of forty columns\r\nName? ";

	stage_play_service(stage);
	ui_add_command(stage->ui);
	ui_add_output(stage->ui, output, sizeof(output) - 1);
}

static void play_exit(struct stage *stage)
{
	play_command(stage);
	ui_mark_ended(stage->ui, "exited with status 1");
}

static void play_plain(struct stage *stage)
{
	stage_play_service(stage);
	stage->canvas.unicode = stage->canvas.colour = false;
}

static void play_deadlock(struct stage *stage)
{
	stage_play_service(stage);
	stage_play_deadlock(stage);
}

static void play(struct stage *stage, const char *name)
{
	static const struct {
		const char *name;
		void (*play)(struct stage *stage);
	} plays[] = {
		{ "service", stage_play_service },
		{ "plain", play_plain },
		{ "deadlock", play_deadlock },
		{ "command", play_command },
		{ "exit", play_exit },
		{ "goroutines", stage_play_goroutines },
	};

	for (size_t i = 0; i < COUNT_OF(plays); i++)
		if (!strcmp(name, plays[i].name))
			plays[i].play(stage);
}

static void test_screen(void **state)
{
	struct screen *screen = *state;
	AUTO_FREE char *script = xstrdup(screen->script);
	char *rest = script;
	struct stage stage;

	stage_init(&stage);
	play(&stage, strsep(&rest, " "));
	stage.width = (int)strtol(rest, &rest, 10);
	stage.height = (int)strtol(rest + 1, &rest, 10);
	stage_press(&stage, rest);
	screen->seen = stage_screen(&stage);
	stage_deinit(&stage);
	if (strcmp(screen->seen, screen->wanted) != 0)
		fail_msg("the screen is now:\n%s", screen->seen);
}

static void write_screens(const struct screen *screens, size_t count)
{
	FILE *out = fopen("screens.new", "we");

	for (size_t i = 0; out && i < count; i++)
		fprintf(out, "== %s\n%s", screens[i].script, screens[i].seen);
	if (out)
		fclose(out);
}

int main(void)
{
	AUTO_FREE char *path = xasprintf("%s/tests/unit/screens.txt", getenv("WPROF_SOURCE") ?: ".");
	AUTO_FREE char *text = NULL;
	FILE *in = fopen(path, "re");
	ARRAY(struct screen) screens = { 0 };
	ARRAY(struct CMUnitTest) tests = { 0 };
	size_t size = 0;

	if (!in || getdelim(&text, &size, '\0', in) < 0 || fclose(in))
		return 99;
	for (char *at = text, *end; *at; at = end) {
		end = strstr(at, "\n== ");
		end = end ? end + 1 : strchr(at, '\0');

		const char *script = strsep(&at, "\n") + strlen("== ");

		array_push(&screens, (struct screen){ script, strndup(at, (size_t)(end - at)), NULL });
	}
	array_each(screen, &screens)
		array_push(&tests, (struct CMUnitTest){ screen->script, test_screen, NULL, NULL, screen });

	int failures = _cmocka_run_group_tests("screens", tests.items, tests.count, NULL, NULL);

	if (failures)
		write_screens(screens.items, screens.count);
	array_each(screen, &screens) {
		free(screen->wanted);
		free(screen->seen);
	}
	array_deinit(&tests);
	array_deinit(&screens);
	return failures;
}
