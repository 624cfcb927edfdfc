/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/tail_call.h"

#include <string.h>

#include "base/alloc.h"
#include "symbols/symtab.h"

static bool is_native(const struct unwind_frame *frame)
{
	return frame->image && !frame->runtime && frame->image->arch;
}

/* The function of its own image that a caller called directly; 0 for any other call, as through the PLT. */
static uint64_t find_called(const struct unwind_frame *caller)
{
	struct image *image = caller->image;
	struct instruction call;

	if (!code_decode_before(image->arch, image_code_at(image, caller->address), caller->address + 1,
				1 << INSTRUCTION_CALL, &call))
		return 0;

	const struct symbol *function = symtab_find_function(image, call.target);

	return function && function->address == call.target ? call.target : 0;
}

stack_id tail_call_stack(struct symbolizer *symbolizer, const struct unwind_result *result)
{
	const struct unwind_frame *frames = result->frames;
	size_t at = 0;

	while (at < result->count && is_native(&frames[at]) && frames[at].image->c_library)
		at++;

	uint64_t called = at && at < result->count && is_native(&frames[at]) ? find_called(&frames[at]) : 0;

	if (!called)
		return symbolizer_stack(symbolizer, result);

	AUTO_FREE struct unwind_frame *whole = xcalloc(result->count + 1, sizeof(*whole));
	struct unwind_result restored = *result;

	memcpy(whole, frames, at * sizeof(*whole));
	whole[at] = (struct unwind_frame){ frames[at].image, .address = called };
	memcpy(whole + at + 1, frames + at, (result->count - at) * sizeof(*whole));
	restored.frames = whole;
	restored.count++;
	return symbolizer_stack(symbolizer, &restored);
}
