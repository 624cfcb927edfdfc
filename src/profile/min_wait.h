/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --min-wait: holds back the spans of each wait until it has lasted long enough, and drops all others. */
#pragma once

#include "profile/profile.h"

typedef ARRAY(struct span) held_spans;

struct min_wait_filter *min_wait_filter_create(void);
void min_wait_filter_destroy(struct min_wait_filter *filter);

/* Takes a span, and calls `count_span`, in order, for each span that passes as a result. */
void min_wait_filter_pass(struct min_wait_filter *filter, struct profile *profile, const struct span *span,
			  void (*count_span)(struct profile *profile, const struct span *span));

/* For compaction: takes out all the spans that are held back, and puts one in. */
held_spans min_wait_filter_take_held(struct min_wait_filter *filter);
void min_wait_filter_hold(struct min_wait_filter *filter, const struct span *span);
