/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_state.h"

#include <string.h>

static const char state_type;

void hotspot_state_copy(const struct hotspot_vm *vm, uint64_t thread, uint32_t *collections,
			struct snapshot *snapshot)
{
	struct hotspot_state state = { .thread = snapshot->origin == SNAPSHOT_BLOCKED ? thread : 0 };
	struct scatter_read reads[] = {
		{ vm->collections, &state.gc_range.last, sizeof(state.gc_range.last) },
		{ thread + vm->members[HS_THREAD_ANCHOR].offset, &state.anchor, sizeof(state.anchor) },
	};

	memory_read_scattered(snapshot->tid, reads, state.thread ? 2 : 1);
	state.gc_range.first = snapshot_is_still(snapshot) ? state.gc_range.last : *collections;
	if (reads[0].done)
		*collections = state.gc_range.last;
	else
		state.gc_range = HOTSPOT_UNKNOWN_GC_RANGE;
	snapshot_attach(snapshot, &state_type, &state, sizeof(state));
}

struct hotspot_state hotspot_state_of(const struct snapshot *snapshot)
{
	const void *attachment = snapshot_attachment(snapshot, &state_type);
	struct hotspot_state state = { .gc_range = HOTSPOT_UNKNOWN_GC_RANGE };

	if (attachment)
		memcpy(&state, attachment, sizeof(state));
	return state;
}
