/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/blame_caps.h"

#include <string.h>

enum { CAP_PER_STACK = 100, MAX_RESOURCE_PAIRS = 1 << 17, MAX_THREAD_PAIRS = 1 << 15 };

/* A value that was admitted at a stack.  The entry with value 0 counts the others. */
struct admitted_value {
	uint64_t stack, value; /* the key */
	unsigned count;
};

void blame_caps_init(struct blame_caps *caps)
{
	table_init(&caps->labels, offsetof(struct admitted_value, count), sizeof(struct admitted_value));
	table_init(&caps->identities, offsetof(struct admitted_value, count), sizeof(struct admitted_value));
	table_init(&caps->blockers, sizeof(uint32_t[2]), sizeof(uint32_t[2]));
	table_init(&caps->causes, sizeof(uint32_t[2]), sizeof(uint32_t[2]));
}

void blame_caps_deinit(struct blame_caps *caps)
{
	table_deinit(&caps->labels);
	table_deinit(&caps->identities);
	table_deinit(&caps->blockers);
	table_deinit(&caps->causes);
}

void blame_caps_clear(struct blame_caps *caps)
{
	blame_caps_deinit(caps);
	blame_caps_init(caps);
}

/*
 * Objects that are known only by their addresses have a cap of their own.  Until a runtime is found, each of
 * its waiting threads is on one, and those must leave room for the names that the runtime then gives.
 */
static bool admit_at_stack(struct table *table, stack_id id, const char *label, uint64_t value)
{
	uint64_t stack = (uint64_t)id << 1 | (strstr(label, " 0x") != NULL);

	if (table_find(table, &(struct admitted_value){ stack, value }))
		return true;
	if (table->count >= MAX_RESOURCE_PAIRS)
		return false;

	struct admitted_value *counter = table_put(table, &(struct admitted_value){ stack }, NULL);

	if (counter->count == CAP_PER_STACK)
		return false;
	counter->count++;
	table_put(table, &(struct admitted_value){ stack, value }, NULL);
	return true;
}

bool blame_caps_admit_label(struct blame_caps *caps, stack_id stack, const char *label)
{
	return admit_at_stack(&caps->labels, stack, label, hash_bytes(label, strlen(label)));
}

bool blame_caps_admit_identity(struct blame_caps *caps, stack_id stack, const char *label, uint64_t identity)
{
	return admit_at_stack(&caps->identities, stack, label, identity);
}

static bool admit_pair(struct table *table, uint32_t first, uint32_t second)
{
	uint32_t pair[] = { first, second };

	if (table->count >= MAX_THREAD_PAIRS)
		return table_find(table, pair);
	table_put(table, pair, NULL);
	return true;
}

bool blame_caps_admit_blocker(struct blame_caps *caps, thread_id waiter, thread_id blocker)
{
	return admit_pair(&caps->blockers, waiter, blocker);
}

bool blame_caps_admit_cause(struct blame_caps *caps, thread_id waiter, stack_id cause)
{
	return admit_pair(&caps->causes, waiter, cause);
}
