/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/perf_ring.h"

#include <linux/perf_event.h>
#include <string.h>

#include "arch/native.h"
#include "base/macros.h"

void perf_ring_take(struct ring_cursor *cursor, void *bytes, size_t size)
{
	size_t start_at = cursor->at % cursor->size, first = MIN(size, cursor->size - start_at);

	memcpy(bytes, cursor->buffer + start_at, first);
	memcpy((char *)bytes + first, cursor->buffer, size - first);
	cursor->at += size;
}

uint64_t perf_ring_take_word(struct ring_cursor *cursor)
{
	uint64_t word;

	perf_ring_take(cursor, &word, sizeof(word));
	return word;
}

bool perf_ring_take_registers(struct ring_cursor *cursor, struct snapshot *snapshot)
{
	uint64_t values[ARCH_MAX_REGISTERS], abi = perf_ring_take_word(cursor);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	perf_ring_take(cursor, values, sizeof(*values) * (size_t)__builtin_popcountll(native_perf_mask));
	snapshot->origin = SNAPSHOT_PERF;
	snapshot->arch = native_decode_perf(values, abi == PERF_SAMPLE_REGS_ABI_32, &snapshot->registers);
	return true;
}

/* A sample has the size of its stack area, then that area, and then how much of it was filled. */
bool perf_ring_take_stack(struct ring_cursor *cursor, struct snapshot *snapshot)
{
	uint64_t room = perf_ring_take_word(cursor);
	struct ring_cursor after = { cursor->buffer, cursor->size, cursor->at + room };
	uint64_t filled = room ? perf_ring_take_word(&after) : 0;

	filled = MIN(filled, room);
	perf_ring_take(cursor,
		       snapshot_extend(snapshot, snapshot->registers.value[snapshot->arch->sp], filled),
		       filled);
	return filled > 0;
}
