/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Joins spans into single waits, and keeps the longest few of each site for analysis/stalls.c. */
#pragma once

#include "profile/profile.h"

enum { STALLS_PER_SITE = 3 };

struct logged_wait {
	thread_id thread;
	activity_id activity;
	int64_t end_us, length_us;
};

struct stall_site {
	string_id thread_name;
	stack_id stack;
	uint32_t state;
	string_id call;

	int64_t waits, us;
	struct logged_wait longest[STALLS_PER_SITE]; /* of those that have ended, longest first */
};

/* A thread's wait as of its latest span.  A length of 0 means none. */
struct open_wait {
	struct logged_wait wait;
	uint32_t site;
	int64_t lead_us; /* the margin of its activity in the majority vote */
};

struct stall_log {
	struct table sites;
	ARRAY(struct open_wait) open; /* by thread id */
};

struct stall_log *stall_log_create(void);
void stall_log_destroy(struct stall_log *log);
void stall_log_add(struct stall_log *log, const struct profile *profile, const struct span *span);

/* Keeps the wait if it is among the longest. */
void stall_log_rank(struct logged_wait longest[STALLS_PER_SITE], struct logged_wait wait);
