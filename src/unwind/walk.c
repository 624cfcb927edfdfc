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

	return table && (table->shortfall == GO_LACKS_TABLE || go_table_owns(table, pc - location.bias - 1));
}

bool walk_enter(struct walk *walk, const struct registers *registers, bool interrupted)
{
	uint64_t pc = registers->value[walk->arch->pc];
	const struct sighting *sighting =
		sites_find(&walk->unwinder->sites, walk->space, walk->generation, pc, interrupted);
	struct site *site = sighting->site;

	if (!site) {
		walk->stray_pc = pc;
		return false;
	}

	struct code_location location = { site->image, sighting->bias };

	if ((location.image->arch && location.image->arch != walk->arch) ||
	    (site->kind == SITE_NO_CALL && !may_be_go(location, pc)))
		return false;
	walk->registers = *registers;
	walk->interrupted = interrupted;
	walk->location = location;
	walk->site = site;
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

	if (!walk->trial_depth && (!frames->count || array_last(frames)->image))
		array_push(frames, (struct unwind_frame){ 0 });
}

void walk_set_retry(struct walk *walk, enum retry_hint retry)
{
	if (retry != RETRY_REGISTERS || walk->snapshot->origin == SNAPSHOT_BLOCKED)
		walk->retry = walk->retry ?: retry;
}
