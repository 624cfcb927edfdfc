/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_layout.h"

#include <pthread.h>
#include <string.h>

#include "base/macros.h"

enum {
	FIRST_DESCRIBED_MINOR = 13, /* the first with _Py_DebugOffsets, and with free-threaded builds */
	DESCRIBED_MINORS = PYTHON_NEWEST_MINOR - FIRST_DESCRIBED_MINOR + 1,
	NEWEST_FREE_THREADED_MINOR = 14,
	BUILDS = NEWEST_FREE_THREADED_MINOR - PYTHON_OLDEST_MINOR + 1 + DESCRIBED_MINORS,
	RELEASE_CANDIDATE = 0xc,
	MAX_OFFSET = 1 << 20,
	TABLE_MUTEX_BYTES = 40, /* the GIL has two mutexes, which are larger on aarch64 */
};

/* clang-format off */
static const uint16_t offsets[PY_FIELD_COUNT][BUILDS] = {
	/*                              3.8   3.9  3.10  3.11  3.12  3.13  3.14  3.15 3.13t 3.14t */
	[PY_RUNTIME_INTERPRETERS] = {   32,   32,   32,   40,   40,    0,    0,    0,    0,    0 },
	[PY_RUNTIME_GIL]          = { 1152,  352,  352,  360,    0,    0,    0,    0,    0,    0 },
	[PY_INTERP_NEXT]          = {    0,    0,    0,    0,    0,    0,    0,    0,    0,    0 },
	[PY_INTERP_THREADS]       = {    8,    8,    8,   16,   72,    0,    0,    0,    0,    0 },
	[PY_INTERP_MODULES]       = {   56,  856,  856,  888,  944,    0,    0,    0,    0,    0 },
	[PY_INTERP_GIL]           = {    0,    0,    0,    0,  384,    0,    0,    0,    0,    0 },
	[PY_GIL_HOLDER]           = {    8,    8,    8,    8,    8,    8,    8,    8,   16,   16 },
	[PY_GIL_LOCKED]           = {   16,   16,   16,   16,   16,   16,   16,   16,   24,   24 },
	[PY_GIL_BYTES]            = {  208,  208,  208,  208,  208,  208,  208,  208,  216,  216 },
	[PY_THREAD_NEXT]          = {    8,    8,    8,    8,    8,    8,    8,    8,    8,    8 },
	[PY_THREAD_INTERP]        = {   16,   16,   16,   16,   16,   16,   16,   16,   16,   16 },
	[PY_THREAD_IDENT]         = {  176,  176,  176,  152,  136,    0,    0,    0,    0,    0 },
	[PY_THREAD_FRAME]         = {   24,   24,   24,   56,   56,    0,    0,    0,    0,    0 },
	[PY_THREAD_ATTACHED]      = {    0,    0,    0,    0,    0,    0,    0,    0,   40,   44 },
	[PY_THREAD_BYTES]         = {    0,    0,    0,    0,    0,    0,    0,    0,    0,    0 },
	[PY_THREAD_TASKS]         = {    0,    0,    0,    0,    0,    0,   48,  160,    0,   48 },
	[PY_CFRAME_FRAME]         = {    0,    0,    0,    8,    0,    0,    0,    0,    0,    0 },
	[PY_CFRAME_PREVIOUS]      = {    0,    0,    0,   16,    8,    0,    0,    0,    0,    0 },
	[PY_FRAME_PREVIOUS]       = {   24,   24,   24,   48,    8,    8,    8,    8,    8,    8 },
	[PY_FRAME_CODE]           = {   32,   32,   32,   32,    0,    0,    0,    0,    0,    0 },
	[PY_FRAME_GLOBALS]        = {   48,   48,   48,    8,   24,   24,   24,   24,   24,   24 },
	[PY_FRAME_INSTRUCTION]    = {  104,  104,   96,   56,   56,   56,   56,   56,   56,   56 },
	[PY_FRAME_OWNER]          = {    0,    0,    0,   69,   70,   70,   74,   74,   70,   78 },
	[PY_FRAME_COPY]           = {    0,    0,    0,    0,    0,    0,    0,    0,    0,   72 },
	[PY_FRAME_LOCALS]         = {  360,  360,  352,   72,   72,   72,   80,   80,   72,   80 },
	[PY_FRAME_VALUES]         = {   64,   64,   64,    0,    0,    0,    0,    0,    0,    0 },
	[PY_FRAME_TOP]            = {   72,   72,   80,   64,   64,   64,   64,   64,   64,   64 },
	[PY_FRAME_BLOCK_COUNT]    = {  112,  112,  104,    0,    0,    0,    0,    0,    0,    0 },
	[PY_FRAME_BLOCKS]         = {  120,  120,  112,    0,    0,    0,    0,    0,    0,    0 },
	[PY_CODE_FILE]            = {  104,  104,  104,  112,  112,  112,  112,  112,  128,  128 },
	[PY_CODE_NAME]            = {  112,  112,  112,  128,  128,  128,  128,  128,  144,  144 },
	[PY_CODE_FIRST_LINE]      = {   40,   40,   40,   72,   68,   68,   68,   68,   84,   84 },
	[PY_CODE_LINES]           = {  120,  120,  120,  136,  136,  136,  136,  136,  152,  152 },
	[PY_CODE_HANDLERS]        = {    0,    0,    0,   40,   40,   40,   40,   40,   56,   56 },
	[PY_CODE_FLAGS]           = {   36,   36,   36,   48,   48,   48,   48,   48,   64,   64 },
	[PY_CODE_LOCAL_COUNT]     = {   28,   28,   28,   76,   72,   72,   72,   72,   88,   88 },
	[PY_CODE_CONSTANTS]       = {   56,   56,   56,    0,    0,    0,    0,    0,    0,    0 },
	[PY_CODE_BYTECODE]        = {    0,    0,    0,  184,  192,  200,  208,  208,  216,  232 },
	[PY_CODE_COPIES]          = {    0,    0,    0,    0,    0,    0,    0,    0,    0,  224 },
	[PY_OBJECT_TYPE]          = {    8,    8,    8,    8,    8,    8,    8,    8,   24,   24 },
	[PY_OBJECT_BODY]          = {   16,   16,   16,   16,   16,   16,   16,   16,   32,   32 },
	[PY_TYPE_NAME]            = {   24,   24,   24,   24,   24,   24,   24,   24,   40,   40 },
	[PY_TYPE_BYTES]           = {   32,   32,   32,   32,   32,   32,   32,   32,   48,   48 },
	[PY_TYPE_FLAGS]           = {  168,  168,  168,  168,  168,  168,  168,  168,  184,  184 },
	[PY_TYPE_DICT]            = {  264,  264,  264,    0,    0,    0,    0,    0,    0,    0 },
	[PY_TYPE_DICT_OFFSET]     = {  288,  288,  288,  288,  288,  288,  288,  288,  304,  304 },
	[PY_TYPE_MRO]             = {  344,  344,  344,    0,    0,    0,    0,    0,    0,    0 },
	[PY_TYPE_SHARED_KEYS]     = {    0,    0,    0,  872,  880,  880,  880,  888,  896,  896 },
	[PY_STRING_STATE]         = {   32,   32,   32,   32,   32,   32,   32,   32,   48,   48 },
	[PY_STRING_KIND_BIT]      = {    2,    2,    2,    2,    2,    2,    2,    2,    2,    8 },
	[PY_STRING_ASCII]         = {   48,   48,   48,   48,   40,   40,   40,   40,   56,   56 },
	[PY_STRING_WIDE]          = {   72,   72,   72,   72,   56,   56,   56,   56,   72,   72 },
	[PY_BYTES_DATA]           = {   32,   32,   32,   32,   32,   32,   32,   32,   48,   48 },
	[PY_DICT_KEYS]            = {   32,   32,   32,   32,   32,   32,   32,   32,   48,   48 },
	[PY_DICT_VALUES]          = {   40,   40,   40,   40,   40,   40,   40,   40,   56,   56 },
	[PY_SET_MASK]             = {   32,   32,   32,   32,   32,   32,   32,   32,   48,   48 },
	[PY_SET_TABLE]            = {   40,   40,   40,   40,   40,   40,   40,   40,   56,   56 },
	[PY_FUNCTION_CODE]        = {   16,   16,   48,    0,    0,    0,    0,    0,    0,    0 },
	[PY_FUNCTION_QUALNAME]    = {  104,  104,   40,    0,    0,    0,    0,    0,    0,    0 },
	[PY_GENERATOR_FRAME]      = {   16,   16,   16,   80,   72,   72,   72,   72,   88,   88 },
	[PY_GENERATOR_STATE]      = {    0,    0,    0,   75,   67,   67,   67,   67,   83,   83 },
	[PY_GENERATOR_RUNNING]    = {    0,    0,    0,    0,    0,    0,    0,    4,    0,    0 },
};
/* clang-format on */

/* The larger structures change between patch releases, so their offsets are taken from the program. */
static const struct described_field {
	enum python_field field;
	uint8_t word[DESCRIBED_MINORS]; /* of _Py_DebugOffsets, in 3.13, 3.14 and 3.15 */
} described_fields[] = {
	{ PY_RUNTIME_INTERPRETERS, { 5, 5, 5 } }, { PY_INTERP_NEXT, { 8, 8, 8 } },
	{ PY_INTERP_THREADS, { 9, 9, 9 } },	  { PY_INTERP_MODULES, { 11, 12, 12 } },
	{ PY_INTERP_GIL, { 14, 15, 15 } },	  { PY_THREAD_BYTES, { 19, 22, 22 } },
	{ PY_THREAD_FRAME, { 23, 26, 26 } },	  { PY_THREAD_IDENT, { 24, 27, 30 } },
};

static void fill(struct python_layout *layout, unsigned minor, bool free_threaded)
{
	unsigned build = minor - PYTHON_OLDEST_MINOR + (free_threaded ? DESCRIBED_MINORS : 0);

	*layout = (struct python_layout){ minor, free_threaded, { 0 } };
	for (size_t field = 0; field < PY_FIELD_COUNT; field++)
		layout->at[field] = offsets[field][build];
	layout->at[PY_GIL_BYTES] += 2 * (uint32_t)(sizeof(pthread_mutex_t) - TABLE_MUTEX_BYTES);
}

bool python_layout_for_minor(struct python_layout *layout, unsigned minor)
{
	if (minor < PYTHON_OLDEST_MINOR || minor >= FIRST_DESCRIBED_MINOR)
		return false;
	fill(layout, minor, false);
	return true;
}

bool python_layout_from_runtime(struct python_layout *layout, const void *runtime, size_t size)
{
	uint64_t words[32];

	if (size < sizeof(words) || memcmp(runtime, "xdebugpy", sizeof(*words)) != 0)
		return false;
	memcpy(words, runtime, sizeof(words));

	uint64_t version = words[1], minor = version >> 16 & 0xff, level = version >> 4 & 0xf;

	if (version >> 24 != 3 || minor < FIRST_DESCRIBED_MINOR || level < RELEASE_CANDIDATE ||
	    minor > (words[2] ? NEWEST_FREE_THREADED_MINOR : PYTHON_NEWEST_MINOR))
		return false;
	fill(layout, (unsigned)minor, words[2]);
	for (size_t i = 0; i < COUNT_OF(described_fields); i++) {
		uint64_t offset = words[described_fields[i].word[minor - FIRST_DESCRIBED_MINOR]];

		if (offset > MAX_OFFSET)
			return false;
		layout->at[described_fields[i].field] = (uint32_t)offset;
	}
	return true;
}
