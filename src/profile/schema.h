/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The interned entries of a profile, described member by member, for the copier and for recordings.  A
 * recording holds the members in the order of schema.c, so new ones go at the end.
 */
#pragma once

#include "profile/profile.h"

/* An entry refers only to kinds before its own, and to older entries of its own kind. */
enum entry_kind {
	ENTRY_STRING,
	ENTRY_MODULE,
	ENTRY_FRAME,
	ENTRY_STACK,
	ENTRY_THREAD,
	ENTRY_ACTIVITY,
	ENTRY_KINDS
};

/* What a member holds, if not the id of an entry of some kind. */
enum { MEMBER_NUMBER = ENTRY_KINDS, MEMBER_WIDE_NUMBER };

enum { SCHEMA_MAX_MEMBERS = 14 };

struct schema {
	const char *name;
	size_t member_count; /* 0 for a string */
	struct {
		size_t offset;
		unsigned holds;
	} members[SCHEMA_MAX_MEMBERS];
};

extern const struct schema schemas[ENTRY_KINDS];

/* How many entries of a kind there are, entry 0 included. */
uint32_t schema_count(const struct profile *profile, enum entry_kind kind);

/* These two read and intern an entry as its members' values.  They do not take ENTRY_STRING. */
void schema_get(const struct profile *profile, enum entry_kind kind, uint32_t id, uint64_t *values);
uint32_t schema_add(struct profile *profile, enum entry_kind kind, const uint64_t *values);
