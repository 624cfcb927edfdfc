/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Old names, until ui/ has the new ones. */
#pragma once

#include "analysis/idleness.h"

#define insights idleness
#define insights_create idleness_create
#define insights_destroy idleness_destroy
#define insights_survey idleness_update
#define insights_wait idleness_judge
#define insights_frame_class(insights, frame) query_frame_class(*(struct query **)(insights), frame)
