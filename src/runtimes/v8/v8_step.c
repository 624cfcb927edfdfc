/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_step.h"

#include <string.h>

enum { MAX_EXIT_FRAME_BYTES = 512, LOWEST_CODE = 0x10000 };

static bool read_code(void *context, uint64_t address, void *buffer, size_t size)
{
	struct walk *walk = context;
	struct code_location location = address_space_find_code(walk->space, address);

	if (!location.image || location.image->generated)
		return late_read(&walk->unwinder->reader, address, buffer, size);

	const void *bytes = image_bytes(location.image, address - location.bias, size);

	if (bytes)
		memcpy(buffer, bytes, size);
	return bytes;
}

struct v8_amd64_reader v8_step_reader(struct walk *walk)
{
	return (struct v8_amd64_reader){ walk->arch, read_code, walk };
}

bool v8_step_has_type(const struct walk *walk, const struct v8_frame *frame, int type)
{
	return type > 0 && v8_process_slot(walk, frame, V8_AMD64_TYPE_SLOT) == 2 * (uint64_t)type;
}

/* The builtins need not have symbols, but they are nearly all of V8's image that has no CFI. */
static bool is_in_v8(const struct walk *walk)
{
	const struct image *image = walk->location.image;

	return image->generated ||
	       (image == v8_process_engine(walk)->image && !pc_cache_cfi_row(walk->pc_info));
}

static bool enter(const struct walk *walk, const struct v8_frame *frame, struct walk *caller)
{
	*caller = *walk;
	walk_move(caller, frame->pc, frame->sp);
	registers_set(&caller->registers, walk->arch->fp, frame->fp);
	return walk_enter(caller, &caller->registers, false);
}

/* A blocked thread's FP is unknown unless C++ saved it.  The frame that calls C++ holds its own SP. */
static uint64_t find_frame_pointer(const struct walk *walk)
{
	uint64_t sp = walk_sp(walk), word;

	if (registers_has(&walk->registers, walk->arch->fp))
		return walk->registers.value[walk->arch->fp];
	for (uint64_t slot = sp; slot < sp + MAX_EXIT_FRAME_BYTES && !walk->pc_is_exact; slot += V8_WORD)
		if (snapshot_word(walk->snapshot, slot, &word) && word == sp)
			return slot - (uint64_t)V8_AMD64_EXIT_SP_SLOT;
	return 0;
}

static bool is_in_maps(const struct walk *walk, uint64_t pc)
{
	return address_space_find_code(walk->space, pc - 1).image;
}

/* V8 maps new pages of code all the time, and node 18 also takes away their right to run while it writes. */
static bool is_return_address(struct walk *walk, uint64_t pc)
{
	struct v8_amd64_reader reader = v8_step_reader(walk);

	return pc >= LOWEST_CODE && v8_amd64_follows_call(&reader, pc);
}

/* Finds where code that has no frame returns to.  Code that shifts arguments holds that in a register. */
static bool find_return(struct walk *walk, int64_t offset, struct v8_frame *caller)
{
	const uint64_t slots[] = { walk_sp(walk) + (uint64_t)MAX(offset, 0), walk_sp(walk) };

	for (size_t i = 0; i < COUNT_OF(slots); i++) {
		caller->sp = slots[i] + V8_WORD;
		if (snapshot_word(walk->snapshot, slots[i], &caller->pc) &&
		    is_return_address(walk, caller->pc))
			return true;
	}
	caller->sp = walk_sp(walk);
	for (unsigned i = 0; i < walk->arch->register_count; i++) {
		caller->pc = walk->registers.value[i];
		if (i != walk->arch->pc && registers_has(&walk->registers, i) &&
		    is_in_maps(walk, caller->pc) && is_return_address(walk, caller->pc))
			return true;
	}
	return false;
}

/* Replaces a frame that is built by its caller. */
static enum step follow_frame_pointer(struct walk *walk, struct v8_frame *frame)
{
	const struct maps *maps = walk->snapshot->maps;
	uint64_t fp = frame->fp, sp = frame->sp;

	if (fp < sp || fp % V8_WORD ||
	    (!walk_has_word(walk, fp) && maps_find(maps, fp) != maps_find(maps, sp)))
		return STEP_DECLINED;
	*frame = (struct v8_frame){ .sp = fp + V8_AMD64_CALLER_SP };
	return walk_word(walk, fp, &frame->fp) && walk_word(walk, fp + V8_AMD64_RETURN_SLOT, &frame->pc) ?
		       STEP_MOVED :
		       STEP_LOST;
}

/*
 * Moves the walk to a caller, or past any that it cannot enter: those whose code the maps lack, and those
 * that the deoptimizer has made up, which return to the start of a builtin.
 */
static enum step move_to(struct walk *walk, struct v8_frame frame, bool must_be_v8)
{
	struct v8_engine *engine = v8_process_engine(walk);
	enum step step = STEP_MOVED;
	struct walk caller;

	while (step == STEP_MOVED && !enter(walk, &frame, &caller)) {
		const struct image *image = address_space_find_code(walk->space, frame.pc - 1).image;

		if (engine->frames.count >= UNWIND_MAX_FRAMES ||
		    (image ? image != engine->image : !is_return_address(walk, frame.pc)))
			return STEP_DECLINED;
		if (!image)
			walk_set_retry(walk, RETRY_MAPS);
		frame.index = walk->unwinder->frames.count;
		must_be_v8 = frame.is_builtin = image;
		array_push(&engine->frames, frame);
		step = follow_frame_pointer(walk, &frame);
	}
	if (step != STEP_MOVED)
		return step;
	if (must_be_v8 && !is_in_v8(&caller))
		return STEP_DECLINED;
	*walk = caller;
	return STEP_MOVED;
}

/* C++ calls only one builtin.  Other code without CFI that it calls need not have a frame pointer. */
static enum step leave_frame(struct walk *walk, struct v8_frame frame)
{
	const struct v8_layout *layout = &v8_process_engine(walk)->layout;
	bool must_be_v8 = frame.is_builtin && !v8_step_has_type(walk, &frame, layout->frame_type.entry) &&
			  !v8_step_has_type(walk, &frame, layout->frame_type.construct_entry);
	enum step step = follow_frame_pointer(walk, &frame);

	return step == STEP_MOVED ? move_to(walk, frame, must_be_v8) : step;
}

static enum step leave_frameless(struct walk *walk, struct v8_frame frame, int64_t return_offset)
{
	struct v8_frame caller = { .fp = frame.fp };

	if (find_return(walk, return_offset, &caller))
		return move_to(walk, caller, frame.is_builtin);

	enum step step = leave_frame(walk, frame);

	if (step == STEP_MOVED)
		walk_add_gap(walk);
	return step;
}

enum step v8_step(struct walk *walk)
{
	struct v8_engine *engine = v8_process_engine(walk);

	if (!engine || walk->arch != engine->image->arch || !is_in_v8(walk))
		return STEP_DECLINED;

	struct v8_frame frame = { .index = walk->unwinder->frames.count - 1,
				  .is_listed = true,
				  .is_builtin = !walk->location.image->generated,
				  .pc_is_exact = walk->pc_is_exact,
				  .pc = walk_pc(walk),
				  .sp = walk_sp(walk),
				  .fp = find_frame_pointer(walk) };
	struct v8_amd64_reader reader = v8_step_reader(walk);
	struct v8_amd64_frame shape = { V8_FRAME_BUILT };

	if (walk->pc_is_exact)
		shape = v8_amd64_find_frame(&reader, frame.pc);
	array_push(&engine->frames, frame);
	if (!frame.fp)
		return STEP_DECLINED;
	/* Code that only loops or jumps is a builtin that passes a call on, or else a function's loop. */
	if (shape.state == V8_FRAME_BUILT || (shape.state == V8_FRAME_UNDECIDED && !frame.is_builtin))
		return leave_frame(walk, frame);
	array_last(&engine->frames)->fp = 0;
	return leave_frameless(walk, frame, shape.return_offset);
}
