/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/label_set.h"

#include <stdio.h>
#include <string.h>

void label_set_add(struct label_set *set, const char *label)
{
	size_t at = 0, count = MIN(set->count, LABEL_SET_CAPACITY);
	int order = 1;

	while (at < count && (order = strncmp(label, set->labels[at], sizeof(*set->labels) - 1)) > 0)
		at++;
	if (order == 0)
		return;
	set->count = count + 1;
	if (count == LABEL_SET_CAPACITY)
		return;
	memmove(set->labels + at + 1, set->labels + at, (count - at) * sizeof(*set->labels));
	snprintf(set->labels[at], sizeof(*set->labels), "%s", label);
}

void label_set_join(const struct label_set *set, const char *lead, char text[WAIT_LABEL_SIZE])
{
	size_t length = 0;

	text[0] = '\0';
	for (size_t i = 0; i < set->count && length < WAIT_LABEL_SIZE; i++)
		length += (size_t)snprintf(text + length, WAIT_LABEL_SIZE - length, "%s%s", i ? ", " : lead,
					   i < LABEL_SET_CAPACITY ? set->labels[i] : "...");
}
