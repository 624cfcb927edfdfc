/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/script_frames.h"

#include "base/macros.h"
#include "unwind/walk.h"

enum { MAX_FRAMES = 1 << 16 };

struct interned_frame {
	string_id function, file;
	uint32_t line;
	uint16_t inlined, origin;
};

static size_t describe(void *process, uint64_t cookie, struct source_frame *sources, UNUSED size_t limit)
{
	const struct script_frames *frames = process;
	const struct interned_frame *frame = table_at(&frames->frames, (uint32_t)cookie);

	sources[0] = (struct source_frame){ strings_text(&frames->strings, frame->function),
					    frame->file ? strings_text(&frames->strings, frame->file) : NULL,
					    frame->line, frame->inlined, frame->origin };
	return 1;
}

void script_frames_init(struct script_frames *frames)
{
	static const struct runtime_ops ops = { .describe = describe };

	frames->runtime = (struct runtime){ &ops, frames };
	strings_init(&frames->strings);
	table_init(&frames->frames, sizeof(struct interned_frame), sizeof(struct interned_frame));
}

void script_frames_deinit(struct script_frames *frames)
{
	strings_deinit(&frames->strings);
	table_deinit(&frames->frames);
}

void script_frames_trim(struct script_frames *frames)
{
	if (frames->frames.count < MAX_FRAMES)
		return;
	script_frames_deinit(frames);
	script_frames_init(frames);
	frames->serial++;
}

struct unwind_frame script_frame(struct unwinder *unwinder, const struct source_frame *source)
{
	struct script_frames *frames = &unwinder->script_frames;
	struct interned_frame frame = { strings_intern(&frames->strings, source->function),
					strings_intern(&frames->strings, source->file), source->line,
					source->inlined, (uint16_t)source->origin };

	return (struct unwind_frame){ symbols_generated_image(unwinder->symbols),
				      .cookie = (uint64_t)frames->serial << 32 |
						table_intern(&frames->frames, &frame),
				      .runtime = &frames->runtime };
}

bool script_frame_is(const struct unwinder *unwinder, const struct unwind_frame *frame)
{
	return frame->runtime == &unwinder->script_frames.runtime;
}
