/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One step up the stack, by what the current frame's code says of itself. */
#pragma once

#include "unwind/walk.h"

/* By a signal's context, CFI or a trace of the code.  STEP_DECLINED if they give no believable caller. */
enum step step_by_rules(struct walk *walk);

/* Applies one of the site's rows, with whichever engine is to, and leaves the walk as it is. */
struct cfi_result step_apply_row(const struct walk *walk, const struct cfi_row *row,
				 struct registers *registers);
