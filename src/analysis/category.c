/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/category.h"

enum category category_of(enum activity_class class)
{
	static const enum category categories[CLASS_COUNT] = {
		[CLASS_RUNNING] = CATEGORY_RUNNING, [CLASS_CPU_WAIT] = CATEGORY_CPU_WAIT,
		[CLASS_LOCK] = CATEGORY_LOCK,	    [CLASS_BLOCKING_IO] = CATEGORY_IO,
		[CLASS_SUSPENDED] = CATEGORY_SLEEP, [CLASS_CHILD] = CATEGORY_SLEEP,
		[CLASS_INPUT] = CATEGORY_IO,	    [CLASS_LISTEN] = CATEGORY_IO,
		[CLASS_EVENT] = CATEGORY_SLEEP,	    [CLASS_TIMER] = CATEGORY_SLEEP,
		[CLASS_SIGNAL] = CATEGORY_SLEEP,    [CLASS_REPLY] = CATEGORY_IO,
	};

	return categories[class];
}

const char *category_name(enum category category)
{
	static const char *const names[CATEGORY_COUNT] = {
		"running", "CPU wait", "I/O", "lock", "sleep",
	};

	return names[category];
}

enum category category_main(const int64_t us[CATEGORY_COUNT])
{
	enum category most = CATEGORY_RUNNING;

	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		if (us[category] > us[most])
			most = category;
	return most;
}
