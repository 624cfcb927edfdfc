/* SPDX-License-Identifier: GPL-3.0-or-later */
/* For the tests of profile/ and its files: profiles made from a few words or a seed, and shown as text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/query.h"
#include "formats/infile.h"

typedef ARRAY(struct span) span_list;

/* "main;work", blocked in the call, or running if that is NULL. */
activity_id sketch_activity(struct profile *profile, const char *frames, const char *call);
thread_id sketch_thread(struct profile *profile, const char *name, uint32_t tid);

/* A stretch of running, or one whole wait in spans of at most 250 ms.  Returns its end. */
int64_t sketch_time(struct profile *profile, thread_id thread, activity_id activity, int64_t start_us,
		    int64_t length_us);

/* Adds a random span, with whatever new entries it needs.  `latest` has each thread's last one. */
void sketch_random_span(struct profile *profile, uint64_t *seed, span_list *latest);

/* The caller frees the text. */
char *sketch_folded(const struct profile *profile, const struct query_options *options);
void sketch_assert_folded(const struct profile *profile, const struct query_options *options,
			  const char *wanted);

int64_t sketch_total_us(const struct profile *profile);

struct infile *sketch_infile(const void *bytes, size_t size);
