/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One look at one thread. */
#pragma once

#include "sampler/sampler_state.h"

enum visit_result {
	VISIT_UNCHANGED,
	VISIT_SAMPLED,
	VISIT_GONE, /* the subject has been freed */
};

/* With `thorough`, also looks at what can change while it does not run: its name, and whether it woke. */
enum visit_result visit(struct sampler_state *sampler, struct target_thread *thread, bool thorough);
