/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_cpu.h"

#include <string.h>

enum { BRANCH_BYTES = 6, MAX_BRANCHES = 64, MAX_FUNCTION_BYTES = 1 << 20 };

const unsigned python_cpu_musl_tid_offset = 0x30;
const unsigned python_cpu_saved_bytes = 7 * 8;

/*
 * A function's conditional branches lead out of it only into its cold part.  Bytes that merely look like
 * a branch lead anywhere, so the answer is the function that gets more than half of the first branches.
 */
struct image_range python_cpu_cold_part(struct image *image, struct image_range function)
{
	size_t size = function.end - function.start, count = 0, inside = 0;
	const unsigned char *code =
		size <= MAX_FUNCTION_BYTES ? image_bytes(image, function.start, size) : NULL;
	struct image_range parts[MAX_BRANCHES], best = { 0 };
	int32_t distance;

	for (size_t at = 0; code && at + BRANCH_BYTES <= size && count < MAX_BRANCHES; at++) {
		if (code[at] != 0x0f || (code[at + 1] & 0xf0) != 0x80)
			continue;
		memcpy(&distance, code + at + 2, sizeof(distance));

		uint64_t target = function.start + at + BRANCH_BYTES + (uint64_t)distance;

		if (target - function.start >= size && image_code_at(image, target).size)
			parts[count++] = symbols_function_at(image, target);
	}
	if (count < MAX_BRANCHES / 8)
		return best;
	for (size_t i = 0; i < count && 2 * inside <= count; i++) {
		best = parts[i];
		inside = 0;
		for (size_t j = 0; j < count; j++)
			inside += parts[j].start == best.start;
	}
	return 2 * inside > count ? best : (struct image_range){ 0 };
}
