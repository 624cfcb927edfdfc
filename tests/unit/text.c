/* SPDX-License-Identifier: GPL-3.0-or-later */
/* base/text.h.  No locale is set here, so the widths cannot come from one. */
#include <fnmatch.h>
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "lib/unit.h"

static void assert_safe(const char *raw, const char *wanted)
{
	AUTO_FREE char *text = xstrdup(raw);

	text_make_safe(text);
	assert_string_equal(text, wanted);
}

static void assert_shortened(const char *text, size_t width, enum text_cut cut, const char *wanted)
{
	AUTO_FREE char *copy = text_shorten(text, width, cut);

	assert_string_equal(copy, wanted);
}

static void controls_become_question_marks(void **state UNUSED)
{
	assert_safe("a\033[2J\n\t\177b", "a?[2J???b");
	assert_safe("\302\233 \330\234 \342\200\250 \342\201\251", "? ? ? ?");
	assert_safe("na\u00efve \u65e5\u672c \U0001f525", "na\u00efve \u65e5\u672c \U0001f525");
}

static void broken_utf8_is_replaced_bytewise(void **state UNUSED)
{
	assert_safe("cut \346\227", "cut ??");
	assert_safe("\300\257 overlong", "?? overlong");
	assert_safe("\355\240\200 surrogate", "??? surrogate");
	assert_safe("\364\220\200\200 too high", "???? too high");
	assert_safe("\346a\377", "?a?");
}

static void widths_are_in_columns(void **state UNUSED)
{
	assert_int_equal(text_width("e\u0301\u65e5\u672cx"), 6);
	assert_int_equal(text_fit("\u65e5\u672c", 3), 3);
	assert_shortened("0123456789", 10, TEXT_CUT_END, "0123456789");
	assert_shortened("0123456789", 8, TEXT_CUT_END, "01234...");
	assert_shortened("0123456789", 8, TEXT_CUT_MIDDLE, "012...89");
	assert_shortened("0123456789", 8, TEXT_CUT_START, "...56789");
	assert_shortened("0123456789", 2, TEXT_CUT_START, "01");
	assert_shortened("\u65e5\u672c\u8a9e\u3067", 6, TEXT_CUT_END, "\u65e5...");
}

static void any_bytes_shorten_to_safe_text_that_fits(void **state UNUSED)
{
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		char raw[24] = { 0 };
		size_t width = random_below(&seed, 20);

		for (size_t i = 0; i < sizeof(raw) - 1; i++)
			raw[i] = (char)random_next(&seed);

		AUTO_FREE char *copy = text_shorten(raw, width, (enum text_cut)(round % 3));

		assert_in_range(text_width(copy), 0, width);
		assert_safe(copy, copy);
	}
}

static void durations_round_into_the_next_unit(void **state UNUSED)
{
	static const struct {
		int64_t us;
		const char *text;
	} cases[] = {
		{ 0, "0" },
		{ 999, "999 us" },
		{ 1000, "1.00 ms" },
		{ 9996, "10.0 ms" },
		{ 999499, "999 ms" },
		{ 999500, "1.00 s" },
		{ -1250000, "-1.25 s" },
		{ 99499999, "99.5 s" },
		{ 99500000, "1m 40s" },
		{ 3599600000, "1h 00m" },
		{ 360000000000, "4d 04h" },
		{ INT64_MIN, "-106751991d 04h" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(text_duration(cases[i].us).text, cases[i].text);
}

static void counts_and_shares_read_well(void **state UNUSED)
{
	assert_string_equal(text_count(999).text, "999");
	assert_string_equal(text_count(-123456).text, "-123,456");
	assert_string_equal(text_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
	assert_string_equal(text_percent(0, 0).text, "0%");
	assert_string_equal(text_percent(1, 100000).text, "<0.1%");
	assert_string_equal(text_percent(1, 8).text, "12.5%");
	assert_string_equal(text_percent(99999, 100000).text, "99.9%");
	assert_string_equal(text_percent(7, 7).text, "100%");
}

static void fill_randomly(char *text, size_t size, const char *alphabet, uint64_t *seed)
{
	size_t length = random_below(seed, size);

	for (size_t i = 0; i < length; i++)
		text[i] = alphabet[random_below(seed, strlen(alphabet))];
	text[length] = '\0';
}

static void globs_agree_with_fnmatch(void **state UNUSED)
{
	uint64_t seed = 2;
	char glob[8], text[10];

	for (int round = 0; round < 100000; round++) {
		fill_randomly(glob, sizeof(glob), "ab*?", &seed);
		fill_randomly(text, sizeof(text), "ab*", &seed);
		assert_int_equal(text_glob(glob, text), fnmatch(glob, text, 0) == 0);
	}
}

static void globs_have_two_special_characters(void **state UNUSED)
{
	char many[4096] = { 0 };

	assert_true(text_glob("[wait:epoll*]", "[wait:epoll_wait]"));
	assert_true(text_glob("a\\?", "a\\b"));
	assert_true(text_glob("*?x", "\u65e5x"));
	assert_false(text_glob("*??x", "\u65e5x"));
	memset(many, 'a', sizeof(many) - 1);
	assert_false(text_glob("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", many));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_become_question_marks),
		cmocka_unit_test(broken_utf8_is_replaced_bytewise),
		cmocka_unit_test(widths_are_in_columns),
		cmocka_unit_test(any_bytes_shorten_to_safe_text_that_fits),
		cmocka_unit_test(durations_round_into_the_next_unit),
		cmocka_unit_test(counts_and_shares_read_well),
		cmocka_unit_test(globs_agree_with_fnmatch),
		cmocka_unit_test(globs_have_two_special_characters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
