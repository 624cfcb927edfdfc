/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/copier.h"

#include "base/alloc.h"

struct entry_reference {
	enum entry_kind kind;
	uint32_t id;
};

struct copied_entry {
	struct entry_reference source; /* the key */
	uint32_t id;
};

struct copier {
	const struct profile *source;
	struct profile *target;
	struct table copies;
	ARRAY(struct entry_reference) wanted;
};

struct copier *copier_create(const struct profile *source, struct profile *target)
{
	struct copier copier = { source, target };

	table_init(&copier.copies, sizeof(struct entry_reference), sizeof(struct copied_entry));
	return xmemdup(&copier, sizeof(copier));
}

void copier_destroy(struct copier *copier)
{
	array_deinit(&copier->wanted);
	table_deinit(&copier->copies);
	free(copier);
}

/* Replaces a source id by the target's.  If the entry is not copied yet, queues it and returns false. */
static bool translate(struct copier *copier, enum entry_kind kind, uint64_t *id)
{
	struct entry_reference reference = { kind, (uint32_t)*id };
	const struct copied_entry *copy = table_find(&copier->copies, &reference);

	if (copy)
		*id = copy->id;
	else if (*id)
		array_push(&copier->wanted, reference);
	return copy || !*id;
}

/* False if entries that it refers to have to be copied first. */
static bool try_copy(struct copier *copier, struct entry_reference reference, uint32_t *id)
{
	const struct schema *schema = &schemas[reference.kind];
	uint64_t values[SCHEMA_MAX_MEMBERS];
	bool ready = true;

	if (reference.kind == ENTRY_STRING) {
		*id = profile_add_string(copier->target, profile_string(copier->source, reference.id));
		return true;
	}
	schema_get(copier->source, reference.kind, reference.id, values);
	for (size_t i = 0; i < schema->member_count; i++)
		if (schema->members[i].holds < ENTRY_KINDS)
			ready &= translate(copier, schema->members[i].holds, &values[i]);
	if (ready)
		*id = schema_add(copier->target, reference.kind, values);
	return ready;
}

void copier_assign(struct copier *copier, enum entry_kind kind, uint32_t source_id, uint32_t id)
{
	struct copied_entry *copy =
		table_put(&copier->copies, &(struct entry_reference){ kind, source_id }, NULL);

	copy->id = id;
}

/* This uses a stack of its own and not recursion, since stacks can be very deep. */
uint32_t copier_copy(struct copier *copier, enum entry_kind kind, uint32_t source_id)
{
	uint64_t known = source_id;
	uint32_t id = 0;

	if (translate(copier, kind, &known))
		return (uint32_t)known;
	while (copier->wanted.count > 0) {
		struct entry_reference next = *array_last(&copier->wanted);

		if (try_copy(copier, next, &id)) {
			copier_assign(copier, next.kind, next.id, id);
			copier->wanted.count--;
		}
	}
	return id;
}

uint32_t copier_find(const struct copier *copier, enum entry_kind kind, uint32_t source_id)
{
	const struct copied_entry *copy =
		table_find(&copier->copies, &(struct entry_reference){ kind, source_id });

	return copy ? copy->id : 0;
}
