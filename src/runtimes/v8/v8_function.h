/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The name, script and lines of a function, from its SharedFunctionInfo: what all its closures share. */
#pragma once

#include "base/strings.h"
#include "runtimes/v8/v8_heap.h"

enum { V8_MAX_CACHE_BYTES = 32 << 20 }; /* for each process; all is then forgotten */

/* What has been read of functions.  It only grows. */
struct v8_functions {
	struct v8_heap *heap;
	struct strings strings;
	struct table scripts;
	size_t bytes; /* roughly what it holds */
};

struct v8_function {
	string_id name;	 /* 0: the function could not be read */
	uint32_t script; /* an index */
};

static inline bool v8_function_equal(struct v8_function a, struct v8_function b)
{
	return a.name == b.name && a.script == b.script;
}

void v8_functions_init(struct v8_functions *functions, struct v8_heap *heap);
void v8_functions_deinit(struct v8_functions *functions);

struct v8_function v8_function_read(struct v8_functions *functions, uint64_t shared);

/* A function with no script. */
struct v8_function v8_function_named(struct v8_functions *functions, const char *name);

/* The function's frame, when it is at an offset in its script, or at -1 for anywhere. */
struct source_frame v8_function_describe(const struct v8_functions *functions, struct v8_function function,
					 int32_t character);

/* Its BytecodeArray, or 0. */
uint64_t v8_function_bytecode(struct v8_heap *heap, uint64_t shared);

/* Adds two ranges to a stamp, which change when the function or its bytecode does. */
bool v8_function_stamp(struct v8_heap *heap, struct v8_stamp *stamp, uint64_t shared);
