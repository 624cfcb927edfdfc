/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_copy.h"

#include <string.h>

#include "runtimes/v8/v8_amd64.h"

/* How long a perf event's sample is taken to have waited for the sampler: two ticks at the default rate. */
#define PERF_DELAY_NS (20 * NS_PER_MS)

enum { MAX_CLOSURES = 128, MAX_STACK_BYTES = 64 << 10, MAX_ARGUMENTS = 1 << 16 };

static const char time_type;

static uint64_t word_at(const void *bytes, ptrdiff_t offset)
{
	uint64_t word = 0;

	if (bytes)
		memcpy(&word, (const char *)bytes + offset, sizeof(word));
	return word;
}

/* A blocked thread has no frame pointer to start from, so this looks for all that have a frame's shape. */
static size_t find_closures(const struct snapshot *snapshot, uint64_t *closures)
{
	const struct snapshot_region *stack = &snapshot->regions[0];
	size_t count = 0, end = snapshot->region_count ? MIN(stack->size, MAX_STACK_BYTES) : 0;

	for (size_t at = -V8_AMD64_ARGUMENT_COUNT_SLOT; at + V8_WORD <= end && count < MAX_CLOSURES;
	     at += V8_WORD) {
		const unsigned char *frame = snapshot->bytes + stack->offset + at;

		if (word_at(frame, 0) - (stack->address + at) < MAX_STACK_BYTES &&
		    v8_is_pointer(word_at(frame, V8_AMD64_TYPE_SLOT)) &&
		    v8_is_pointer(word_at(frame, V8_AMD64_CLOSURE_SLOT)) &&
		    word_at(frame, V8_AMD64_ARGUMENT_COUNT_SLOT) < MAX_ARGUMENTS)
			closures[count++] = word_at(frame, V8_AMD64_CLOSURE_SLOT);
	}
	return count;
}

/* Copies one field of each object, and replaces the objects by those fields that are pointers. */
static size_t copy_fields(struct snapshot *snapshot, uint64_t *objects, size_t count, int offset)
{
	struct scatter_read reads[MAX_CLOSURES];
	size_t kept = 0;

	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		reads[i] = (struct scatter_read){ objects[i] - 1 + (uint64_t)offset, .size = V8_WORD };
	snapshot_copy_pieces(snapshot, reads, count);
	for (size_t i = 0; i < count; i++)
		if (reads[i].done && v8_is_pointer(word_at(reads[i].buffer, 0)))
			objects[kept++] = word_at(reads[i].buffer, 0);
	return kept;
}

void v8_copy_add(void *self, struct snapshot *snapshot)
{
	const struct v8_process *process = self;
	const int offsets[] = { process->function_shared, process->shared_script, V8_SCRIPT_ID };

	if (!offsets[0])
		return;

	int64_t time_ns = clock_now_ns() - (snapshot_is_still(snapshot) ? 0 : PERF_DELAY_NS);
	uint64_t objects[MAX_CLOSURES];
	size_t count = 0;

	snapshot_attach(snapshot, &time_type, &time_ns, sizeof(time_ns));
	if (time_ns - process->walked_ns > V8_LAG_NS)
		count = find_closures(snapshot, objects);
	for (size_t i = 0; i < COUNT_OF(offsets); i++)
		count = copy_fields(snapshot, objects, count, offsets[i]);
}

int64_t v8_copy_time_ns(const struct snapshot *snapshot)
{
	return (int64_t)word_at(snapshot_attachment(snapshot, &time_type), 0);
}

static uint64_t copied_field(const struct snapshot *snapshot, uint64_t object, int offset)
{
	return v8_is_pointer(object) ?
		       word_at(snapshot_peek_pieces(snapshot, object - 1 + (uint64_t)offset, V8_WORD), 0) :
		       0;
}

void v8_copy_add_clues(const struct snapshot *snapshot, const struct v8_layout *layout,
		       struct v8_clues *clues)
{
	uint64_t shared = copied_field(snapshot, clues->closure, layout->function_shared);
	uint64_t id =
		copied_field(snapshot, copied_field(snapshot, shared, layout->shared_script), V8_SCRIPT_ID);

	if (id && v8_is_smi(id)) {
		clues->sampled_shared = shared;
		clues->sampled_script_id = id;
	}
}
