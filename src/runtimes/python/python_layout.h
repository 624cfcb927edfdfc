/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where the members of CPython's structures lie, in each version's 64-bit builds.
 * tests/python/offsets.sh checks the table against the headers of each Python that is installed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PYTHON_OLDEST_MINOR = 8, PYTHON_NEWEST_MINOR = 15 };

/* tests/targets/python/offsets.c gives CPython's name for each. */
enum python_field {
	PY_RUNTIME_INTERPRETERS,
	PY_RUNTIME_GIL, /* to 3.11, the GIL itself */
	PY_INTERP_NEXT,
	PY_INTERP_THREADS,
	PY_INTERP_MODULES,
	PY_INTERP_GIL, /* from 3.12, a pointer to it */
	PY_GIL_HOLDER,
	PY_GIL_LOCKED,
	PY_GIL_BYTES,

	PY_THREAD_NEXT,
	PY_THREAD_INTERP,
	PY_THREAD_IDENT,
	PY_THREAD_FRAME, /* in 3.11 and 3.12 a _PyCFrame, which points to the frame */
	PY_THREAD_ATTACHED,
	PY_THREAD_BYTES,
	PY_THREAD_TASKS, /* counted from PY_THREAD_BYTES */
	PY_CFRAME_FRAME,
	PY_CFRAME_PREVIOUS,

	PY_FRAME_PREVIOUS,
	PY_FRAME_CODE,
	PY_FRAME_GLOBALS,
	PY_FRAME_INSTRUCTION,
	PY_FRAME_OWNER,
	PY_FRAME_COPY, /* which of the threads' copies of the bytecode it runs */
	PY_FRAME_LOCALS,
	PY_FRAME_VALUES,
	PY_FRAME_TOP, /* of the value stack: a pointer, or in 3.10 to 3.13 a count */
	PY_FRAME_BLOCK_COUNT,
	PY_FRAME_BLOCKS,

	PY_CODE_FILE,
	PY_CODE_NAME, /* qualified from 3.11 */
	PY_CODE_FIRST_LINE,
	PY_CODE_LINES,
	PY_CODE_HANDLERS,
	PY_CODE_FLAGS,
	PY_CODE_LOCAL_COUNT,
	PY_CODE_CONSTANTS,
	PY_CODE_BYTECODE,
	PY_CODE_COPIES,

	PY_OBJECT_TYPE,
	PY_OBJECT_BODY, /* the first member after the header, in an object of any type */
	PY_TYPE_NAME,
	PY_TYPE_BYTES,
	PY_TYPE_FLAGS,
	PY_TYPE_DICT,
	PY_TYPE_DICT_OFFSET,
	PY_TYPE_MRO,
	PY_TYPE_SHARED_KEYS,
	PY_STRING_STATE,
	PY_STRING_KIND_BIT, /* the lowest of three bits in the state; "compact" and "ASCII" follow */
	PY_STRING_ASCII,
	PY_STRING_WIDE,
	PY_BYTES_DATA,
	PY_DICT_KEYS,
	PY_DICT_VALUES,
	PY_SET_MASK,
	PY_SET_TABLE,
	PY_FUNCTION_CODE,
	PY_FUNCTION_QUALNAME,
	PY_GENERATOR_FRAME, /* to 3.10 a pointer; later the frame itself */
	PY_GENERATOR_STATE,
	PY_GENERATOR_RUNNING, /* the least state in which it is not suspended */
	PY_FIELD_COUNT
};

struct python_layout {
	unsigned minor;
	bool free_threaded;
	uint32_t at[PY_FIELD_COUNT]; /* 0 for a member that the version lacks */
};

/* For 3.8 to 3.12.  False for any other version. */
bool python_layout_for_minor(struct python_layout *layout, unsigned minor);

/* From 3.13, given the bytes of _PyRuntime, which begin with _Py_DebugOffsets.  False if it is unknown. */
bool python_layout_from_runtime(struct python_layout *layout, const void *runtime, size_t size);
