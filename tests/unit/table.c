/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The hash table and string interning, against plain arrays. */
#include "base/random.h"
#include "base/strings.h"
#include "lib/unit.h"

enum { KEYS = 500 };

struct entry {
	uint32_t key, value;
};

static void a_table_holds_what_was_put_and_not_removed(UNUSED void **state)
{
	uint32_t model[KEYS] = { 0 }, count = 0;
	uint64_t random = 1;
	struct table table;

	table_init(&table, sizeof(uint32_t), sizeof(struct entry));
	for (uint32_t step = 1; step < 50000; step++) {
		uint32_t key = (uint32_t)random_below(&random, KEYS);
		const struct entry *found = table_find(&table, &key);

		assert_int_equal(found ? found->value : 0, model[key]);
		count -= model[key] != 0;
		model[key] = random_below(&random, 2) ? step : 0;
		count += model[key] != 0;
		if (model[key])
			((struct entry *)table_put(&table, &key, NULL))->value = step;
		else
			table_remove(&table, &key);
		assert_int_equal(table.count, count);
	}
	table_deinit(&table);
}

static void equal_strings_get_equal_ids(UNUSED void **state)
{
	struct strings strings;
	string_id found;

	strings_init(&strings);
	assert_int_equal(strings_intern(&strings, ""), 0);
	assert_int_equal(strings_intern(&strings, "main"), 1);
	assert_int_equal(strings_intern_bytes(&strings, "mainly", 4), 1);
	assert_false(strings_find(&strings, "mainly", &found));
	assert_string_equal(strings_text(&strings, strings_intern(&strings, "mainly")), "mainly");
	assert_true(strings_find(&strings, "mainly", &found));
	assert_int_equal(found, 2);
	strings_deinit(&strings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_holds_what_was_put_and_not_removed),
		cmocka_unit_test(equal_strings_get_equal_ids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
