/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What wprof says about a run itself: the progress line and the closing summary. */
#pragma once

#include "profile/profile.h"

/* `hint` says how to end the run. */
void run_summary_show_progress(const struct profile *profile, const char *hint);

/* Two or three lines.  The summary's notes are not among them: each was said when it came up. */
void run_summary_print(const struct profile *profile);
