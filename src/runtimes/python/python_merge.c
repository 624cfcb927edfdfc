/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_merge.h"

#include <string.h>

#include "base/alloc.h"
#include "runtimes/python/python_copy.h"
#include "runtimes/python/python_cpu.h"
#include "runtimes/python/python_reader.h"

#define NOWHERE SIZE_MAX

/* The user is told of gaps in samples by perf once there are this many, and they are one walk in so many. */
enum { NOTABLE_UNPROVEN = 20, NOTABLE_DIVISOR = 20 };

enum { MAX_RETRIES = 8 };

struct merge {
	struct walk *walk;
	const struct python_runtime *runtime;
	const struct unwind_frame *native;
	const struct frame_place *places;
	size_t native_count;
	struct python_copy copy;
	const unsigned char *copied; /* the frames, texts and bitmap */
};

static const struct unwind_frame gap;

static bool is_evaluator(const struct merge *merge, size_t index)
{
	const struct unwind_frame *frame = &merge->native[index];
	const struct image_range *parts = merge->runtime->evaluator;

	return frame->image == merge->runtime->location.image && !frame->runtime &&
	       (frame->address - parts[0].start < parts[0].end - parts[0].start ||
		frame->address - parts[1].start < parts[1].end - parts[1].start);
}

/* The first native frame of the evaluator from an index outwards, or NOWHERE. */
static size_t next_evaluator(const struct merge *merge, size_t index)
{
	for (; index < merge->native_count; index++)
		if (is_evaluator(merge, index))
			return index;
	return NOWHERE;
}

static struct python_copied_frame copied_frame(const struct merge *merge, size_t index)
{
	struct python_copied_frame frame;

	memcpy(&frame, merge->copied + index * sizeof(frame), sizeof(frame));
	return frame;
}

static const unsigned char *texts(const struct merge *merge)
{
	return merge->copied + merge->copy.frame_count * sizeof(struct python_copied_frame);
}

/*
 * The frames were read after a sample by perf, from a thread without the GIL.  They are taken for the
 * sample's if that was in a call out of the interpreter, and no word of the stack above that call has
 * changed.  Those words include the evaluator's saved registers, and so its place in the bytecode.  Return
 * addresses alone would not do: different functions are called through one pointer.
 */
static bool belongs_to_sample(const struct merge *merge)
{
	const unsigned char *changed = texts(merge) + merge->copy.text_bytes;
	uint64_t start = merge->walk->snapshot->regions[0].address, root = 0;
	size_t called = next_evaluator(merge, 0);

	while (called != NOWHERE && merge->native[called].image == merge->runtime->location.image)
		called--;
	if (called == NOWHERE || !merge->native[called].image)
		return false;
	for (size_t i = called; i < merge->native_count; i++)
		root = MAX(root, merge->places[i].sp);

	uint64_t lowest =
		MAX(merge->places[called].sp, merge->places[called + 1].sp - python_cpu_saved_bytes);
	uint64_t from = (lowest - start) / PYTHON_WORD, to = (root - start) / PYTHON_WORD;

	if (from > to || to > merge->copy.compared_words)
		return false;
	for (uint64_t i = from; i < to; i++)
		if (changed[i / 8] >> i % 8 & 1)
			return false;
	return true;
}

/* Where frames go whose evaluator the native walk did not reach: past the next gap, or at the end. */
static size_t past_gap(const struct merge *merge, size_t index)
{
	while (index < merge->native_count && merge->native[index].image)
		index++;
	return MIN(index + 1, merge->native_count);
}

/* The index of the native frame that holds an address, or else of the first beyond it. */
static size_t place_by_anchor(const struct merge *merge, size_t from, uint64_t anchor)
{
	const struct frame_place *places = merge->places;

	for (size_t i = from; i < merge->native_count; i++) {
		size_t next = i + 1;

		while (next < merge->native_count && !merge->native[next].image)
			next++;
		if (!merge->native[i].image || anchor < places[i].sp ||
		    (next < merge->native_count && anchor >= places[next].sp))
			continue;
		/* Where a gap or the end follows the frame, the address may lie beyond it. */
		return (next == i + 1 && next < merge->native_count) || is_evaluator(merge, i) ? i : next;
	}
	return from;
}

/*
 * Before 3.11 each frame has a native frame of the evaluator to itself.  A running thread has one more of
 * those while it enters or leaves a function.
 */
static void pair_with_evaluators(const struct merge *merge, size_t *indexes)
{
	size_t count = merge->copy.frame_count, evaluators = 0, paired = 0, at = 0;

	for (size_t i = 0; i < merge->native_count; i++)
		evaluators += is_evaluator(merge, i);
	if (evaluators == count + 1 && merge->walk->complete && merge->copy.whole &&
	    merge->walk->snapshot->origin != SNAPSHOT_BLOCKED)
		at = next_evaluator(merge, 0) + 1;
	for (size_t unseen = count - MIN(count, evaluators); paired < count; at++) {
		if (at >= merge->native_count || !merge->native[at].image)
			for (; unseen; unseen--)
				indexes[paired++] = past_gap(merge, at);
		else if (is_evaluator(merge, at))
			indexes[paired++] = at;
	}
}

/* For each Python frame, the index of the native frame that it goes inside.  The indexes never decrease. */
static void place_frames(const struct merge *merge, size_t *indexes)
{
	if (merge->runtime->layout.minor <= 10) {
		pair_with_evaluators(merge, indexes);
		return;
	}
	for (size_t i = 0, at = 0; i < merge->copy.frame_count; i++) {
		uint64_t anchor = copied_frame(merge, i).anchor;

		if (!anchor)
			at = MIN(next_evaluator(merge, at + (i && copied_frame(merge, i - 1).anchor)),
				 merge->native_count);
		else if (!i || anchor != copied_frame(merge, i - 1).anchor)
			at = place_by_anchor(merge, at, anchor);
		indexes[i] = at;
	}
}

static struct unwind_frame make_frame(const struct merge *merge, size_t index)
{
	struct python_copied_frame frame = copied_frame(merge, index);
	const char *function = (const char *)texts(merge) + frame.text;
	const char *file = function + strlen(function) + 1;

	return script_frame(merge->walk->unwinder,
			    &(struct source_frame){ function, file[0] ? file : NULL, frame.line,
						    .origin = SOURCE_PYTHON });
}

static void insert_frames(const struct merge *merge)
{
	size_t count = merge->copy.frame_count;
	AUTO_FREE size_t *indexes = xcalloc(count, sizeof(*indexes));
	AUTO_FREE struct unwind_frame *frames = xcalloc(count, sizeof(*frames));

	place_frames(merge, indexes);
	for (size_t i = 0; i < count; i++)
		frames[i] = make_frame(merge, i);

	size_t outermost = indexes[count - 1], further = next_evaluator(merge, outermost + 1);
	bool past_end = outermost == merge->native_count;

	if (!merge->copy.whole)
		walk_splice(merge->walk, outermost, 0, &gap, 1);
	else if (merge->copy.in_subinterpreter && further != NOWHERE)
		walk_splice(merge->walk, further, 0, &gap, 1);
	for (size_t end = count, start; end; end = start) {
		for (start = end - 1; start && indexes[start - 1] == indexes[start];)
			start--;
		walk_splice(merge->walk, indexes[start], 0, frames + start, end - start);
		/* The native walk ended early, so frames are missing between it and these. */
		if (end == count && past_end && !merge->walk->complete)
			walk_splice(merge->walk, outermost, 0, &gap, 1);
	}
}

static void note_unproven(struct python_process *process)
{
	if (++process->unproven_walks >= MAX(NOTABLE_UNPROVEN, process->walks / NOTABLE_DIVISOR))
		unwinder_note(
			process->unwind->unwinder,
			"some running time has [gap] in place of Python frames, which only an interrupt "
			"gives; there is none with --capture perf, in a process's first moments, or "
			"in a program whose large writes one might cut short");
}

void python_merge(const struct runtime *runtime, struct walk *walk)
{
	struct python_process *process = runtime->process;
	struct python_thread *thread = walk->runtime_thread;
	struct merge merge = { walk, process->runtime, walk->unwinder->frames.items, walk->unwinder->places,
			       walk->unwinder->frames.count };

	thread->in_python = process->in_coroutine = false;
	if (!merge.runtime)
		return;
	process->walks++;
	merge.copied = python_copy_find(walk->snapshot, &merge.copy);
	if (merge.copy.runtime != merge.runtime)
		merge.copy = (struct python_copy){ 0 };

	bool still = snapshot_is_still(walk->snapshot);
	size_t evaluator = next_evaluator(&merge, 0);

	memcpy(process->sampled_name, merge.copy.thread_name, sizeof(process->sampled_name));
	thread->in_python = merge.copy.frame_count || evaluator != NOWHERE;
	if (merge.copy.frame_count && (still || (!merge.copy.moving && belongs_to_sample(&merge)))) {
		insert_frames(&merge);
		thread->retries = 0;
		process->in_coroutine = merge.copy.in_coroutine;
	} else if (evaluator != NOWHERE) {
		walk_splice(walk, evaluator, 0, &gap, 1);
		if (!still)
			note_unproven(process);
		/* The runtime or the thread's state may only now be known. */
		if (!merge.copy.runtime || (still && thread->retries++ < MAX_RETRIES))
			walk_set_retry(walk, RETRY_MEMORY);
	}
}
