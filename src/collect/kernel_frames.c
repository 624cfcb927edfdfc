/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/kernel_frames.h"

#include <linux/perf_event.h>

#include "base/alloc.h"
#include "waits/probe/kernel_stack.h"

#define KERNEL_NAME "[kernel]"

static stack_id add_kernel_stack(struct profile *profile, const char *const *functions, size_t count)
{
	struct module kernel = { .path = profile_add_string(profile, KERNEL_NAME) };
	module_id module = profile_add_module(profile, &kernel);
	stack_id stack = 0;

	while (count-- > 0) {
		struct frame frame = { .function = profile_add_string(profile, functions[count]),
				       .module = module,
				       .flags = FRAME_KERNEL };

		stack = profile_add_stack(profile, stack, profile_add_frame(profile, &frame));
	}
	return stack;
}

stack_id kernel_frames_from_text(struct profile *profile, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	const char *functions[KERNEL_STACK_MAX_FRAMES];

	return add_kernel_stack(profile, functions, kernel_stack_parse(copy, functions));
}

stack_id kernel_frames_from_addresses(struct profile *profile, const struct kallsyms *kallsyms,
				      const uint64_t *addresses, size_t count, bool *unnamed)
{
	const char *functions[KERNEL_STACK_MAX_FRAMES];
	size_t depth = 0;

	for (size_t i = 0; i < count && depth < KERNEL_STACK_MAX_FRAMES; i++) {
		if (addresses[i] >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		/* A return address may lie just past its function. */
		const char *function = kallsyms_find(kallsyms, addresses[i] - (depth > 0));

		*unnamed |= !function;
		functions[depth++] = function ?: KERNEL_NAME;
	}
	return add_kernel_stack(profile, functions, depth);
}
