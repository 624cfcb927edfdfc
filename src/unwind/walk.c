/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/walk.h"

#include "runtimes/go/go_table.h"

bool walk_word(struct walk *walk, uint64_t address, uint64_t *word)
{
	if (snapshot_word(walk->snapshot, address, word))
		return true;
	walk->missed = address;
	return false;
}

/* Go's runtime makes up return addresses that follow no call. */
static bool may_be_go(struct code_location location, uint64_t pc)
{
	const struct go_table *table = location.image->go;

	return table &&
	       (table->support_level == GO_LACKS_TABLE || go_table_owns(table, pc - location.bias - 1));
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
	    (info->kind == PC_AFTER_NO_CALL && !may_be_go(location, pc)))
		return false;
	walk->registers = *registers;
	walk->pc_is_exact = pc_is_exact;
	walk->location = location;
	walk->pc_info = info;
	return true;
}

bool walk_in_go(const struct walk *walk)
{
	const struct go_table *table = walk->location.image->go;

	return table && go_table_owns(table, walk_address(walk));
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
