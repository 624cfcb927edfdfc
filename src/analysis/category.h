/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kinds of time that get a colour each. */
#pragma once

#include "profile/profile.h"

enum tone { TONE_RUNNING, TONE_QUEUED, TONE_IO, TONE_LOCK, TONE_SLEEP, TONE_COUNT };

/* Judged by the state, the call and the innermost frames.  lens_tone remembers the answers. */
enum tone tone_of(const struct profile *profile, activity_id id);

/* A database may build its locks on a poll.  If this wait is such a one, the function that tells; or 0. */
string_id tone_polled_lock(const struct profile *profile, const struct activity *activity);

/* "running", "waiting for a processor", "I/O", "lock", "sleep". */
const char *tone_name(enum tone tone);

/* The one with most time. */
enum tone tone_main(const int64_t us[TONE_COUNT]);
