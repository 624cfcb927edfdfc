/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The parts of a pprof message that its samples refer to, found by number.  A malformed part reads as empty
 * and marks the index as damaged, so a caller checks once, with pprof_index_is_sound.
 */
#pragma once

#include "formats/pprof_wire.h"
#include "formats/proto_reader.h"
#include "profile/profile.h"

/* wprof(5) documents these limits.  A step is the work of reading about one frame. */
enum { PPROF_MOST_ENTRIES = 20000000, PPROF_MOST_STEPS = 200000000 };
enum { PPROF_MOST_TYPES = 64 };

struct pprof_string {
	struct proto_bytes bytes;
	string_id id; /* 0 until it is used */
};

/* A mapping, a function or a location, which is decoded when a sample needs it. */
struct pprof_entry {
	uint64_t field, id; /* the key */
	struct proto_bytes bytes;
	uint32_t first_word, word_count; /* of a location: see pprof_stacks.h */
};

struct pprof_index {
	struct profile *profile; /* gets the strings that are used */
	struct proto_bytes message;
	uint64_t numbers[PROFILE_DOC_URL]; /* the message's varints, by field */

	ARRAY(struct pprof_string) strings;
	ARRAY(struct proto_bytes) sample_types;
	ARRAY(uint64_t) comments;
	struct proto_bytes period_type;
	struct table entries;
	uint64_t main_mapping;

	uint64_t steps;
	bool damaged; /* something is malformed, or refers to what is not there */
};

/* The index borrows the profile and the message's bytes. */
void pprof_index_init(struct pprof_index *index, struct profile *profile, struct proto_bytes message);
void pprof_index_deinit(struct pprof_index *index);

/* False once damage has been found, or the steps are used up. */
static inline bool pprof_index_is_sound(const struct pprof_index *index)
{
	return !index->damaged && index->steps <= PPROF_MOST_STEPS;
}

/* A string of the message's table, as the profile's id or as text. */
string_id pprof_index_string(struct pprof_index *index, uint64_t number);
const char *pprof_index_text(struct pprof_index *index, uint64_t number);

/* `field` is PROFILE_MAPPING, PROFILE_LOCATION or PROFILE_FUNCTION.  NULL if there is no such entry. */
struct pprof_entry *pprof_index_find(struct pprof_index *index, unsigned field, uint64_t id);

/* proto_get_varints, for a part of the message. */
void pprof_index_varints(struct pprof_index *index, struct proto_bytes bytes, uint64_t *values,
			 unsigned count);
