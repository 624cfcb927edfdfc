/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The collector's code that runs on the sampler thread.  It takes no lock and waits for nothing, and the
 * thread may exit inside any read of a target: see process/guard.h.
 */
#pragma once

#include "collect/thread_table.h"
#include "sampler/sampler.h"

struct sampler_hooks hooks_for(struct thread_table *table);
