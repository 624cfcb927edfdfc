/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The labels of a run, such as its host.  A profile holds them as a string with a line "KEY=VALUE" for each:
 * in its summary those that all of its time shares, and in a thread those of the file that it came from.
 */
#pragma once

#include "profile/profile.h"

#define RUN_LABEL_HOST "host"

/* wprof(1) documents these limits. */
enum { RUN_LABELS_MOST = 24, RUN_LABEL_KEY_SIZE = 64, RUN_LABEL_VALUE_SIZE = 256 };

/* In the order of their keys.  Zeroed, there are none. */
struct run_labels {
	size_t count;
	struct run_label {
		char key[RUN_LABEL_KEY_SIZE], value[RUN_LABEL_VALUE_SIZE];
	} items[RUN_LABELS_MOST];
};

/* An empty value removes the label.  False, and no change, for a bad key or past a limit. */
bool run_labels_set(struct run_labels *labels, const char *key, const char *value);

/* Sets each "KEY=VALUE" among the lines of a text.  False if one could not be set. */
bool run_labels_parse(struct run_labels *labels, const char *text);

/* NULL if there is none. */
const char *run_labels_get(const struct run_labels *labels, const char *key);

/* Removes those that `other` lacks, or has with another value. */
void run_labels_keep_shared(struct run_labels *labels, const struct run_labels *other);

/* The labels of a thread, or for thread 0 those of the whole profile.  The values are safe to print. */
void run_labels_of(struct run_labels *labels, const struct profile *profile, thread_id thread);

/* A thread's host, in `labels`; NULL unless the profile is a sum of several hosts'. */
const char *run_labels_own_host(struct run_labels *labels, const struct profile *profile, thread_id thread);

string_id run_labels_intern(const struct run_labels *labels, struct profile *profile);
