/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The texts of a query's labels.  The caller frees each result, which is not yet safe to print. */
#pragma once

#include "analysis/query.h"
#include "base/alloc.h"

#define LABEL_KERNEL_SUFFIX "_[k]"
#define LABEL_JIT_SUFFIX "_[j]"
#define LABEL_PYTHON_SUFFIX "_[py]"

char *label_of_frame(const struct profile *profile, frame_id id, bool line) NEVER_NULL;

/* The text after "[wait:", which is not to be freed; NULL for running time. */
const char *label_of_wait(const struct profile *profile, activity_id id);

/* The reverse of label_of_wait: the state for the text after "[wait:". */
enum thread_state label_state(const char *wait);

typedef ARRAY(char *) label_texts;

/* See query_thread_name. */
string_id label_thread_name(const struct thread *thread, const struct query_options *options);

/* Appends the roots that --group makes for the thread, outermost first. */
void label_list_roots(const struct profile *profile, thread_id id, const struct query_options *options,
		      label_texts *roots);

/* "[behind:...]" under --blame, and else "[woken by:...]". */
char *label_of_blocker(const struct profile *profile, thread_id id, const struct query_options *options,
		       bool guess) NEVER_NULL;
