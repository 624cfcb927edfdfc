/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Compares wprof's layout for one Python with that Python's headers, and prints each difference.
 * From 3.13, standard input is the start of its _PyRuntime.
 */
#if __has_include(<Python.h>) /* the linter runs without it */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_pystate.h>
#if PY_MINOR_VERSION >= 9
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#endif
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif

#include "runtimes/python/python_layout.h"

static size_t wanted[PY_FIELD_COUNT];
static const char *names[PY_FIELD_COUNT];

#define IS(field, value) (wanted[PY_##field] = (value), names[PY_##field] = #field)
#define AT(field, type, member) IS(field, offsetof(type, member))

static void describe_threads(void)
{
	AT(RUNTIME_INTERPRETERS, _PyRuntimeState, interpreters.head);
	AT(INTERP_NEXT, PyInterpreterState, next);
	AT(GIL_HOLDER, struct _gil_runtime_state, last_holder);
	AT(GIL_LOCKED, struct _gil_runtime_state, locked);
	IS(GIL_BYTES, sizeof(struct _gil_runtime_state));
	AT(THREAD_NEXT, PyThreadState, next);
	AT(THREAD_INTERP, PyThreadState, interp);
	AT(THREAD_IDENT, PyThreadState, thread_id);
#if PY_MINOR_VERSION <= 10
	AT(INTERP_THREADS, PyInterpreterState, tstate_head);
	AT(THREAD_FRAME, PyThreadState, frame);
#else
	AT(INTERP_THREADS, PyInterpreterState, threads.head);
#endif
#if PY_MINOR_VERSION <= 11
	AT(RUNTIME_GIL, _PyRuntimeState, ceval.gil);
	AT(INTERP_MODULES, PyInterpreterState, modules);
#else
	AT(INTERP_GIL, PyInterpreterState, ceval.gil);
	AT(INTERP_MODULES, PyInterpreterState, imports.modules);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
	AT(THREAD_FRAME, PyThreadState, cframe);
	AT(CFRAME_FRAME, _PyCFrame, current_frame);
	AT(CFRAME_PREVIOUS, _PyCFrame, previous);
#endif
#if PY_MINOR_VERSION >= 13
	AT(THREAD_FRAME, PyThreadState, current_frame);
	IS(THREAD_BYTES, sizeof(PyThreadState));
#endif
#ifdef Py_GIL_DISABLED
	AT(THREAD_ATTACHED, PyThreadState, state);
#endif
#if PY_MINOR_VERSION >= 14
	IS(THREAD_TASKS, offsetof(_PyThreadStateImpl, asyncio_tasks_head) - sizeof(PyThreadState));
#endif
}

#if PY_MINOR_VERSION <= 10
static void describe_frames(void)
{
	AT(FRAME_PREVIOUS, PyFrameObject, f_back);
	AT(FRAME_CODE, PyFrameObject, f_code);
	AT(FRAME_GLOBALS, PyFrameObject, f_globals);
	AT(FRAME_INSTRUCTION, PyFrameObject, f_lasti);
	AT(FRAME_LOCALS, PyFrameObject, f_localsplus);
	AT(FRAME_VALUES, PyFrameObject, f_valuestack);
	AT(FRAME_BLOCK_COUNT, PyFrameObject, f_iblock);
	AT(FRAME_BLOCKS, PyFrameObject, f_blockstack);
	AT(CODE_NAME, PyCodeObject, co_name);
	AT(CODE_LOCAL_COUNT, PyCodeObject, co_nlocals);
	AT(CODE_CONSTANTS, PyCodeObject, co_consts);
	AT(FUNCTION_CODE, PyFunctionObject, func_code);
	AT(FUNCTION_QUALNAME, PyFunctionObject, func_qualname);
	AT(TYPE_DICT, PyTypeObject, tp_dict);
	AT(TYPE_MRO, PyTypeObject, tp_mro);
	AT(GENERATOR_FRAME, PyCoroObject, cr_frame);
#if PY_MINOR_VERSION <= 9
	AT(FRAME_TOP, PyFrameObject, f_stacktop);
	AT(CODE_LINES, PyCodeObject, co_lnotab);
#else
	AT(FRAME_TOP, PyFrameObject, f_stackdepth);
	AT(CODE_LINES, PyCodeObject, co_linetable);
#endif
}
#else
static void describe_frames(void)
{
	AT(FRAME_PREVIOUS, _PyInterpreterFrame, previous);
	AT(FRAME_GLOBALS, _PyInterpreterFrame, f_globals);
	AT(FRAME_OWNER, _PyInterpreterFrame, owner);
	AT(FRAME_LOCALS, _PyInterpreterFrame, localsplus);
	AT(CODE_NAME, PyCodeObject, co_qualname);
	AT(CODE_LINES, PyCodeObject, co_linetable);
	AT(CODE_HANDLERS, PyCodeObject, co_exceptiontable);
	AT(CODE_LOCAL_COUNT, PyCodeObject, co_nlocalsplus);
	AT(CODE_BYTECODE, PyCodeObject, co_code_adaptive);
	AT(TYPE_SHARED_KEYS, PyHeapTypeObject, ht_cached_keys);
	AT(GENERATOR_FRAME, PyCoroObject, cr_iframe);
	AT(GENERATOR_STATE, PyCoroObject, cr_frame_state);
	IS(GENERATOR_RUNNING, FRAME_EXECUTING);
#if PY_MINOR_VERSION <= 12
	AT(FRAME_CODE, _PyInterpreterFrame, f_code);
	AT(FRAME_INSTRUCTION, _PyInterpreterFrame, prev_instr);
#else
	AT(FRAME_CODE, _PyInterpreterFrame, f_executable);
	AT(FRAME_INSTRUCTION, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION <= 13
	AT(FRAME_TOP, _PyInterpreterFrame, stacktop);
#else
	AT(FRAME_TOP, _PyInterpreterFrame, stackpointer);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
	AT(FRAME_COPY, _PyInterpreterFrame, tlbc_index);
	AT(CODE_COPIES, PyCodeObject, co_tlbc);
#endif
}
#endif

/* The bit of a string's kind, or 99 unless "compact" and "ASCII" follow it. */
static unsigned kind_bit(void)
{
	PyASCIIObject string = { .state = { .kind = 1, .compact = 1, .ascii = 1 } };
	uint32_t state;

	memcpy(&state, &string.state, sizeof(state));
	return state >> __builtin_ctz(state) == 0x19 ? __builtin_ctz(state) : 99;
}

static void describe_objects(void)
{
	AT(CODE_FILE, PyCodeObject, co_filename);
	AT(CODE_FIRST_LINE, PyCodeObject, co_firstlineno);
	AT(CODE_FLAGS, PyCodeObject, co_flags);
	AT(OBJECT_TYPE, PyObject, ob_type);
	IS(OBJECT_BODY, sizeof(PyObject));
	AT(TYPE_NAME, PyTypeObject, tp_name);
	AT(TYPE_BYTES, PyTypeObject, tp_basicsize);
	AT(TYPE_FLAGS, PyTypeObject, tp_flags);
	AT(TYPE_DICT_OFFSET, PyTypeObject, tp_dictoffset);
	AT(STRING_STATE, PyASCIIObject, state);
	IS(STRING_KIND_BIT, kind_bit());
	IS(STRING_ASCII, sizeof(PyASCIIObject));
	IS(STRING_WIDE, sizeof(PyCompactUnicodeObject));
	AT(BYTES_DATA, PyBytesObject, ob_sval);
	AT(DICT_KEYS, PyDictObject, ma_keys);
	AT(DICT_VALUES, PyDictObject, ma_values);
	AT(SET_MASK, PySetObject, mask);
	AT(SET_TABLE, PySetObject, table);
}

int main(void)
{
	struct python_layout layout;
	char runtime[1024];
	size_t size = fread(runtime, 1, sizeof(runtime), stdin);
	int status = 0;

	describe_threads();
	describe_frames();
	describe_objects();
	if (!python_layout_from_runtime(&layout, runtime, size) &&
	    !python_layout_for_minor(&layout, PY_MINOR_VERSION)) {
		puts("the version is unknown");
		return 1;
	}
	for (int field = 0; field < PY_FIELD_COUNT; field++) {
		if (layout.at[field] == wanted[field])
			continue;
		printf("field %d (%s) is %zu, not %u\n", field, names[field] ?: "absent", wanted[field],
		       layout.at[field]);
		status = 1;
	}
	return status;
}
#endif
