/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/walk.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_NOTES = 32, MAX_NOTE_BYTES = 512 };

bool walk_word(struct walk *walk, uint64_t address, uint64_t *word)
{
	if (snapshot_word(walk->snapshot, address, word))
		return true;
	walk->missed = address;
	return false;
}

static bool has_claim(const struct walk *walk, const struct image *image, uint64_t address,
		      enum runtime_claim least)
{
	array_each(runtime, &walk->thread->process->runtimes)
		if (runtime->ops->claim && runtime->ops->claim(image, address) >= least)
			return true;
	return false;
}

bool walk_enter(struct walk *walk, const struct registers *registers, bool pc_is_exact)
{
	uint64_t pc = registers->value[walk->arch->pc];
	const struct pc_cache_entry *entry =
		pc_cache_find(&walk->unwinder->pc_cache, walk->space, walk->generation, pc, pc_is_exact);
	struct pc_info *info = entry->info;

	if (!info) {
		walk->unmapped_pc = pc;
		return false;
	}

	struct code_location location = { info->image, entry->bias };

	if ((location.image->arch && location.image->arch != walk->arch) ||
	    (info->kind == PC_AFTER_NO_CALL &&
	     !has_claim(walk, location.image, pc - location.bias - 1, RUNTIME_CLAIM_MAYBE)))
		return false;
	walk->registers = *registers;
	walk->pc_is_exact = pc_is_exact;
	walk->location = location;
	walk->pc_info = info;
	return true;
}

bool walk_in_runtime(const struct walk *walk)
{
	return has_claim(walk, walk->location.image, walk_address(walk), RUNTIME_CLAIM_CERTAIN);
}

void walk_add_gap(struct walk *walk)
{
	frame_list *frames = &walk->unwinder->frames;

	if (!walk->validation_depth && (!frames->count || array_last(frames)->image)) {
		walk->unwinder->places[frames->count] = (struct frame_place){ 0 };
		array_push(frames, (struct unwind_frame){ 0 });
	}
}

void walk_splice(struct walk *walk, size_t index, size_t removed, const struct unwind_frame *frames,
		 size_t count)
{
	frame_list *list = &walk->unwinder->frames;
	struct frame_place *places = walk->unwinder->places;

	if (index > list->count || removed > list->count - index)
		return;

	struct frame_place place =
		list->count ? places[MIN(index, list->count - 1)] : (struct frame_place){ 0 };
	size_t outer = list->count - index - removed;

	if (index + count + outer > UNWIND_MAX_FRAMES) {
		walk->complete = false;
		count = MIN(count, UNWIND_MAX_FRAMES - index);
		outer = UNWIND_MAX_FRAMES - index - count;
	}
	memmove(list->items + index + count, list->items + index + removed, outer * sizeof(*frames));
	memmove(places + index + count, places + index + removed, outer * sizeof(*places));
	for (size_t i = 0; i < count; i++) {
		list->items[index + i] = frames[i];
		places[index + i] = frames[i].image ? place : (struct frame_place){ 0 };
	}
	list->count = index + count + outer;
}

void unwinder_note(struct unwinder *unwinder, const char *format, ...)
{
	char text[MAX_NOTE_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (strings_count(&unwinder->notes) <= MAX_NOTES)
		strings_intern(&unwinder->notes, text);
}

void walk_set_retry(struct walk *walk, enum retry_hint retry)
{
	if (retry != RETRY_REGISTERS || walk->snapshot->origin == SNAPSHOT_BLOCKED)
		walk->retry = walk->retry ?: retry;
}
