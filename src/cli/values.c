/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/values.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define NS_PER_DAY (NS_PER_S * 24 * 3600)
#define MAX_TIME_NS (NS_PER_DAY * 365 * 100)

/* The take_ functions step over what they parse. */
static bool take_integer(const char **at, int low, int high, int *value)
{
	size_t length = strspn(*at, DIGITS);
	long long number = strtoll(*at, NULL, 10);

	if (!length || number < low || number > high)
		return false;
	*at += length;
	*value = (int)number;
	return true;
}

/* Unlike strtod, takes no sign, exponent or "inf", and knows one decimal point. */
static bool take_decimal(const char **at, double *value)
{
	size_t whole = strspn(*at, DIGITS);
	size_t fraction = (*at)[whole] == '.' ? strspn(*at + whole + 1, DIGITS) : 0;
	double place = 1;

	*value = 0;
	for (size_t i = 0; i < whole; i++)
		*value = *value * 10 + (*(*at)++ - '0');
	if (fraction)
		(*at)++;
	for (size_t i = 0; i < fraction; i++) {
		place /= 10;
		*value += place * (*(*at)++ - '0');
	}
	return whole || fraction;
}

/* 0 if there is no unit. */
static int64_t take_unit_ns(const char **at)
{
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "us", NS_PER_US },	  { "ms", NS_PER_MS },	  { "s", NS_PER_S },
		{ "min", 60 * NS_PER_S }, { "m", 60 * NS_PER_S }, { "h", 3600 * NS_PER_S },
		{ "d", NS_PER_DAY },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		size_t length = strlen(units[i].name);

		if (strncmp(*at, units[i].name, length) == 0) {
			*at += length;
			return units[i].ns;
		}
	}
	return 0;
}

bool values_parse_integer(const char *text, int low, int high, int *value)
{
	return take_integer(&text, low, high, value) && !*text;
}

bool values_parse_time(const char *text, int64_t *ns)
{
	bool bare = !text[strspn(text, DIGITS ".")];
	double total_ns = 0, number;

	do {
		if (!take_decimal(&text, &number))
			return false;
		int64_t unit_ns = bare && !*text ? NS_PER_S : take_unit_ns(&text);

		if (!unit_ns)
			return false;
		total_ns += number * (double)unit_ns;
	} while (*text);
	if (total_ns > (double)MAX_TIME_NS)
		return false;
	*ns = llround(total_ns);
	return true;
}

bool values_parse_pids(const char *text, pid_list *pids)
{
	static const char separators[] = ", \t\r\n";
	pid_t pid;

	text += strspn(text, separators);
	do {
		if (!take_integer(&text, 1, INT_MAX, &pid))
			return false;
		array_push(pids, pid);
		text += strspn(text, separators);
	} while (*text);
	return true;
}

bool values_parse_condition(const char *text, struct conditions *conditions)
{
	int64_t ns;

	if (!strcmp(text, "deadlock"))
		conditions->deadlock = true;
	else if (!strcmp(text, "hung"))
		conditions->hung = true;
	else if (text_starts_with(text, "stall=") && values_parse_time(text + strlen("stall="), &ns) &&
		 ns >= NS_PER_US)
		conditions->stall_us = MIN(conditions->stall_us ?: INT64_MAX, ns / NS_PER_US);
	else
		return false;
	return true;
}
