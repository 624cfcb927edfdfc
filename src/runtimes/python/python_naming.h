/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The names that wprof shows for Python's functions and objects. */
#pragma once

#include "base/alloc.h"
#include "runtimes/python/python_frame.h"

/*
 * The module and the qualified name of a frame's function, given its code object's name and file.  `caller`
 * may be NULL.  The caller frees the result.
 */
char *python_naming_function(struct python_reader *reader, const struct python_frame *frame,
			     const struct python_frame *caller, const char *name,
			     const char *file) NEVER_NULL;

/* The first argument of a frame's function, or 0.  For a method that is `self`. */
uint64_t python_naming_self(struct python_reader *reader, const struct python_frame *frame);

/*
 * Names an object that a frame uses: "Cart._lock" for an attribute of its `self`, or "cart.lock" for one of
 * its globals.  False if it is neither.
 */
bool python_naming_object(struct python_reader *reader, const struct python_frame *frame, uint64_t object,
			  char *text, size_t size);
