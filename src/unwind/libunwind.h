/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The second engine: libunwind interprets .eh_frame by itself, over the same snapshot. */
#pragma once

#include "unwind/walk.h"

struct libunwind *libunwind_create(void);
void libunwind_destroy(struct libunwind *engine);

/* Whether libunwind can apply this row: it reads only .eh_frame, and only for wprof's own ABI. */
bool libunwind_covers(const struct walk *walk, const struct cfi_row *row);

/* As cfi_apply, for the walk's current frame.  PC becomes 0 at the outermost one. */
struct cfi_result libunwind_apply(struct libunwind *engine, const struct walk *walk,
				  struct registers *registers);
