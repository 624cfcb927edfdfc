/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From unwound frames to a stack of the profile.  For the collecting thread. */
#pragma once

#include "profile/profile.h"
#include "unwind/unwind.h"

struct namer *namer_create(struct symbols *symbols, struct profile *profile);
void namer_destroy(struct namer *namer);

/* Takes the profile's lock itself, and never holds it while a file loads. */
stack_id namer_stack(struct namer *namer, const struct unwind_result *result);

/* Whether some frame is of generated code, whose name may have yet to be read from its map. */
bool namer_may_rename(const struct unwind_result *result);
