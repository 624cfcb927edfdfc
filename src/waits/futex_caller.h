/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the functions that made a futex call say of it: the second witness of futex.h. */
#pragma once

#include "waits/futex.h"

struct futex_caller {
	enum futex_kind kind;
	bool hand_made; /* the C library did not make the call, so its layouts do not apply */
};

struct futex_frame {
	const char *function, *module;
};

/* From a whole stack, innermost first. */
struct futex_caller futex_caller_judge(const struct futex_frame *frames, size_t count);

/* Settles on one kind, and forgets an owner that does not follow from it. */
void futex_caller_reconcile(struct futex *futex, struct futex_caller caller);
