/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reading the records in a perf event's ring buffer, any of which may wrap around its end. */
#pragma once

#include "process/snapshot.h"

struct ring_cursor {
	const unsigned char *buffer;
	uint64_t size, at;
};

void perf_ring_take(struct ring_cursor *cursor, void *bytes, size_t size);
uint64_t perf_ring_take_word(struct ring_cursor *cursor);

/* Takes PERF_SAMPLE_REGS_USER, and sets the snapshot's origin and ABI too.  False if there are none. */
bool perf_ring_take_registers(struct ring_cursor *cursor, struct snapshot *snapshot);

/* Takes PERF_SAMPLE_STACK_USER, into a snapshot that has its registers.  False if it is empty. */
bool perf_ring_take_stack(struct ring_cursor *cursor, struct snapshot *snapshot);
