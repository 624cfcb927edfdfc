/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_runtime.h"

#include "process/memory.h"
#include "process/task.h"

/* The collector sets a bit above these while it scans a stack. */
enum { STATUS_MASK = 0xfff };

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

/* It points to an m whose g0 points back. */
static bool is_all_m(const struct go_runtime *runtime, pid_t tid, uint64_t variable)
{
	uint64_t address;
	struct go_m m;
	struct go_g g0;

	return go_read_word(tid, variable, &address) && go_read_m(runtime, tid, address, &m) &&
	       go_read_g(runtime, tid, m.g0, &g0) && g0.m == address;
}

/* It is a slice whose length the code uses too, and which begins with a g. */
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
	struct task_status status;

	if (!runtime->nested)
		return tid;
	return task_read_status(pid, tid, &status) ? status.inner_tid : 0;
}
