/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/symbolizer.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "runtimes/runtimes.h"
#include "symbols/image.h"
#include "unwind/script_frames.h"

enum {
	MAX_INLINED = 64,     /* functions at one address */
	MAX_CACHED = 1 << 19, /* entries of a table, past which both are emptied */
};

/* The frames at an address, outermost first, as a range of the symbolizer's `frames`. */
struct described_frame {
	struct unwind_frame key;
	struct unwind_frame caller; /* part of the key where it bears on the name */
	uint32_t first, count;
};

/* A stack with the frames of one more address on top. */
struct stack_extension {
	struct unwind_frame top;
	uint64_t caller;
	stack_id stack;
};

struct symbolizer {
	struct symbols *symbols;
	ARRAY(const struct runtime_ops *) runtimes;
	struct unwinder *unwinder;
	struct profile *profile;
	struct table described, extensions;
	ARRAY(frame_id) frames;
};

struct symbolizer *symbolizer_create(const struct symbols_options *options, enum unwind_engine engine,
				     bool scripts, struct profile *profile)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));
	struct symbols_options with_runtimes = *options;

	with_runtimes.open_name_table = runtimes_open_name_table;
	symbolizer->symbols = symbols_create(&with_runtimes);
	for (const struct runtime_ops *const *ops = runtimes_all; *ops; ops++)
		if (scripts || !(*ops)->reads_scripts)
			array_push(&symbolizer->runtimes, *ops);
	array_push(&symbolizer->runtimes, NULL);
	symbolizer->unwinder = unwinder_create(symbolizer->symbols, engine, symbolizer->runtimes.items);
	symbolizer->profile = profile;
	table_init(&symbolizer->described, offsetof(struct described_frame, first),
		   sizeof(struct described_frame));
	table_init(&symbolizer->extensions, offsetof(struct stack_extension, stack),
		   sizeof(struct stack_extension));
	return symbolizer;
}

struct unwinder *symbolizer_unwinder(const struct symbolizer *symbolizer)
{
	return symbolizer->unwinder;
}

void symbolizer_forget(struct symbolizer *symbolizer)
{
	table_clear(&symbolizer->extensions);
	table_clear(&symbolizer->described);
	symbolizer->frames.count = 0;
}

static void add_note(void *profile, const char *line)
{
	profile_add_note(profile, line);
}

void symbolizer_list_missing(struct symbolizer *symbolizer, bool all)
{
	symbols_list_missing(symbolizer->symbols, all, add_note, symbolizer->profile);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	unwinder_destroy(symbolizer->unwinder);
	symbols_destroy(symbolizer->symbols);
	table_deinit(&symbolizer->described);
	table_deinit(&symbolizer->extensions);
	array_deinit(&symbolizer->frames);
	array_deinit(&symbolizer->runtimes);
	free(symbolizer);
}

static uint32_t flags_of(const struct image *image, const struct source_frame *source)
{
	static const uint32_t by_origin[] = {
		[SOURCE_RUNTIME] = FRAME_JIT | FRAME_RUNTIME,
		[SOURCE_JIT] = FRAME_JIT | FRAME_SCRIPT,
		[SOURCE_PYTHON] = FRAME_PYTHON | FRAME_SCRIPT,
	};
	uint32_t by_image = (image->generated ? FRAME_JIT : 0) | (image->script_runtime ? FRAME_RUNTIME : 0);

	return (by_origin[source->origin] ?: by_image) | (source->inlined ? FRAME_INLINED : 0);
}

static void describe(struct symbolizer *symbolizer, struct described_frame *described)
{
	struct profile *profile = symbolizer->profile;
	struct source_frame sources[MAX_INLINED];
	size_t count = unwind_describe(symbolizer->unwinder, &described->key, sources, MAX_INLINED);
	struct image *image = described->key.image;

	if (described->caller.image)
		sources[count - 1].function =
			symbols_called_name(symbolizer->symbols, image, described->key.address,
					    described->caller.image, described->caller.address) ?:
				sources[count - 1].function;
	described->first = (uint32_t)symbolizer->frames.count;
	described->count = (uint32_t)count;

	struct module module = { profile_add_string(profile, image->path),
				 profile_add_string(profile, image->build_id), image->main_program };
	struct frame frame = { .address = described->key.runtime ? 0 : described->key.address,
			       .module = profile_add_module(profile, &module) };

	while (count-- > 0) {
		frame.function = profile_add_string(profile, sources[count].function);
		frame.file = profile_add_string(profile, sources[count].file);
		frame.line = sources[count].line;
		frame.flags = flags_of(image, &sources[count]);
		array_push(&symbolizer->frames, profile_add_frame(profile, &frame));
	}
}

static stack_id add_frames(struct symbolizer *symbolizer, stack_id stack, const struct unwind_frame *frame,
			   bool outermost)
{
	struct described_frame key = { .key = *frame };
	bool added;

	if (!outermost && !frame->runtime && !frame[1].runtime &&
	    symbols_depend_on_caller(frame->image, frame->address))
		key.caller = frame[1];

	struct described_frame *described = table_put(&symbolizer->described, &key, &added);

	if (added)
		describe(symbolizer, described);
	for (uint32_t i = 0; i < described->count; i++)
		stack = profile_add_stack(symbolizer->profile, stack,
					  symbolizer->frames.items[described->first + i]);
	return stack;
}

static stack_id extend(struct symbolizer *symbolizer, stack_id caller, const struct unwind_frame *frame,
		       bool outermost)
{
	bool added;
	struct stack_extension *extension =
		table_put(&symbolizer->extensions, &(struct stack_extension){ *frame, caller }, &added);

	if (added)
		extension->stack = frame->image ? add_frames(symbolizer, caller, frame, outermost) :
						  profile_add_marker(symbolizer->profile, caller, MARKER_GAP);
	return extension->stack;
}

stack_id symbolizer_stack(struct symbolizer *symbolizer, const struct unwind_result *result)
{
	stack_id stack = result->complete ?
				 0 :
				 profile_add_marker(symbolizer->profile, 0,
						    result->count ? MARKER_TRUNCATED : MARKER_LOST);

	for (const char *note; (note = unwinder_take_note(symbolizer->unwinder));)
		profile_add_note(symbolizer->profile, note);
	if (MAX(symbolizer->extensions.count, symbolizer->described.count) > MAX_CACHED)
		symbolizer_forget(symbolizer);
	for (size_t i = result->count; i-- > 0;)
		stack = extend(symbolizer, stack, &result->frames[i], i + 1 == result->count);
	return stack;
}

bool symbolizer_is_urgent(const struct symbolizer *symbolizer)
{
	return clock_now_ns() - unwinder_last_read_ns(symbolizer->unwinder) < NS_PER_S;
}

bool symbolizer_may_rename(const struct symbolizer *symbolizer, const struct unwind_result *result)
{
	for (size_t i = 0; i < result->count; i++)
		if (result->frames[i].image && result->frames[i].image->generated &&
		    !script_frame_is(symbolizer->unwinder, &result->frames[i]))
			return true;
	return false;
}
