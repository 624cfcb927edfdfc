/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_copy.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtimes/python/python_advice.h"
#include "runtimes/python/python_naming.h"
#include "runtimes/python/python_object.h"

static const char copy_type;

static size_t append(struct python_sampling *sampling, const void *bytes, size_t size)
{
	size_t offset = sampling->copy.count;

	array_resize(&sampling->copy, offset + size);
	if (bytes)
		memcpy(sampling->copy.items + offset, bytes, size);
	return offset;
}

/* A code's mark is one more than the offset of its texts, so that recursion repeats none. */
static void append_frames(struct python_sampling *sampling, struct python_copy *copy)
{
	size_t at = append(sampling, NULL, sampling->frames.count * sizeof(struct python_copied_frame));
	size_t texts = sampling->copy.count;

	array_each(frame, &sampling->frames) {
		struct python_code *code = frame->code;

		if (!code->mark) {
			code->mark = (uint32_t)(sampling->copy.count - texts + 1);
			append(sampling, code->function, strlen(code->function) + 1);
			append(sampling, code->file, strlen(code->file) + 1);
		}

		struct python_copied_frame copied = { frame->anchor, frame->line, code->mark - 1 };

		memcpy(sampling->copy.items + at, &copied, sizeof(copied));
		at += sizeof(copied);
		copy->in_coroutine |= code->is_coroutine;
	}
	copy->frame_count = (uint32_t)sampling->frames.count;
	copy->text_bytes = (uint32_t)(sampling->copy.count - texts);
}

static uint64_t hash_chain(const python_frame_list *frames)
{
	uint64_t words[4] = { 0 };

	array_each(frame, frames) {
		words[1] = frame->address;
		words[2] = frame->code_object;
		words[3] = frame->instruction;
		words[0] = hash_bytes(words, sizeof(words));
	}
	return words[0];
}

/* Appends the bitmap of the stack's words that are no longer as the perf event copied them. */
static void append_changes(struct python_sampling *sampling, struct python_reader *reader,
			   const struct snapshot *snapshot, struct python_copy *copy)
{
	const struct snapshot_region *region = &snapshot->regions[0];
	uint64_t now[PYTHON_PAGE_BYTES / PYTHON_WORD];
	size_t words = region->size / PYTHON_WORD, bitmap = append(sampling, NULL, (words + 7) / 8);

	for (size_t done = 0; done < words; done += COUNT_OF(now)) {
		size_t count = MIN(words - done, COUNT_OF(now));
		const unsigned char *then = snapshot->bytes + region->offset + done * PYTHON_WORD;

		if (!python_read(reader, region->address + done * PYTHON_WORD, now, count * PYTHON_WORD))
			return;
		for (size_t i = 0; i < count; i++)
			if (memcmp(&now[i], then + i * PYTHON_WORD, PYTHON_WORD) != 0)
				sampling->copy.items[bitmap + (done + i) / 8] |=
					(unsigned char)(1U << (done + i) % 8);
		copy->compared_words += (uint32_t)count;
	}
}

/* Reads the stack again, and after it the frames.  False unless those are still as they were just read. */
static bool compare_with_sample(struct python_sampling *sampling, struct python_reader *reader,
				const struct snapshot *snapshot, uint64_t state, uint64_t chain_hash,
				struct python_copy *copy)
{
	if (!snapshot->region_count)
		return false;
	python_reader_restart(reader);
	python_reader_want(reader, snapshot->regions[0].address, snapshot->regions[0].size);
	python_reader_use_guess(reader, &sampling->stack_guesses[reader->tid % PYTHON_GUESS_SLOTS]);
	append_changes(sampling, reader, snapshot, copy);
	python_frame_list_thread(reader, state, PYTHON_MAX_FRAMES, &sampling->frames);
	return hash_chain(&sampling->frames) == chain_hash && !python_state_is_attached(reader, state);
}

/* The outermost frame of a thread that the module threading started has the Thread as its `self`. */
static void copy_thread_name(struct python_reader *reader, const struct python_frame *root,
			     struct python_copy *copy)
{
	if (!text_glob("threading.*_bootstrap", root->code->function))
		return;

	uint64_t name = python_attribute(reader, python_naming_self(reader, root), "_name");

	if (python_is_a(reader, name, "str"))
		python_string(reader, name, copy->thread_name, sizeof(copy->thread_name));
}

static void describe_frames(struct python_sampling *sampling, struct python_reader *reader,
			    struct python_copy *copy, bool late)
{
	python_reader_use_guess(reader, &sampling->code_guess);
	copy->whole &= python_codes_describe(&sampling->codes, reader, &sampling->frames, late);
	python_reader_make_guess(reader, &sampling->code_guess);
	append_frames(sampling, copy);
}

/* False if the rest is left for python_copy_finish. */
static bool copy_frames(struct python_sampling *sampling, struct python_thread *thread,
			struct python_reader *reader, uint64_t state, const struct snapshot *snapshot,
			struct python_copy *copy)
{
	copy->in_subinterpreter = python_state_in_subinterpreter(reader, state);
	copy->whole = python_frame_list_thread(reader, state, PYTHON_MAX_FRAMES, &sampling->frames);
	python_reader_make_guess(reader, &sampling->stack_guesses[reader->tid % PYTHON_GUESS_SLOTS]);
	if (snapshot->during_stop && thread->had_frames &&
	    python_codes_are_settled(&sampling->codes, reader, &sampling->frames))
		return false;

	uint64_t chain_hash = snapshot_is_still(snapshot) ? 0 : hash_chain(&sampling->frames);

	describe_frames(sampling, reader, copy, false);
	if (copy->frame_count && !thread->had_frames)
		copy_thread_name(reader, array_last(&sampling->frames), copy);
	thread->had_frames |= copy->frame_count > 0;
	if (!snapshot_is_still(snapshot))
		copy->moving = !compare_with_sample(sampling, reader, snapshot, state, chain_hash, copy);
	return true;
}

static void attach(struct python_sampling *sampling, const struct python_copy *copy,
		   struct snapshot *snapshot)
{
	memcpy(sampling->copy.items, copy, sizeof(*copy));
	snapshot_attach(snapshot, &copy_type, sampling->copy.items, sampling->copy.count);
}

bool python_copy_add(void *self, void *own, struct snapshot *snapshot)
{
	struct python_process *process = self;
	struct python_thread *thread = own;
	struct python_reader *reader = python_sampling_open(process, snapshot->tid);

	if (!reader)
		return false;

	struct python_sampling *sampling = process->sampling;

	sampling->unfinished.runtime = NULL;
	python_reader_use_guess(reader, &sampling->stack_guesses[snapshot->tid % PYTHON_GUESS_SLOTS]);

	uint64_t state = python_sampling_find_state(process, thread, reader);
	uint64_t site = python_advice_site(reader, state);
	bool attached = state && python_state_is_attached(reader, state);
	struct python_copy copy = { reader->runtime };

	python_advice_note_site(sampling, thread, site, attached, clock_now_ns());
	sampling->copy.count = 0;
	append(sampling, NULL, sizeof(copy));
	copy.moving = !snapshot_is_still(snapshot) && (!site || attached);
	if (!state || copy.moving || copy_frames(sampling, thread, reader, state, snapshot, &copy))
		attach(sampling, &copy, snapshot);
	else
		sampling->unfinished = copy;
	return false;
}

void python_copy_finish(void *self, struct snapshot *snapshot)
{
	struct python_process *process = self;
	struct python_sampling *sampling = process->sampling;

	if (!sampling || !process->runtime || sampling->unfinished.runtime != process->runtime)
		return;

	struct python_copy *copy = &sampling->unfinished;

	describe_frames(sampling, python_reader_open(copy->runtime, snapshot->tid), copy, true);
	attach(sampling, copy, snapshot);
}

const unsigned char *python_copy_find(const struct snapshot *snapshot, struct python_copy *copy)
{
	const unsigned char *bytes = snapshot_attachment(snapshot, &copy_type);

	if (!bytes)
		return NULL;
	memcpy(copy, bytes, sizeof(*copy));
	return bytes + sizeof(*copy);
}
