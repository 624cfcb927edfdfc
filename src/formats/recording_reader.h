/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a recording into a profile, span by span, as if it were being sampled. */
#pragma once

#include "formats/infile.h"
#include "profile/profile.h"

#define RECORDING_CUT_NOTE \
	"the recording is incomplete: wprof was killed, could not write, or is still running"

/* Whether a file that starts with these bytes is meant as a recording. */
bool recording_recognise(const char *bytes, size_t count);

/* Reads as far as the first summary, which has the run's start and its labels. */
bool recording_read_head(struct infile *file, struct profile *profile, struct error *error);

/*
 * Reads the time from `from_us` to `to_us`: all of it for 0 and INT64_MAX.  A recording that was cut
 * short gives what it has, and RECORDING_CUT_NOTE among the summary's notes.
 */
bool recording_read(struct infile *file, struct profile *profile, int64_t from_us, int64_t to_us,
		    struct error *error);
