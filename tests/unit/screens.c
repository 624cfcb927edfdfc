/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Compares the live view with tests/unit/screens.txt, where each screen follows a line "== SCENARIO
 * WIDTHxHEIGHT KEY...".  If any differs, it is printed, and all the actual screens are written to
 * screens.new.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lib/view_fixture.h"

struct screen {
	const char *script;
	char *wanted, *seen;
};

static void run_command(void)
{
	static const char output[] = "\033[1mStarting\033[0m\r\n10%\r100%\r\n\033]0;title\a"
				     "a line that is too long for a screen of forty columns\r\nName? ";

	fixture_run_service();
	ui_add_command(fixture.ui);
	ui_add_output(fixture.ui, output, sizeof(output) - 1);
}

static void run_exit(void)
{
	run_command();
	ui_mark_ended(fixture.ui, "exited with status 1");
}

static void run_plain(void)
{
	fixture_run_service();
	fixture.canvas.unicode = fixture.canvas.colour = false;
}

static void run_deadlock(void)
{
	fixture_run_service();
	fixture_run_deadlock();
}

static void run_goroutines(void)
{
	fixture_run_tasks("goroutine");
}

static void run(const char *name)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "service", fixture_run_service }, { "plain", run_plain }, { "deadlock", run_deadlock },
		{ "command", run_command },	    { "exit", run_exit },   { "goroutines", run_goroutines },
	};

	for (size_t i = 0; i < COUNT_OF(scenarios); i++)
		if (!strcmp(name, scenarios[i].name))
			scenarios[i].run();
}

static void test_screen(void **state)
{
	struct screen *screen = *state;
	AUTO_FREE char *script = xstrdup(screen->script);
	char *rest = script;

	fixture_init(&(struct query_options){ 0 });
	run(strsep(&rest, " "));
	fixture.width = (int)strtol(rest, &rest, 10);
	fixture.height = (int)strtol(rest + 1, &rest, 10);
	fixture_press(rest);
	screen->seen = fixture_screen();
	fixture_deinit();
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
