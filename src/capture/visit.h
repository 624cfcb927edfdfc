/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One look at one thread. */
#pragma once

#include "capture/capture.h"

enum visit_result {
	VISIT_UNCHANGED,
	VISIT_SAMPLED,
	VISIT_GONE, /* the subject has been freed */
};

/* With `thorough`, also looks for what can change without the thread running: its name, and whether it has
 * woken. */
enum visit_result visit(struct capture *capture, struct subject *subject, bool thorough);
