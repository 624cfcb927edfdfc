/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One copy of CPython in a process.  It never changes once made, so any thread may read it. */
#pragma once

#include "runtimes/python/python_layout.h"
#include "symbols/address_space.h"

struct python_runtime {
	struct python_layout layout;
	uint64_t state;	     /* the address of _PyRuntime */
	uint32_t tid_offset; /* of a thread's id from its pthread_t, which Python calls its ident */
	struct code_location location;
	struct image_range
		evaluator[2]; /* in the image: _PyEval_EvalFrameDefault, and its cold part or zeros */
};

/* The image of a process that holds CPython, of any version.  It is NULL if there is none. */
struct code_location python_runtime_locate(struct address_space *space);

/* False if wprof cannot read this version or build. */
bool python_runtime_init(struct python_runtime *runtime, struct code_location location,
			 const struct maps *maps);
