/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Whether a running Python thread may be interrupted, judged by the sites at which it has been found.  A site
 * is an instruction of a code object.  For the sampler thread.
 */
#pragma once

#include "runtimes/python/python_sampling.h"

/* The operation advise_stop. */
enum stop_advice python_advice_for_stop(void *self, void *own, pid_t tid);

/* The site of the innermost frame of a thread state, or 0 if there is none. */
uint64_t python_advice_site(struct python_reader *reader, uint64_t state);

/* Records where a thread has been found.  `attached` is from python_state_is_attached. */
void python_advice_note_site(struct python_sampling *sampling, struct python_thread *thread, uint64_t site,
			     bool attached, int64_t now_ns);
