/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A visit to one thread: finds out whether its last sample still holds, and if not takes a new one. */
#pragma once

#include "sampler/sampler_state.h"

enum visit_result {
	VISIT_UNCHANGED,
	VISIT_SAMPLED,
	VISIT_GONE, /* the thread has been freed */
};

/* With `thorough`, also checks what can change while a thread does not run: its name, and whether it woke. */
enum visit_result visit(struct sampler_state *sampler, struct target_thread *thread, bool thorough);
