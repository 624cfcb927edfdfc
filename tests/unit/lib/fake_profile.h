/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Profiles that are made from a few words or from a seed, and their outputs as text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "formats/format.h"
#include "formats/infile.h"

typedef ARRAY(struct span) span_list;

/* `frames` are outermost first: "main;work".  An activity is blocked for the reason, or runs without one. */
stack_id fake_stack(struct profile *profile, const char *frames);
activity_id fake_activity(struct profile *profile, const char *frames, const char *reason);
activity_id fake_wait(struct profile *profile, const char *frames, const char *reason, const char *resource);

/* A thread of the process "app", whose pid is 100. */
thread_id fake_thread(struct profile *profile, const char *name, uint32_t tid);

/* A stretch of running, or one whole wait in spans of at most 250 ms.  Returns its end. */
int64_t fake_time(struct profile *profile, thread_id thread, activity_id activity, int64_t start_us,
		  int64_t length_us);

/* Both add whatever new entries they need.  `latest` has each thread's last span. */
activity_id fake_random_activity(struct profile *profile, uint64_t *seed);
void fake_random_span(struct profile *profile, uint64_t *seed, span_list *latest);

/* What a format writes.  `base` may be NULL.  The caller frees the text. */
char *fake_output(const struct format *format, const struct profile *profile,
		  const struct query_options *options, const struct profile *base, double base_scale);
char *fake_folded(const struct profile *profile, const struct query_options *options);
void fake_assert_folded(const struct profile *profile, const struct query_options *options,
			const char *wanted);

struct infile *fake_infile(const void *bytes, size_t size);
