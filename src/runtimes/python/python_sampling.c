/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_sampling.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "runtimes/python/python_naming.h"
#include "runtimes/python/python_object.h"

#define HOLDER_SEARCH_SHARE 0.02
#define HOLDER_SEARCH_BURST_NS (50 * NS_PER_MS)

/* A thread that was at another site this recently is in no long call. */
#define MOVING_NS (150 * NS_PER_US)

enum { WORD = sizeof(uint64_t) };

static const char copy_type;

struct python_reader *python_sampling_open(struct python_process *process, pid_t tid)
{
	const struct python_runtime *runtime = process->runtime;

	if (!runtime)
		return NULL;
	if (!process->sampling) {
		struct python_sampling *sampling = xcalloc(1, sizeof(*sampling));

		python_states_init(&sampling->states);
		python_codes_init(&sampling->codes);
		sampling->holder_search_limit.rate = HOLDER_SEARCH_SHARE;
		sampling->holder_search_limit.capacity_ns = HOLDER_SEARCH_BURST_NS;
		process->sampling = sampling;
	}
	return python_reader_open(runtime, tid);
}

void python_sampling_destroy(struct python_sampling *sampling)
{
	if (!sampling)
		return;
	python_states_deinit(&sampling->states);
	python_codes_deinit(&sampling->codes);
	array_deinit(&sampling->frames);
	array_deinit(&sampling->copy);
	free(sampling);
}

static uint64_t find_state(struct python_process *process, struct python_thread *thread,
			   struct python_reader *reader)
{
	pid_t inner_tid = python_process_inner_tid(process, thread, reader->tid);

	return inner_tid ? python_states_find(&process->sampling->states, reader, inner_tid) : 0;
}

/* A site is an instruction of a code object.  0 stands for none. */
static uint64_t site_of(struct python_reader *reader, uint64_t state)
{
	struct python_frame frame;

	if (!state || !python_frame_read(reader, python_frame_current(reader, state), &frame))
		return 0;
	return hash_bytes((uint64_t[]){ frame.code_object, frame.instruction }, 2 * sizeof(uint64_t)) ?: 1;
}

static bool was_left(const struct python_sampling *sampling, uint64_t site)
{
	return sampling->left_sites[site % PYTHON_SITE_SLOTS] == site;
}

/* A site counts as a call if the thread lacks the GIL there, or is found there twice in a row. */
static void note_site(struct python_sampling *sampling, struct python_thread *thread, uint64_t site,
		      bool attached, int64_t now_ns)
{
	bool moved = site != thread->site;

	if (moved && thread->in_call)
		sampling->left_sites[thread->site % PYTHON_SITE_SLOTS] = thread->site;
	if (moved)
		thread->elsewhere_ns = thread->site_ns;
	thread->in_call = !attached || !moved;
	thread->site = site;
	thread->site_ns = now_ns;
}

/*
 * Python lets go of the GIL for every blocking call, but an extension need not.  What the sampler has learnt
 * of a thread applies to a call only if it has watched that call before, from start to end.
 */
static enum stop_advice advise(struct python_process *process, struct python_thread *thread, pid_t tid)
{
	struct python_reader *reader = python_sampling_open(process, tid);

	if (!reader)
		return STOP_NEEDLESS;

	struct python_sampling *sampling = process->sampling;
	struct python_guess *guess = &sampling->advice_guesses[tid % PYTHON_GUESS_SLOTS];

	python_reader_use_guess(reader, guess);

	/* While a thread enters or leaves the evaluator, its state can seem to have no frames. */
	uint64_t found = find_state(process, thread, reader), state = found ?: thread->advised_state;
	uint64_t site = site_of(reader, state);
	bool attached = state && python_state_is_attached(reader, state);
	int64_t now_ns = clock_now_ns();

	python_reader_make_guess(reader, guess);
	note_site(sampling, thread, site, attached, now_ns);
	thread->advised_state = found;
	if (!state)
		return STOP_NEEDLESS;

	bool known_call = site && was_left(sampling, site);

	if (attached)
		return known_call || now_ns - thread->elsewhere_ns < MOVING_NS ? STOP_SAFE : STOP_IF_STEADY;
	return known_call ? STOP_IF_TRUSTED : STOP_UNSAFE;
}

/* A thread that runs bytecode moves on between two readings. */
enum stop_advice python_sampling_advise(void *self, void *own, pid_t tid)
{
	enum stop_advice advice = advise(self, own, tid);

	return advice == STOP_IF_STEADY ? advise(self, own, tid) : advice;
}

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
	uint64_t now[PYTHON_PAGE_BYTES / WORD];
	size_t words = region->size / WORD, bitmap = append(sampling, NULL, (words + 7) / 8);

	for (size_t done = 0; done < words; done += COUNT_OF(now)) {
		size_t count = MIN(words - done, COUNT_OF(now));
		const unsigned char *then = snapshot->bytes + region->offset + done * WORD;

		if (!python_read(reader, region->address + done * WORD, now, count * WORD))
			return;
		for (size_t i = 0; i < count; i++)
			if (memcmp(&now[i], then + i * WORD, WORD) != 0)
				sampling->copy.items[bitmap + (done + i) / 8] |= 1 << (done + i) % 8;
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

static void copy_frames(struct python_sampling *sampling, struct python_thread *thread,
			struct python_reader *reader, uint64_t state, const struct snapshot *snapshot,
			struct python_copy *copy)
{
	copy->in_subinterpreter = python_state_in_subinterpreter(reader, state);
	copy->whole = python_frame_list_thread(reader, state, PYTHON_MAX_FRAMES, &sampling->frames);

	uint64_t chain_hash = snapshot_is_still(snapshot) ? 0 : hash_chain(&sampling->frames);

	copy->whole &= python_codes_describe(&sampling->codes, reader, &sampling->frames);
	python_reader_make_guess(reader, &sampling->stack_guesses[reader->tid % PYTHON_GUESS_SLOTS]);
	append_frames(sampling, copy);
	if (copy->frame_count && !thread->had_frames)
		copy_thread_name(reader, array_last(&sampling->frames), copy);
	thread->had_frames |= copy->frame_count > 0;
	if (!snapshot_is_still(snapshot))
		copy->moving = !compare_with_sample(sampling, reader, snapshot, state, chain_hash, copy);
}

bool python_sampling_copy(void *self, void *own, struct snapshot *snapshot)
{
	struct python_process *process = self;
	struct python_thread *thread = own;
	struct python_reader *reader = python_sampling_open(process, snapshot->tid);

	if (!reader)
		return false;

	struct python_sampling *sampling = process->sampling;

	python_reader_use_guess(reader, &sampling->stack_guesses[snapshot->tid % PYTHON_GUESS_SLOTS]);

	uint64_t state = find_state(process, thread, reader);
	uint64_t site = site_of(reader, state);
	bool attached = state && python_state_is_attached(reader, state);
	struct python_copy copy = { reader->runtime };

	note_site(sampling, thread, site, attached, clock_now_ns());
	sampling->copy.count = 0;
	append(sampling, NULL, sizeof(copy));
	copy.moving = !snapshot_is_still(snapshot) && (!site || attached);
	if (state && !copy.moving)
		copy_frames(sampling, thread, reader, state, snapshot, &copy);
	memcpy(sampling->copy.items, &copy, sizeof(copy));
	snapshot_attach(snapshot, &copy_type, sampling->copy.items, sampling->copy.count);
	return false;
}

const unsigned char *python_sampling_find_copy(const struct snapshot *snapshot, struct python_copy *copy)
{
	const unsigned char *bytes = snapshot_attachment(snapshot, &copy_type);

	if (!bytes)
		return NULL;
	memcpy(copy, bytes, sizeof(*copy));
	return bytes + sizeof(*copy);
}
