/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Proposes a caller for the walk's current frame, and checks it against that frame alone.  The functions
 * that take a `caller` leave the walk where it is, and make `caller` a copy of it that is one frame up.
 */
#pragma once

#include "unwind/walk.h"

/* A value to try for a register that a row needs and the walk does not know. */
struct register_guess {
	const struct cfi_row *row;
	unsigned number;
	uint64_t value;
};

/* Applies a row of the current frame to `registers`, with the engine that the user chose. */
struct cfi_result candidate_apply_row(const struct walk *walk, const struct cfi_row *row,
				      struct registers *registers);

bool candidate_from_guess(const struct walk *walk, const struct register_guess *guess, struct walk *caller);

/* Takes the word at the stack address `slot` for the return address. */
bool candidate_from_slot(const struct walk *walk, uint64_t slot, struct walk *caller);

/*
 * What the link register holds if the current function's caller will return to `outer_pc`.  0 unless the
 * call there names a function that calls the current one in just one place.
 */
uint64_t candidate_link_register(const struct walk *walk, uint64_t outer_pc);

/* Takes the frame pointer to point at the caller's frame pointer, with the return address above that. */
bool candidate_from_frame_pointer(struct walk *walk, struct walk *caller);

/* Whether a caller's registers, found by rules that may be wrong, can be right. */
bool candidate_is_plausible(const struct walk *walk, const struct registers *caller);

/* Whether the caller's call instruction can lead to the callee's function. */
enum call_link candidate_link(const struct walk *callee, const struct walk *caller);

/* False if the frame pointer is not where the function's prologue puts it. */
bool candidate_has_sound_frame_pointer(const struct walk *walk);

/* Whether the code fixes the size of a frame that has been stepped from, but for alignment. */
bool candidate_has_known_size(const struct walk *walk);
