/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/stack_copy.h"

#include <string.h>

#include "base/macros.h"

enum {
	FIRST_REACH_BYTES = 64 << 10,
	MIN_REACH_BYTES = 8 << 10,
	UNMAPPED_REACH_BYTES = 256 << 10,
	MAX_GUARD_BYTES = 1 << 20,
	TOP_MARGIN_BYTES = 256,
	REACH_DECAY_WALKS = 64,
	OTHER_MARGIN_BYTES = 2048,
	KEEP_OTHERS_WALKS = 64,
	MAX_HANDLER_BYTES = 64 << 10,
};

/* Whether a mapping is one thread's stack and nothing else, unlike a heap that holds fibers. */
static bool is_whole_stack(const struct maps *maps, const struct mapping *mapping)
{
	const struct mapping *below = mapping > maps->mappings.items ? mapping - 1 : NULL;

	if (strcmp(mapping->path, "[stack]") == 0)
		return true;
	return below && below->end == mapping->start && !below->readable &&
	       below->end - below->start <= MAX_GUARD_BYTES;
}

/* If the maps are too old to show the stack, the size is generous: the read stops at a guard page. */
static size_t size_to_copy(const struct stack_hints *hints, const struct maps *maps, uint64_t sp)
{
	const struct mapping *mapping = maps_find(maps, sp);
	uint64_t size = hints->reach_bytes ?: FIRST_REACH_BYTES, top = hints->top;

	if (!mapping)
		size = MAX(size, UNMAPPED_REACH_BYTES);
	else if (is_whole_stack(maps, mapping) &&
		 (mapping->end - sp <= SNAPSHOT_MAX_BYTES || size > FIRST_REACH_BYTES))
		size = mapping->end - sp;
	else
		size = MIN(size, mapping->end - sp);
	return sp <= top ? MIN(size, top - sp + TOP_MARGIN_BYTES) : size;
}

/* Copies the red zone too, where a leaf may have saved registers, unless it lies in the guard page. */
static bool copy_from(const struct stack_hints *hints, struct snapshot *snapshot, uint64_t sp)
{
	size_t size = size_to_copy(hints, snapshot->maps, sp), red_zone = snapshot->arch->red_zone_bytes;

	return snapshot_copy(snapshot, sp - red_zone, size + red_zone) || snapshot_copy(snapshot, sp, size);
}

static bool has_copy_of(const struct snapshot *snapshot, uint64_t address)
{
	return snapshot_peek(snapshot, address, 1);
}

/* Whether one copy reaches from the thread's SP up to an address. */
static bool in_first_stack(const struct snapshot *snapshot, uint64_t address)
{
	uint64_t sp = snapshot->registers.value[snapshot->arch->sp];

	return snapshot_peek(snapshot, sp, address - sp);
}

/*
 * A signal handler on an alternate stack has interrupted code on another stack.  This finds the context
 * that the kernel saved, and copies that stack too.
 */
static void follow_signals(const struct stack_hints *hints, struct snapshot *snapshot, uint64_t sp)
{
	const struct arch *arch = snapshot->arch;
	const struct snapshot_region *region = &snapshot->regions[snapshot->region_count - 1];
	size_t context_size = arch->signal_context_bytes, end = MIN(region->size, MAX_HANDLER_BYTES);
	struct registers registers;

	for (size_t at = (sp - region->address) & ~(size_t)(arch->word_size - 1); at + context_size <= end;
	     at += arch->word_size) {
		if (arch->read_signal_context(snapshot->bytes + region->offset + at, &registers) &&
		    !has_copy_of(snapshot, registers.value[arch->sp])) {
			copy_from(hints, snapshot, registers.value[arch->sp]);
			return;
		}
	}
}

void stack_copy(struct stack_hints *hints, struct snapshot *snapshot)
{
	uint64_t sp = snapshot->registers.value[snapshot->arch->sp];

	if (!copy_from(hints, snapshot, sp))
		return;
	/* The search for a signal's context is skipped for a blocked thread, which can be sampled again. */
	if (!hints->others[0] &&
	    (snapshot->origin == SNAPSHOT_BLOCKED || in_first_stack(snapshot, hints->top)))
		return;
	follow_signals(hints, snapshot, sp);
	for (size_t i = 0; i < COUNT_OF(hints->others); i++) {
		uint64_t other = hints->others[i];

		if (other && !has_copy_of(snapshot, other))
			copy_from(hints, snapshot, other);
	}
}

bool stack_copy_falls_short(const struct stack_hints *hints, const struct snapshot *snapshot)
{
	uint64_t sp = snapshot->registers.value[snapshot->arch->sp], top = hints->top;
	const struct mapping *mapping = maps_find(snapshot->maps, sp);

	return sp < top && mapping && top < mapping->end && is_whole_stack(snapshot->maps, mapping) &&
	       !in_first_stack(snapshot, top);
}

void stack_copy_note_complete(struct stack_hints *hints, const struct walk *walk)
{
	const struct snapshot *snapshot = walk->snapshot;
	uint64_t root_sp = walk_sp(walk), reach = hints->reach_bytes ?: FIRST_REACH_BYTES;
	uint64_t depth = root_sp - snapshot->registers.value[walk->arch->sp];

	hints->top = MAX(hints->top, root_sp);
	if (walk->switches || !in_first_stack(snapshot, root_sp)) {
		hints->walks_without_others = 0;
		return;
	}
	if (++hints->walks_without_others == KEEP_OTHERS_WALKS) {
		for (size_t i = 0; i < COUNT_OF(hints->others); i++)
			hints->others[i] = 0;
		hints->next_other = 0;
	}

	/* The reach shrinks slowly, since a thread whose stack was deep is likely to be deep again. */
	reach = MAX(reach - reach / REACH_DECAY_WALKS, 2 * depth + MIN_REACH_BYTES);
	hints->reach_bytes = (uint32_t)MIN(reach, SNAPSHOT_MAX_BYTES);
}

/*
 * Has later snapshots include a stack that a walk entered at an address, and a little below it, where the
 * next walk may enter.  False if there can be no stack there.
 */
static bool add_other(struct stack_hints *hints, const struct maps *maps, uint64_t address)
{
	const struct mapping *mapping = maps_find(maps, address);
	uint64_t start = address - MIN(OTHER_MARGIN_BYTES, mapping ? address - mapping->start : 0);

	hints->walks_without_others = 0;
	if (mapping && !mapping->writable)
		return false;
	for (size_t i = 0; i < COUNT_OF(hints->others); i++) {
		uint64_t other = hints->others[i];

		if (other - start < MIN_REACH_BYTES && maps_find(maps, other) == mapping) {
			hints->others[i] = start;
			return true;
		}
	}
	hints->others[hints->next_other++ % COUNT_OF(hints->others)] = start;
	return true;
}

/* The address in another stack that a walk lacked, or 0 if it only lacked more of the same stack. */
static uint64_t missed_elsewhere(const struct walk *walk)
{
	const struct snapshot *snapshot = walk->snapshot;
	uint64_t sp = walk_sp(walk);

	if (!has_copy_of(snapshot, sp) && !in_first_stack(snapshot, sp))
		return sp;
	if (sp - walk->missed <= snapshot->arch->red_zone_bytes)
		return 0;
	if (walk->missed - sp >= SNAPSHOT_MAX_BYTES ||
	    maps_find(snapshot->maps, walk->missed) != maps_find(snapshot->maps, sp))
		return walk->missed;
	return 0;
}

bool stack_copy_note_truncated(struct stack_hints *hints, const struct walk *walk)
{
	const struct snapshot *snapshot = walk->snapshot;
	uint64_t distance = walk->missed - walk_sp(walk), reach = hints->reach_bytes ?: FIRST_REACH_BYTES;
	uint64_t other = missed_elsewhere(walk);
	bool can_grow = snapshot->origin != SNAPSHOT_PERF && snapshot->byte_count < SNAPSHOT_MAX_BYTES;

	/* Only CFI is believed about another stack: without it, FP may hold any pointer. */
	if (other) {
		bool is_stack = other == walk_sp(walk) || (walk->pc_info && walk->pc_info->has_cfi);

		return is_stack && add_other(hints, snapshot->maps, other) && can_grow;
	}
	if (!can_grow || distance >= SNAPSHOT_MAX_BYTES)
		return false;

	bool was_limited = hints->top || reach < SNAPSHOT_MAX_BYTES;

	hints->top = 0;
	reach = MAX(4 * reach, 2 * (snapshot->byte_count + distance));
	hints->reach_bytes = (uint32_t)MIN(reach, SNAPSHOT_MAX_BYTES);
	return was_limited;
}
