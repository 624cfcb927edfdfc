/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The code that has been read from one process, by address. */
#pragma once

#include "process/late_read.h"
#include "runtimes/v8/v8_code.h"

struct v8_cache {
	struct v8_heap heap;
	struct v8_functions functions;
	struct table codes;  /* by their start */
	struct table starts; /* of generated code, by the addresses that it has been seen at */
	uint64_t walk;	     /* counts them */
	int64_t sample_ns, now_ns;
	size_t bytes;
};

/* Where a frame is: in generated code at `pc`, or if that is 0, in the bytecode of its clues. */
struct v8_site {
	uint64_t pc;
	struct v8_clues clues;
};

void v8_cache_init(struct v8_cache *cache, const struct v8_layout *layout, struct late_reader *reader);
void v8_cache_deinit(struct v8_cache *cache);

/*
 * Begins the walk of a sample that was taken no earlier than `sample_ns`.  It checks the stamps of all known
 * code among the sites, with one read of the target.
 */
void v8_cache_begin(struct v8_cache *cache, int64_t sample_ns, const struct v8_site *sites, size_t count);

/* The code that was at a site in the sample, or NULL if that is in doubt.  Lasts until the next call. */
const struct v8_code *v8_cache_find(struct v8_cache *cache, const struct v8_site *site);
