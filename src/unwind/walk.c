/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/walk.h"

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

	if (!walk->validation_depth && (!frames->count || array_last(frames)->image))
		array_push(frames, (struct unwind_frame){ 0 });
}

void walk_set_retry(struct walk *walk, enum retry_hint retry)
{
	if (retry != RETRY_REGISTERS || walk->snapshot->origin == SNAPSHOT_BLOCKED)
		walk->retry = walk->retry ?: retry;
}
