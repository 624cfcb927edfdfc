/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What wprof says about a run itself: the progress line, the closing summary and --stats. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* `hint` says how to end the run. */
void run_summary_show_progress(const struct profile *profile, const char *hint);

/* Two or three lines.  The summary's notes are not among them: each was said when it came up. */
void run_summary_print_summary(const struct profile *profile);

void run_summary_write_stats(FILE *out, const struct profile *profile);
