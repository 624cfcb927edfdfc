/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A threading.Lock records no owner.  But a `with` statement keeps its lock's __exit__ method on the frame's
 * value stack, so its holder can be found by a search of the threads' frames.  For the sampler thread.
 */
#pragma once

#include "runtimes/python/python_sampling.h"

/* The state of the thread that is in a `with` on the lock.  0 if there is none, or no time to search. */
uint64_t python_holder_find(struct python_sampling *sampling, struct python_reader *reader, uint64_t lock);
