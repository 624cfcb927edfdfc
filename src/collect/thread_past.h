/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What one thread did at each recent tick, and how its recent waits ended. */
#pragma once

#include "profile/copier.h"

/* What a thread did from one tick up to its next moment. */
struct past_moment {
	int64_t tick_ns;
	thread_id thread;
	activity_id activity;
};

struct past_wait {
	int64_t tick_ns;     /* the first tick that found it */
	int64_t end_tick_ns; /* the first that found it over; 0 while it lasts */
	int64_t first_seen_ns, last_seen_ns;

	bool unfinished; /* it was ended only by the end of the run or of its process */
	bool watched;	 /* its end was seen */
	thread_id waker; /* 0 if no watched thread ended it */
	activity_id wake;
	enum blocker_link link;
	int64_t woken_ns;
};

/* A zeroed one is empty. */
struct thread_past {
	ARRAY(struct past_moment) moments;
	ARRAY(struct past_wait) waits;
};

void thread_past_deinit(struct thread_past *past);

/* The wait that the thread is still in, or NULL. */
struct past_wait *thread_past_open_wait(const struct thread_past *past);

/* These return NULL if there is none.  The first two take a tick's time, or any time up to the next tick. */
const struct past_moment *thread_past_moment_at(const struct thread_past *past, int64_t time_ns);
const struct past_wait *thread_past_wait_at(const struct thread_past *past, int64_t time_ns);
const struct past_wait *thread_past_wait_seen(const struct thread_past *past, int64_t sample_ns);

/* May forget what was over by that time. */
void thread_past_trim(struct thread_past *past, int64_t time_ns);

void thread_past_renumber(struct thread_past *past, struct copier *copier);
