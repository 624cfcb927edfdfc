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
static bool may_be_go(struct place place, uint64_t pc)
{
	const struct go_table *table = place.image->go;

	return table && (table->shortfall == GO_LACKS_TABLE || go_table_owns(table, pc - place.bias - 1));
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

	struct place place = { site->image, sighting->bias };

	if ((place.image->arch && place.image->arch != walk->arch) ||
	    (site->kind == SITE_NO_CALL && !may_be_go(place, pc)))
		return false;
	walk->registers = *registers;
	walk->interrupted = interrupted;
	walk->place = place;
	walk->site = site;
	return true;
}

bool walk_in_go(const struct walk *walk)
{
	const struct go_table *table = walk->place.image->go;

	return table && go_table_owns(table, walk_address(walk));
}

void walk_add_gap(struct walk *walk)
{
	frame_list *frames = &walk->unwinder->frames;

	if (!walk->trial_depth && (!frames->count || array_last(frames)->image))
		array_push(frames, (struct unwind_frame){ 0 });
}

void walk_wish(struct walk *walk, enum unwind_wish wish)
{
	if (wish != UNWIND_WANTS_REGISTERS || walk->snapshot->origin == SNAPSHOT_BLOCKED)
		walk->wish = walk->wish ?: wish;
}
