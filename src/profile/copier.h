/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Copies interned entries from one profile to another, with all that they refer to. */
#pragma once

#include "profile/schema.h"

/* The copier borrows both profiles. */
struct copier *copier_create(const struct profile *source, struct profile *target);
void copier_destroy(struct copier *copier);

/* The target's id for an entry of the source.  0 stays 0. */
uint32_t copier_copy(struct copier *copier, enum entry_kind kind, uint32_t source_id);

/* The target's id for an entry that has been copied already, else 0. */
uint32_t copier_find(const struct copier *copier, enum entry_kind kind, uint32_t source_id);

/* Makes an entry of the target the copy of one of the source, which has not been copied yet. */
void copier_assign(struct copier *copier, enum entry_kind kind, uint32_t source_id, uint32_t id);

/* Replaces a source id, in place, by the target's. */
static inline void copier_renumber(struct copier *copier, enum entry_kind kind, uint32_t *id)
{
	*id = copier_copy(copier, kind, *id);
}
