/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Findings in plain sentences: who, for how much of their time, waiting for what, where, and behind whom. */
#pragma once

#include "analysis/finding.h"
#include "analysis/wording.h"

const char *sentence_of_finding(struct wording *wording, const struct breakdown *breakdown,
				const struct finding *finding);

/* For a profile without findings.  `doubt` is its largest wait that may not be idle, or NULL. */
const char *sentence_of_calm(struct wording *wording, const struct breakdown *breakdown,
			     const struct finding *doubt);
