/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_advice.h"

#include "base/clock.h"

/* A thread that was at another site this recently is in no long call. */
#define MOVING_NS (150 * NS_PER_US)

uint64_t python_advice_site(struct python_reader *reader, uint64_t state)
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
void python_advice_note_site(struct python_sampling *sampling, struct python_thread *thread, uint64_t site,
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
	uint64_t found = python_sampling_find_state(process, thread, reader);
	uint64_t state = found ?: thread->advised_state;
	uint64_t site = python_advice_site(reader, state);
	bool attached = state && python_state_is_attached(reader, state);
	int64_t now_ns = clock_now_ns();

	python_reader_make_guess(reader, guess);
	python_advice_note_site(sampling, thread, site, attached, now_ns);
	thread->advised_state = found;
	if (!state)
		return STOP_NEEDLESS;

	bool known_call = site && was_left(sampling, site);

	if (attached)
		return known_call || now_ns - thread->elsewhere_ns < MOVING_NS ? STOP_SAFE : STOP_IF_STEADY;
	return known_call ? STOP_IF_TRUSTED : STOP_UNSAFE;
}

/* A thread that runs bytecode moves on between two readings. */
enum stop_advice python_advice_for_stop(void *self, void *own, pid_t tid)
{
	enum stop_advice advice = advise(self, own, tid);

	return advice == STOP_IF_STEADY ? advise(self, own, tid) : advice;
}
