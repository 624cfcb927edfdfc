/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_state.h"

#include <string.h>

#include "base/macros.h"

#define STATE_ADDRESS (UINT64_C(1) << 63)

/* The runtime guesses the top of a stack that C made, and well only where it began the thread itself. */
enum { OWN_SLACK_BYTES = 256, FOREIGN_SLACK_BYTES = 128 << 10, MAX_G0_BYTES = 4 << 20 };

void go_state_store(const struct go_state *state, struct snapshot *snapshot)
{
	snapshot_add(snapshot, STATE_ADDRESS, state, sizeof(*state));
}

bool go_state_load(struct go_state *state, const struct snapshot *snapshot)
{
	const void *copy = snapshot_peek(snapshot, STATE_ADDRESS, sizeof(*state));

	if (copy)
		memcpy(state, copy, sizeof(*state));
	return copy;
}

size_t go_state_g0_bytes(const struct go_state *state, const struct maps *maps, uint64_t from)
{
	const struct mapping *mapping = maps_find(maps, from);
	uint64_t top = MAX(from, state->g0.stack_high) +
		       (go_g_is_foreign(&state->goroutine) ? FOREIGN_SLACK_BYTES : OWN_SLACK_BYTES);

	if (mapping && go_g_is_foreign(&state->goroutine))
		top = MIN(top, mapping->end);
	return MIN(top - from, MAX_G0_BYTES);
}
