/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The JVM frees compiled code and unloads classes, and reuses their addresses.  So whatever is cached about
 * an address has a stamp: a hash of the few ranges of memory that identify what lies there.  Each walk
 * checks the stamps that it relies on, nearly all of them in one read.
 *
 * A walk comes some time after its sample, so what lies at an address now may not be what was sampled.  It
 * takes a garbage collection to find a class unused, and so the count of collections serves as a clock for
 * this.
 */
#pragma once

#include "runtimes/hotspot/hotspot_reader.h"

enum { HOTSPOT_STAMP_RANGES = 12 };

/* How many collections had begun at some time before a sample, and at some time after it. */
struct hotspot_gc_range {
	uint32_t first, last;
};

#define HOTSPOT_UNKNOWN_GC_RANGE ((struct hotspot_gc_range){ UINT32_MAX, UINT32_MAX })

/* What the checks of one walk share. */
struct hotspot_checker {
	struct hotspot_reader reader;
	uint64_t walk; /* counts walks */
	struct hotspot_gc_range sampled;
};

struct hotspot_stamp {
	struct hotspot_stamp_range {
		uint64_t address;
		uint32_t size;
	} ranges[HOTSPOT_STAMP_RANGES];
	unsigned count;
	uint64_t hash;
	uint64_t walk; /* the last that checked it */
	bool broken;   /* for good */

	/* Counts of collections: */
	uint32_t checked;  /* at its last check */
	uint32_t replaced; /* when it was made, if something else may have been at its address; else 0 */
	int64_t used;	   /* before the last sample that it served while it was whole, or -1 */
};

/* Starts a stamp.  Returns a reader that adds what it reads to the stamp. */
struct hotspot_reader hotspot_stamp_begin(struct hotspot_stamp *stamp, const struct hotspot_checker *checker);

/* Call this once all that the stamp stands for has been read.  False if the memory has changed meanwhile. */
bool hotspot_stamp_end(struct hotspot_stamp *stamp, const struct hotspot_checker *checker, bool replaces);

void hotspot_stamp_add(struct hotspot_stamp *stamp, uint64_t address, const void *bytes, size_t size);

/* Checks those of the stamps that this walk has not checked yet.  It overwrites the array. */
void hotspot_stamp_check_all(struct hotspot_stamp **stamps, size_t count,
			     const struct hotspot_checker *checker);

/* Whether the memory is still as it was. */
bool hotspot_stamp_check(struct hotspot_stamp *stamp, const struct hotspot_checker *checker);

/* For what the sample was using: whether the memory is so now, or is known to have been so then. */
bool hotspot_stamp_holds(struct hotspot_stamp *stamp, const struct hotspot_checker *checker);

/* Whether the sample may be of what lay at the address before. */
static inline bool hotspot_stamp_is_too_new(const struct hotspot_stamp *stamp,
					    const struct hotspot_checker *checker)
{
	return stamp->replaced > checker->sampled.first;
}
