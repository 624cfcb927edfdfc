/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_runtime.h"

#include <string.h>

#include "base/macros.h"
#include "process/memory.h"
#include "process/task.h"

/* Go's garbage collector sets a higher bit of a g's status while it scans the stack. */
enum { STATUS_MASK = 0xfff };

/* Go only estimates the top of g0's stack, and badly on a thread that C created.  Copy this much more. */
enum { OWN_SLACK_BYTES = 256, FOREIGN_SLACK_BYTES = 128 << 10, MAX_G0_BYTES = 4 << 20 };

static const char state_type[] = "struct go_state";

bool go_read_word(pid_t tid, uint64_t address, uint64_t *word)
{
	return memory_read(tid, address, word, sizeof(*word)) == sizeof(*word);
}

bool go_read_m(const struct go_runtime *runtime, pid_t tid, uint64_t address, struct go_m *m)
{
	const struct go_layout *layout = &runtime->layout;
	char copy[GO_MAX_STRUCT_BYTES];

	if (!address || memory_read(tid, address, copy, layout->m_bytes) != layout->m_bytes)
		return false;
	*m = (struct go_m){
		.g0 = go_layout_field(layout, copy, GO_M_G0),
		.current_g = go_layout_field(layout, copy, GO_M_CURRENT_G),
		.locked_g = go_layout_field(layout, copy, GO_M_LOCKED_G),
		.next = go_layout_field(layout, copy, GO_M_NEXT),
		.vdso_sp = go_layout_field(layout, copy, GO_M_VDSO_SP),
		.vdso_pc = go_layout_field(layout, copy, GO_M_VDSO_PC),
		.tid = go_layout_field(layout, copy, GO_M_TID),
		.c_calls = go_layout_field(layout, copy, GO_M_C_CALLS),
		.c_calls_made = go_layout_field(layout, copy, GO_M_C_CALLS_MADE),
	};
	return true;
}

struct go_g go_parse_g(const struct go_runtime *runtime, uint64_t address, const void *copy)
{
	const struct go_layout *layout = &runtime->layout;

	return (struct go_g){
		.address = address,
		.stack_low = go_layout_field(layout, copy, GO_G_STACK_LOW),
		.stack_high = go_layout_field(layout, copy, GO_G_STACK_HIGH),
		.saved_sp = go_layout_field(layout, copy, GO_G_SAVED_SP),
		.saved_pc = go_layout_field(layout, copy, GO_G_SAVED_PC),
		.saved_lr = go_layout_field(layout, copy, GO_G_SAVED_LR),
		.call_sp = go_layout_field(layout, copy, GO_G_CALL_SP),
		.call_pc = go_layout_field(layout, copy, GO_G_CALL_PC),
		.start_pc = go_layout_field(layout, copy, GO_G_START_PC),
		.m = go_layout_field(layout, copy, GO_G_M),
		.locked_m = go_layout_field(layout, copy, GO_G_LOCKED_M),
		.status = (uint32_t)go_layout_field(layout, copy, GO_G_STATUS) & STATUS_MASK,
		.reason = (uint32_t)go_layout_field(layout, copy, GO_G_REASON),
	};
}

bool go_read_g(const struct go_runtime *runtime, pid_t tid, uint64_t address, struct go_g *g)
{
	char copy[GO_MAX_STRUCT_BYTES];

	if (!address || memory_read(tid, address, copy, runtime->layout.g_bytes) != runtime->layout.g_bytes)
		return false;
	*g = go_parse_g(runtime, address, copy);
	return true;
}

/* Whether a variable is runtime.allm: it points to an m whose g0 points back. */
static bool is_all_m(const struct go_runtime *runtime, pid_t tid, uint64_t variable)
{
	uint64_t address;
	struct go_m m;
	struct go_g g0;

	return go_read_word(tid, variable, &address) && go_read_m(runtime, tid, address, &m) &&
	       go_read_g(runtime, tid, m.g0, &g0) && g0.m == address;
}

/* Whether a variable is runtime.allgs: a slice that begins with a g, and whose length the code uses too. */
static bool is_all_g(const struct go_runtime *runtime, pid_t tid, uint64_t variable)
{
	const struct go_candidates *candidates = &runtime->layout.all_g;
	struct {
		uint64_t items, length, capacity;
	} slice;
	bool length_used = false;
	uint64_t first;
	struct go_g g;

	for (unsigned i = 0; i < candidates->count; i++)
		length_used |= candidates->addresses[i] + runtime->bias == variable + sizeof(slice.items);
	return length_used && memory_read(tid, variable, &slice, sizeof(slice)) == sizeof(slice) &&
	       slice.length && slice.length <= slice.capacity && slice.capacity <= UINT32_MAX &&
	       go_read_word(tid, slice.items, &first) && go_read_g(runtime, tid, first, &g) &&
	       g.status <= GO_DEAD_EXTRA && g.stack_low <= g.stack_high;
}

static uint64_t choose(const struct go_runtime *runtime, pid_t tid, const struct go_candidates *candidates,
		       bool (*fits)(const struct go_runtime *, pid_t, uint64_t))
{
	for (unsigned i = 0; i < candidates->count; i++)
		if (fits(runtime, tid, candidates->addresses[i] + runtime->bias))
			return candidates->addresses[i] + runtime->bias;
	return 0;
}

uint64_t go_runtime_find_all_m(const struct go_runtime *runtime, pid_t tid)
{
	return runtime->all_m ? runtime->all_m : choose(runtime, tid, &runtime->layout.all_m, is_all_m);
}

bool go_runtime_locate(struct go_runtime *runtime, pid_t tid)
{
	runtime->all_m = go_runtime_find_all_m(runtime, tid);
	runtime->all_g = choose(runtime, tid, &runtime->layout.all_g, is_all_g);
	return runtime->all_m && runtime->all_g;
}

bool go_runtime_is_mapped(const struct go_runtime *runtime, const struct maps *maps)
{
	const struct mapping *mapping = maps_find(maps, runtime->text);

	return mapping && mapping->executable && mapping->inode == runtime->inode;
}

pid_t go_runtime_tid(const struct go_runtime *runtime, pid_t pid, pid_t tid)
{
	return runtime->nested ? task_read_inner_tid(pid, tid) : tid;
}

void go_state_store(const struct go_state *state, struct snapshot *snapshot)
{
	snapshot_attach(snapshot, &state_type, state, sizeof(*state));
}

bool go_state_load(struct go_state *state, const struct snapshot *snapshot)
{
	const void *copy = snapshot_attachment(snapshot, &state_type);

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
