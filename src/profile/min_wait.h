/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --min-wait: holds back the spans of each wait until it has lasted long enough, and drops all others. */
#pragma once

#include "profile/profile.h"

struct gate *gate_create(void);
void gate_destroy(struct gate *gate);

/* Calls `enter` for each span that this one lets through, in order. */
void gate_pass(struct gate *gate, struct profile *profile, const struct span *span,
	       void (*enter)(struct profile *profile, const struct span *span));
