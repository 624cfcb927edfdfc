/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Parsing valid command lines.  tests/cli/usage.sh has the invalid ones. */
#include "cli/options.h"

#include "base/clock.h"
#include "cli/values.h"
#include "lib/fake_profile.h"

static struct options options;

static void parse(const char *const *words)
{
	static char *argv[32];
	struct error error;
	int argc = 0;

	do
		argv[argc] = (char *)words[argc];
	while (words[argc++]);
	options_deinit(&options);
	if (!options_parse(&options, argc - 1, argv, &error))
		fail_msg("%s", error.message);
}

#define PARSE(...) parse((const char *const[]){ "wprof", __VA_ARGS__, NULL })

static void times(UNUSED void **state)
{
	static const struct {
		const char *text;
		int64_t us;
	} good[] = {
		{ "10", 10000000 },   { "2.5", 2500000 },    { ".1", 100000 },	  { "0.29", 290000 },
		{ "500ms", 500000 },  { "10s", 10000000 },   { "5m", 300000000 }, { "5min", 300000000 },
		{ "1h", 3600000000 }, { "1m30s", 90000000 }, { "250us", 250 },	  { "1d", 86400000000 },
		{ "0", 0 },
	};
	static const char *const bad[] = {
		"",
		"s",
		".",
		"-1",
		"+1",
		" 1",
		"1 s",
		"1e3",
		"0x10",
		"inf",
		"nan",
		"1,5",
		"1.2.3",
		"1m30",
		"1x",
		"1sec",
		"99999999999999999999",
	};
	int64_t ns;

	for (size_t i = 0; i < COUNT_OF(good); i++) {
		assert_true(values_parse_time(good[i].text, &ns));
		assert_int_equal(ns, good[i].us * NS_PER_US);
	}
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		if (values_parse_time(bad[i], &ns))
			fail_msg("'%s' was taken for a time", bad[i]);
}

static void pids_in_every_form(UNUSED void **state)
{
	PARSE("-p", "1,2", "3", "4", "-d", "7", "--pid=5 6\n7\n", "-p8");
	assert_int_equal(options.pids.count, 8);
	for (int i = 0; i < 8; i++)
		assert_int_equal(options.pids.items[i], i + 1);
	assert_int_equal(options.collect.duration_ns, 7 * NS_PER_S);
	assert_null(options.command);
}

static void a_command_keeps_its_options(UNUSED void **state)
{
	PARSE("-F", "499", "ls", "-v", "--", "-r");
	assert_int_equal(options.collect.rate_hz, 499);
	assert_false(options.verbose);
	assert_string_equal(options.command[0], "ls");
	assert_string_equal(options.command[3], "-r");

	PARSE("--", "123", "--help");
	assert_string_equal(options.command[0], "123");
	assert_false(options.help);

	PARSE("--thread", "--", "ls");
	assert_string_equal(options.query.threads.items[0], "--");
	assert_string_equal(options.command[0], "ls");
}

static void defaults(UNUSED void **state)
{
	PARSE("--folded");
	assert_int_equal(options.collect.rate_hz, 99);
	assert_int_equal(options.collect.duration_ns, 0);
	assert_int_equal(options.collect.capture, CAPTURE_AUTO);
	assert_string_equal(options.output.format->name, "folded");
	assert_int_equal(options.unit, UNIT_US);
}

static void names_and_lists(UNUSED void **state)
{
	PARSE("--capture=stop-all", "--unwinder=libunwind", "--group=tree", "--unit=samples", "--diff=a",
	      "--diff-scale=total", "--blame", "-oa", "-o", "-", "--focus=x", "--focus=y");
	assert_string_equal(options_capture_name(options.collect.capture), "stop-all");
	assert_int_equal(options.collect.unwinder, UNWIND_LIBUNWIND);
	assert_int_equal(options.query.group, GROUP_TREE);
	assert_int_equal(options.unit, UNIT_SAMPLES);
	assert_int_equal(options.output.view.diff_scale, DIFF_SCALE_TOTAL);
	assert_true(options.query.waits);
	assert_int_equal(options.output.paths.count, 2);
	assert_string_equal(options.query.focus.items[1], "y");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times),
		cmocka_unit_test(pids_in_every_form),
		cmocka_unit_test(a_command_keeps_its_options),
		cmocka_unit_test(defaults),
		cmocka_unit_test(names_and_lists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
