/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_wait.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "runtimes/python/python_holder.h"
#include "runtimes/python/python_naming.h"
#include "runtimes/python/python_object.h"

enum {
	NEAR_STACK_BYTES = 1024, /* from the futex call up to the lock's method */
	CALLERS = 3,
	RLOCK_OWNER_WORD = 1,
};

static bool read_gil_owner(struct runtime_wait *wait, pid_t tid, pid_t *owner)
{
	struct python_reader *reader = python_sampling_open(wait->process, tid);
	uint64_t word;

	if (!reader || !python_read(reader, wait->object, &word, sizeof(word)))
		return false;
	*owner = python_state_tid(reader, python_state_gil_holder(reader, wait->object));
	return true;
}

static bool read_rlock_owner(struct runtime_wait *wait, pid_t tid, pid_t *owner)
{
	struct python_reader *reader = python_sampling_open(wait->process, tid);

	if (!reader || !python_is_a(reader, wait->object, "_thread.RLock"))
		return false;
	*owner = python_state_tid_of_ident(reader, python_body(reader, wait->object, RLOCK_OWNER_WORD));
	return true;
}

static bool read_lock_owner(struct runtime_wait *wait, pid_t tid, pid_t *owner)
{
	struct python_process *process = wait->process;
	struct python_reader *reader = python_sampling_open(process, tid);

	if (!reader || !python_is_a(reader, wait->object, "_thread.lock"))
		return false;
	*owner = python_state_tid(reader, python_holder_find(process->sampling, reader, wait->object));
	return true;
}

static bool is_awaitable(struct python_reader *reader, uint64_t object)
{
	struct python_type_name type = python_type_name(reader, object);

	return strcmp(type.text, "_thread.lock") == 0 || strcmp(type.text, "_thread.RLock") == 0 ||
	       strcmp(type.text, "_queue.SimpleQueue") == 0;
}

/* Before 3.13 a lock begins with a pointer to a semaphore, and its method has the lock on the stack. */
static uint64_t object_of_semaphore(struct python_reader *reader, const struct snapshot *snapshot,
				    uint64_t futex)
{
	uint64_t sp = snapshot->registers.value[snapshot->arch->sp];
	uint64_t candidates[NEAR_STACK_BYTES / PYTHON_WORD], word;
	size_t count = 0;

	for (size_t at = 0; at < NEAR_STACK_BYTES && snapshot_word(snapshot, sp + at, &word);
	     at += PYTHON_WORD) {
		const struct mapping *mapping = maps_find(snapshot->maps, word);

		if (word % PYTHON_WORD || (mapping && (!mapping->writable || mapping->inode)))
			continue;
		candidates[count++] = word;
		/* A word outside the maps may point into a newer heap, but seldom does. */
		if (mapping)
			python_reader_want(reader, word + reader->at[PY_OBJECT_BODY], PYTHON_WORD);
	}
	for (size_t i = 0; i < count; i++)
		if (python_body(reader, candidates[i], 0) == futex && is_awaitable(reader, candidates[i]))
			return candidates[i];
	return 0;
}

/* From 3.13 a waiter may sleep on a semaphore on its own stack.  The awaited address lies before it. */
static uint64_t parked_address(const struct snapshot *snapshot, uint64_t futex)
{
	uint64_t address;

	if (futex - snapshot->registers.value[snapshot->arch->sp] >= NEAR_STACK_BYTES)
		return 0;
	return snapshot_word(snapshot, futex - PYTHON_WORD, &address) ? address : 0;
}

/* Whether a frame runs a function or method of the module threading that has this name. */
static bool is_threading(const struct python_frame *frame, const char *name)
{
	const char *function = frame->code->function;

	return text_starts_with(function, "threading.") && strcmp(strrchr(function, '.') + 1, name) == 0;
}

static void name_wait(struct python_reader *reader, const struct python_frame *frames, size_t count,
		      struct runtime_wait *wait)
{
	for (size_t i = 0; i < count; i++)
		if (python_naming_object(reader, &frames[i], wait->object, wait->name, sizeof(wait->name)))
			return;
	snprintf(wait->name, sizeof(wait->name), "0x%" PRIx64, wait->object);
}

/* The module threading builds its other waits on locks, so only its frames tell them apart. */
static bool explain_by_frames(struct python_reader *reader, const python_frame_list *frames, uint64_t object,
			      struct runtime_wait *wait)
{
	const struct python_frame *top = frames->items;
	uint64_t self = python_naming_self(reader, top);

	wait->object = object;
	if (is_threading(top, "join") || is_threading(top, "_wait_for_tstate_lock")) {
		wait->kind = RESOURCE_JOIN;
		wait->owner = python_state_tid_of_ident(
			reader, python_integer(reader, python_attribute(reader, self, "_ident")));
		python_string(reader, python_attribute(reader, self, "_name"), wait->name,
			      sizeof(wait->name));
	} else if (is_threading(top, "_shutdown")) {
		wait->kind = RESOURCE_JOIN;
	} else if (python_is_a(reader, object, "_queue.SimpleQueue")) {
		wait->kind = RESOURCE_CONDVAR;
		snprintf(wait->name, sizeof(wait->name), "SimpleQueue");
	} else if (is_threading(top, "wait") && object != python_attribute(reader, self, "_lock")) {
		wait->kind = RESOURCE_CONDVAR;
		wait->object = self;
		name_wait(reader, top + 1, frames->count - 1, wait);
	} else if (is_awaitable(reader, object)) {
		wait->kind = RESOURCE_RUNTIME_LOCK;
		wait->read_owner =
			python_is_a(reader, object, "_thread.RLock") ? read_rlock_owner : read_lock_owner;
		name_wait(reader, top, frames->count, wait);
	}
	return wait->kind;
}

static bool explain_object(struct python_sampling *sampling, struct python_reader *reader, uint64_t state,
			   const struct snapshot *snapshot, uint64_t futex, struct runtime_wait *wait)
{
	uint64_t parked = reader->minor >= 13 ? parked_address(snapshot, futex) : 0;
	uint64_t object =
		parked ? parked - reader->at[PY_OBJECT_BODY] : object_of_semaphore(reader, snapshot, futex);

	if (!object)
		return false;
	python_frame_list_thread(reader, state, CALLERS, &sampling->frames);
	python_codes_describe(&sampling->codes, reader, &sampling->frames, false);
	wait->timed = syscall_futex_is_timed(&snapshot->syscall);
	return sampling->frames.count && explain_by_frames(reader, &sampling->frames, object, wait);
}

bool python_wait_explain(void *self, void *own, const struct snapshot *snapshot, uint64_t futex,
			 struct runtime_wait *wait)
{
	struct python_process *process = self;
	const struct python_thread *thread = own;
	struct python_reader *reader = python_sampling_open(process, snapshot->tid);

	if (!reader || !thread->inner_tid)
		return false;

	struct python_sampling *sampling = process->sampling;
	struct python_guess *guess = &sampling->wait_guesses[snapshot->tid % PYTHON_GUESS_SLOTS];

	python_reader_use_guess(reader, guess);

	/* A thread has no frames before it first gets the GIL. */
	uint64_t state = thread->site ? python_states_find(&sampling->states, reader, thread->inner_tid) : 0;
	uint64_t gil = python_state_gil(reader, state ?: python_state_first(reader));

	if (futex - gil < reader->at[PY_GIL_BYTES]) {
		wait->kind = RESOURCE_INTERPRETER_LOCK;
		wait->object = gil;
		wait->timed = true;
		wait->read_owner = read_gil_owner;
	} else if (!state || !explain_object(sampling, reader, state, snapshot, futex, wait)) {
		return false;
	}
	python_reader_make_guess(reader, guess);
	if (wait->read_owner)
		wait->read_owner(wait, snapshot->tid, &wait->owner);
	/* A thread that gives up the GIL waits for another to take it. */
	if (wait->kind == RESOURCE_INTERPRETER_LOCK && wait->owner == thread->inner_tid)
		wait->owner = 0;
	return true;
}
