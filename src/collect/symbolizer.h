/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Turns unwound frames into stacks of the profile.  A symbolizer also owns what comes before that:
 * the symbols and the unwinder, with every language runtime.  For the collector thread.
 */
#pragma once

#include "profile/profile.h"
#include "unwind/unwind.h"

/* Without `scripts`, no interpreter or virtual machine is read. */
struct symbolizer *symbolizer_create(const struct symbols_options *options, enum unwind_engine engine,
				     bool scripts, struct profile *profile);

/* Call this after every unwind_process of its unwinder has been destroyed. */
void symbolizer_destroy(struct symbolizer *symbolizer);

/* The sampler thread may call this too. */
struct unwinder *symbolizer_unwinder(const struct symbolizer *symbolizer);

/* Interns the result of the latest unwind.  It may load debug files, which can take seconds. */
stack_id symbolizer_stack(struct symbolizer *symbolizer, const struct unwind_result *result);

/* Whether some frame is of generated code, whose name may have yet to be read from its map. */
bool symbolizer_may_rename(const struct symbolizer *symbolizer, const struct unwind_result *result);

/* Whether recent stacks were named from a target's memory, so that a delay may lose the next ones' names. */
bool symbolizer_is_urgent(const struct symbolizer *symbolizer);

/* Drops every profile id that it has cached.  Call this when the profile's entries are renumbered. */
void symbolizer_forget(struct symbolizer *symbolizer);

/* Adds notes to the profile about the files that lacked the most names, or about `all` that lacked any. */
void symbolizer_list_missing(struct symbolizer *symbolizer, bool all);
