/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/pprof_index.h"

#include "base/alloc.h"

/* wprof(5) documents the first limit. */
enum { LONGEST_STRING = 16384, MOST_COMMENTS = 100 };

string_id pprof_index_string(struct pprof_index *index, uint64_t number)
{
	if (number >= index->strings.count) {
		index->damaged = true;
		return 0;
	}

	struct pprof_string *string = &index->strings.items[number];

	if (!string->id && string->bytes.at != string->bytes.end) {
		AUTO_FREE char *text =
			xasprintf("%.*s", (int)MIN(string->bytes.end - string->bytes.at, LONGEST_STRING),
				  (const char *)string->bytes.at);

		string->id = profile_add_string(index->profile, text);
	}
	return string->id;
}

const char *pprof_index_text(struct pprof_index *index, uint64_t number)
{
	return profile_string(index->profile, pprof_index_string(index, number));
}

/* Each use of an entry's bytes counts as work, since many others may refer to one large entry. */
void pprof_index_varints(struct pprof_index *index, struct proto_bytes bytes, uint64_t *values,
			 unsigned count)
{
	index->steps += (uint64_t)(bytes.end - bytes.at) / 16;
	index->damaged |= !proto_get_varints(bytes, values, count);
}

static void add_entry(struct pprof_index *index, const struct proto_field *field)
{
	uint64_t values[LOCATION_ID + 1];

	pprof_index_varints(index, field->bytes, values, COUNT_OF(values));

	struct pprof_entry key = { field->number, values[LOCATION_ID] };

	((struct pprof_entry *)table_put(&index->entries, &key, NULL))->bytes = field->bytes;
	if (field->number == PROFILE_MAPPING)
		index->main_mapping = index->main_mapping ?: key.id;
}

/* Fields come in any order, so all that samples refer to is found first. */
static void add_fields(struct pprof_index *index)
{
	struct proto_bytes rest = index->message;
	struct proto_field field;
	uint64_t comment;

	pprof_index_varints(index, rest, index->numbers, COUNT_OF(index->numbers));
	while (pprof_index_is_sound(index) && proto_next_field(&rest, &field)) {
		if (field.number == PROFILE_STRING)
			array_push(&index->strings, (struct pprof_string){ field.bytes });
		else if (field.number == PROFILE_SAMPLE_TYPE && index->sample_types.count < PPROF_MOST_TYPES)
			array_push(&index->sample_types, field.bytes);
		else if (field.number == PROFILE_PERIOD_TYPE)
			index->period_type = field.bytes;
		else if (field.number >= PROFILE_MAPPING && field.number <= PROFILE_FUNCTION)
			add_entry(index, &field);
		while (field.number == PROFILE_COMMENT && index->comments.count < MOST_COMMENTS &&
		       proto_next_varint(&field.bytes, &comment))
			array_push(&index->comments, comment);
		if (MAX(index->strings.count, index->entries.count) > PPROF_MOST_ENTRIES)
			index->steps = PPROF_MOST_STEPS + 1;
	}
}

struct pprof_entry *pprof_index_find(struct pprof_index *index, unsigned field, uint64_t id)
{
	struct pprof_entry *entry = table_find(&index->entries, &(struct pprof_entry){ field, id });

	index->damaged |= !entry;
	return entry;
}

void pprof_index_init(struct pprof_index *index, struct profile *profile, struct proto_bytes message)
{
	*index = (struct pprof_index){ profile, message };
	table_init(&index->entries, offsetof(struct pprof_entry, bytes), sizeof(struct pprof_entry));
	add_fields(index);
}

void pprof_index_deinit(struct pprof_index *index)
{
	table_deinit(&index->entries);
	array_deinit(&index->comments);
	array_deinit(&index->sample_types);
	array_deinit(&index->strings);
}
