/* SPDX-License-Identifier: GPL-3.0-or-later */
/* When the conditions of --keep-if held in a profile. */
#pragma once

#include "analysis/conditions.h"

/* A deadlock, a hung wait or a stall. */
struct incident {
	int64_t start_us,
		length_us; /* one that began before the profile has a start of 0, and its whole length */
	bool ongoing;
	char *text; /* a sentence, safe to print */
};

typedef ARRAY(struct incident) incident_list;

/*
 * Those that made a finding come first, and may be listed again.  A wait that was hung counts also if it has
 * ended since.
 */
incident_list incidents_find(const struct conditions *conditions, const struct profile *profile,
			     const struct query_options *options);
void incidents_deinit(incident_list *incidents);
