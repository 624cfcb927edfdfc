/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_frames.h"

#include "base/macros.h"

enum {
	PROOF_FRAMES = 3, /* how many more frames must follow from a caller that is a guess */
	MAX_PROPOSALS = 8,
	MAX_STUB_BYTES = 4096,	  /* of a stub's frame, with all the registers that it may save */
	CALL_SP_SLACK_BYTES = 32, /* how far SP may be from a call's, around the call */
	MAX_WRAPPER_DISTANCE = 64 << 10,
	MAX_PREFETCHED = 1024,
};

struct proposals {
	struct hotspot_frame items[MAX_PROPOSALS];
	size_t count;
};

static const struct hotspot_vm *vm_of(const struct hotspot_frames *frames)
{
	return frames->code->methods.checker.reader.vm;
}

/* 0 if the word is not in the snapshot. */
static uint64_t word_at(const struct hotspot_frames *frames, uint64_t address)
{
	uint64_t word;

	return snapshot_word(frames->snapshot, address, &word) ? word : 0;
}

static uint64_t register_value(const struct hotspot_frames *frames, unsigned number)
{
	return registers_has(frames->registers, number) ? frames->registers->value[number] : 0;
}

void hotspot_frames_prefetch(struct hotspot_frames *frames, struct hotspot_stamp *other)
{
	const struct snapshot *snapshot = frames->snapshot;
	const struct hotspot_methods *methods = &frames->code->methods;
	struct hotspot_stamp *stamps[MAX_PREFETCHED];
	uint64_t slot = snapshot->registers.value[snapshot->arch->sp];
	uint64_t pc = snapshot->registers.value[snapshot->arch->pc];
	uint64_t fp = snapshot->registers.value[snapshot->arch->fp];
	size_t count = 0;

	stamps[count++] = other;
	/* Below each return address lies the FP that goes with it. */
	for (bool exact = true; count + 2 <= MAX_PREFETCHED; exact = false, slot += HOTSPOT_WORD) {
		struct hotspot_blob *blob = hotspot_vm_code_heap(vm_of(frames), pc) ?
						    hotspot_code_cached_blob(frames->code, pc, exact) :
						    NULL;

		if (blob)
			stamps[count++] = &blob->stamp;
		if (blob && blob->kind == HOTSPOT_INTERPRETER) {
			stamps[count] =
				hotspot_methods_stamp(methods, word_at(frames, fp - HOTSPOT_AMD64_METHOD));
			count += stamps[count] != NULL;
		}
		fp = pc;
		if (!snapshot_word(snapshot, slot, &pc))
			break;
	}
	hotspot_stamp_check_all(stamps, count, &methods->checker);
}

/* The SP with which an interpreted frame is calling a method, or 0.  JDK 22 saves it as words from FP. */
static uint64_t call_sp(const struct hotspot_frames *frames, uint64_t fp)
{
	uint64_t saved = word_at(frames, fp - HOTSPOT_AMD64_CALL_SP);

	return (int64_t)saved < 0 ? fp + saved * HOTSPOT_WORD : saved;
}

static bool has_own_fp(const struct hotspot_frames *frames, const struct hotspot_frame *frame)
{
	uint64_t lowest = frame->fp - hotspot_amd64_bytecode_slot(vm_of(frames)->version);
	uint64_t calling = call_sp(frames, frame->fp);

	if (frame->fp % HOTSPOT_WORD || frame->fp < frame->sp || lowest < frame->sp)
		return false;
	if (frame->follows_java)
		return frame->sp <= calling + CALL_SP_SLACK_BYTES && calling <= lowest;
	/* Otherwise FP may be left over from a frame further out, which is then calling a method. */
	return !calling || calling - frame->sp + CALL_SP_SLACK_BYTES <= 2 * CALL_SP_SLACK_BYTES;
}

static bool read_interpreted(struct hotspot_frames *frames, struct hotspot_frame *frame)
{
	struct hotspot_methods *methods = &frames->code->methods;
	uint64_t slot = frame->fp - hotspot_amd64_bytecode_slot(vm_of(frames)->version);
	const struct hotspot_method *method =
		has_own_fp(frames, frame) ?
			hotspot_methods_find(methods, word_at(frames, frame->fp - HOTSPOT_AMD64_METHOD)) :
			NULL;

	if (!method)
		return false;

	/* The slot is written only at calls.  During a collection, JDK 8 keeps an index there. */
	uint64_t saved = word_at(frames, slot);
	uint64_t index = saved < method->bytecode_size ? saved : saved - method->bytecode;
	uint64_t running = register_value(frames, HOTSPOT_AMD64_BYTECODE) - method->bytecode;

	if (index >= method->bytecode_size && method->bytecode_size)
		return false;
	if (frame->pc_is_exact && running < method->bytecode_size)
		index = running;
	frame->interpreted = hotspot_methods_scope(methods, method, (uint32_t)index);
	frame->is_doubtful = hotspot_stamp_is_too_new(&method->stamp, &methods->checker);
	return true;
}

bool hotspot_frames_enter(struct hotspot_frames *frames, struct hotspot_frame *frame)
{
	frame->site = hotspot_code_site(frames->code, frame->pc, frame->pc_is_exact);

	const struct hotspot_blob *blob = frame->site.blob;

	if (!blob)
		return false;
	if (frame->pc == blob->deopt_handlers[0] || frame->pc == blob->deopt_handlers[1])
		frame->site = hotspot_code_site(frames->code,
						word_at(frames, frame->sp + blob->original_pc_offset), false);
	frame->is_doubtful = hotspot_stamp_is_too_new(&blob->stamp, &frames->code->methods.checker);
	frame->is_interpreted = blob->kind == HOTSPOT_INTERPRETER && read_interpreted(frames, frame);
	return frame->site.blob == blob;
}

bool hotspot_frames_is_entry(const struct hotspot_frames *frames, const struct hotspot_frame *frame)
{
	return frame->pc == vm_of(frames)->call_stub_return;
}

bool hotspot_frames_is_barrier(const struct hotspot_frames *frames, const struct hotspot_frame *frame)
{
	return vm_of(frames)->version >= 19 && frame->follows_java &&
	       frame->site.blob->kind == HOTSPOT_STUB && !frame->site.code.follows_call;
}

static bool is_at_call(struct hotspot_frames *frames, struct hotspot_frame *frame)
{
	if (frame->sp % HOTSPOT_WORD || !hotspot_frames_enter(frames, frame))
		return false;
	if (hotspot_frames_is_entry(frames, frame))
		return frame->fp > frame->sp &&
		       word_at(frames, frame->fp - HOTSPOT_AMD64_CALL_WRAPPER) - frame->fp <
			       MAX_WRAPPER_DISTANCE;
	if (frame->site.blob->kind == HOTSPOT_INTERPRETER)
		return frame->is_interpreted;
	return frame->site.is_safepoint || frame->site.code.follows_call ||
	       hotspot_frames_is_barrier(frames, frame);
}

static void propose(struct proposals *proposals, const struct hotspot_frame *callee, uint64_t pc, uint64_t sp,
		    uint64_t fp)
{
	if (pc && (sp > callee->sp || (sp == callee->sp && callee->pc_is_exact)))
		proposals->items[proposals->count++] =
			(struct hotspot_frame){ pc, sp, fp,
						.follows_java = callee->site.blob->kind != HOTSPOT_STUB };
}

/* Proposes that the return address lies this far above SP. */
static void propose_at(const struct hotspot_frames *frames, struct proposals *proposals,
		       const struct hotspot_frame *frame, uint64_t offset, bool saved_fp)
{
	uint64_t slot = frame->sp + offset;

	propose(proposals, frame, word_at(frames, slot), slot + HOTSPOT_WORD,
		saved_fp ? word_at(frames, slot - HOTSPOT_WORD) : frame->fp);
}

static void propose_by_fp(const struct hotspot_frames *frames, struct proposals *proposals,
			  const struct hotspot_frame *frame, uint64_t sp)
{
	propose(proposals, frame, word_at(frames, frame->fp + HOTSPOT_AMD64_RETURN_ADDRESS), sp,
		word_at(frames, frame->fp));
}

/* For a thread that is entering or leaving an interpreted method, which has no whole frame then. */
static void propose_in_transit(const struct hotspot_frames *frames, struct proposals *proposals,
			       const struct hotspot_frame *frame)
{
	uint64_t entry_sp = register_value(frames, HOTSPOT_AMD64_ENTRY_CALLER_SP);
	uint64_t exit_sp = register_value(frames, HOTSPOT_AMD64_EXIT_CALLER_SP);

	if (frame->fp - frame->sp <= hotspot_amd64_bytecode_slot(vm_of(frames)->version))
		propose_by_fp(frames, proposals, frame,
			      frame->fp == frame->sp ? entry_sp :
						       word_at(frames, frame->fp - HOTSPOT_AMD64_CALLER_SP));
	propose(proposals, frame, word_at(frames, frame->sp), entry_sp, frame->fp);
	propose(proposals, frame, register_value(frames, HOTSPOT_AMD64_ENTRY_RETURN), entry_sp, frame->fp);
	propose(proposals, frame, word_at(frames, frame->sp), exit_sp, frame->fp);
	propose(proposals, frame, register_value(frames, HOTSPOT_AMD64_EXIT_RETURN), exit_sp, frame->fp);
	propose_at(frames, proposals, frame, 0, false);
}

/* Most stubs keep a frame pointer.  In one that does not, the register may hold an interpreted frame's. */
static bool may_have_stub_fp(struct hotspot_frames *frames, const struct hotspot_frame *frame)
{
	struct hotspot_frame outer = { .sp = frame->sp, .fp = frame->fp };

	if (hotspot_frames_is_barrier(frames, frame))
		return true;
	outer.follows_java = call_sp(frames, frame->fp);
	return frame->fp - frame->sp < MAX_STUB_BYTES && !read_interpreted(frames, &outer);
}

/* In order, the likeliest first. */
static void propose_callers(struct hotspot_frames *frames, const struct hotspot_frame *frame,
			    struct proposals *proposals)
{
	const struct hotspot_site *site = &frame->site;
	const struct hotspot_blob *blob = site->blob;

	proposals->count = 0;
	if (frame->is_interpreted) {
		propose_by_fp(frames, proposals, frame, word_at(frames, frame->fp - HOTSPOT_AMD64_CALLER_SP));
		return;
	}
	if (blob->kind == HOTSPOT_INTERPRETER || blob->kind == HOTSPOT_ADAPTER) {
		if (frame->pc_is_exact)
			propose_in_transit(frames, proposals, frame);
		/* An adapter keeps its first SP in a register while it calls the JVM. */
		if (blob->kind == HOTSPOT_ADAPTER)
			propose_at(frames, proposals, frame,
				   register_value(frames, HOTSPOT_AMD64_ENTRY_CALLER_SP) - frame->sp, false);
		return;
	}
	if (!site->is_safepoint && site->code.return_offset >= 0 && !hotspot_frames_is_barrier(frames, frame))
		propose_at(frames, proposals, frame, (uint64_t)site->code.return_offset, site->code.saved_fp);
	if (blob->frame_bytes)
		propose_at(frames, proposals, frame, blob->frame_bytes - HOTSPOT_WORD, true);
	if (frame->pc_is_exact)
		propose_at(frames, proposals, frame, 0, false);
	if (blob->kind == HOTSPOT_STUB && may_have_stub_fp(frames, frame))
		propose_by_fp(frames, proposals, frame, frame->fp + HOTSPOT_AMD64_LINK_BYTES);
}

/* The highest address that a step from this frame reads, if its layout is known. */
static uint64_t last_word(const struct hotspot_frame *frame)
{
	if (frame->site.blob->kind == HOTSPOT_INTERPRETER && frame->fp - frame->sp < SNAPSHOT_MAX_BYTES)
		return frame->fp + HOTSPOT_AMD64_RETURN_ADDRESS;
	return frame->sp + MAX(frame->site.blob->frame_bytes, HOTSPOT_WORD) - HOTSPOT_WORD;
}

/* Sets `missed` and returns true if the frame reaches past the snapshot. */
static bool note_if_cut_off(struct hotspot_frames *frames, const struct hotspot_frame *frame)
{
	if (!frame->site.blob || snapshot_peek(frames->snapshot, last_word(frame), HOTSPOT_WORD))
		return false;
	frames->missed = last_word(frame);
	return true;
}

static bool is_called_from_c(const struct hotspot_frames *frames, const struct hotspot_frame *frame,
			     const struct hotspot_frame *caller)
{
	const struct hotspot_blob *blob = frame->site.blob;

	return blob->kind == HOTSPOT_STUB && frames->is_c_call(frames->context, caller->pc, blob->is_upcall);
}

/* NOLINTNEXTLINE(misc-no-recursion): to a depth of PROOF_FRAMES */
static bool has_callers(struct hotspot_frames *frames, struct hotspot_frame *frame, unsigned count)
{
	struct proposals proposals;

	if (!is_at_call(frames, frame))
		return false;
	if (!count || hotspot_frames_is_entry(frames, frame))
		return true;
	propose_callers(frames, frame, &proposals);
	for (size_t i = 0; i < proposals.count; i++)
		if (has_callers(frames, &proposals.items[i], count - 1) ||
		    is_called_from_c(frames, frame, &proposals.items[i]))
			return true;
	return false;
}

bool hotspot_frames_is_sound(struct hotspot_frames *frames, struct hotspot_frame *frame)
{
	return has_callers(frames, frame, PROOF_FRAMES);
}

/* For a stub that keeps no frame pointer: the nearest return address of a call of that very blob. */
static bool search_for_caller(struct hotspot_frames *frames, const struct hotspot_frame *frame,
			      struct hotspot_frame *caller)
{
	const struct hotspot_blob *blob = frame->site.blob;

	for (uint64_t slot = frame->sp; slot - frame->sp < MAX_STUB_BYTES; slot += HOTSPOT_WORD) {
		*caller = (struct hotspot_frame){ word_at(frames, slot), slot + HOTSPOT_WORD, frame->fp };
		if (hotspot_frames_enter(frames, caller) &&
		    caller->site.code.call_target - blob->code < blob->end - blob->code)
			return hotspot_frames_is_sound(frames, caller);
	}
	return false;
}

bool hotspot_frames_find_caller(struct hotspot_frames *frames, const struct hotspot_frame *frame,
				struct hotspot_frame *caller)
{
	bool is_certain = frame->is_interpreted || frame->site.is_safepoint;
	struct proposals proposals;

	propose_callers(frames, frame, &proposals);
	for (size_t i = 0; i < proposals.count; i++) {
		*caller = proposals.items[i];
		if (has_callers(frames, caller, is_certain ? 0 : PROOF_FRAMES) ||
		    is_called_from_c(frames, frame, caller))
			return true;
		note_if_cut_off(frames, caller);
	}
	return !note_if_cut_off(frames, frame) && frame->site.blob->kind == HOTSPOT_STUB &&
	       search_for_caller(frames, frame, caller);
}
