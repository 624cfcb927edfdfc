/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From unwound frames to a stack of the profile.  For the collecting thread. */
#pragma once

#include "profile/profile.h"
#include "unwind/unwind.h"

struct symbolizer *symbolizer_create(struct symbols *symbols, struct profile *profile);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* Takes the profile's lock itself, and never holds it while a file loads. */
stack_id symbolizer_stack(struct symbolizer *symbolizer, const struct unwind_result *result);

/* Whether some frame is of generated code, whose name may have yet to be read from its map. */
bool symbolizer_may_rename(const struct unwind_result *result);
