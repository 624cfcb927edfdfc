/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Adds kernel stacks to a profile: from /proc for a blocked thread, and from perf for a running one. */
#pragma once

#include "profile/profile.h"
#include "symbols/kallsyms.h"

/* `text` is from kernel_stack_read. */
stack_id kernel_frames_from_text(struct profile *profile, const char *text);

/* Takes return addresses, innermost first.  Sets `*unnamed` if one of them has no name. */
stack_id kernel_frames_from_addresses(struct profile *profile, const struct kallsyms *kallsyms,
				      const uint64_t *addresses, size_t count, bool *unnamed);
