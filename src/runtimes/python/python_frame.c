/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_frame.h"

/* From 3.12 each call of the evaluator links in an entry frame, which lies on the C stack. */
enum { FIRST_ENTRY_OWNER = 3 };

static bool has_cframes(const struct python_reader *reader)
{
	return reader->minor == 11 || reader->minor == 12;
}

bool python_frame_read(struct python_reader *reader, uint64_t address, struct python_frame *frame)
{
	*frame = (struct python_frame){
		.address = address,
		.code_object = python_reference(reader, address + reader->at[PY_FRAME_CODE]),
		.globals = python_member(reader, address, PY_FRAME_GLOBALS),
		.instruction = reader->minor <= 10 ?
				       (uint64_t)python_int_member(reader, address, PY_FRAME_INSTRUCTION) :
				       python_member(reader, address, PY_FRAME_INSTRUCTION),
	};
	return frame->code_object;
}

static bool is_entry(struct python_reader *reader, uint64_t frame)
{
	return reader->minor >= 12 &&
	       python_read_number(reader, frame + reader->at[PY_FRAME_OWNER], 1) >= FIRST_ENTRY_OWNER;
}

uint64_t python_frame_current(struct python_reader *reader, uint64_t state)
{
	uint64_t frame = python_member(reader, state, PY_THREAD_FRAME);

	if (has_cframes(reader))
		frame = python_member(reader, frame, PY_CFRAME_FRAME);
	while (frame && is_entry(reader, frame))
		frame = python_member(reader, frame, PY_FRAME_PREVIOUS);
	return frame;
}

static void anchor_rest(python_frame_list *frames, uint64_t anchor)
{
	for (size_t i = frames->count; i-- > 0 && !frames->items[i].anchor;)
		frames->items[i].anchor = anchor;
}

/* In 3.11 each call of the evaluator has a _PyCFrame on the C stack, which points to its innermost frame. */
static void anchor_by_cframes(struct python_reader *reader, uint64_t state, python_frame_list *frames)
{
	uint64_t cframe = python_member(reader, state, PY_THREAD_FRAME);

	array_each(frame, frames) {
		uint64_t outer;

		while ((outer = python_member(reader, cframe, PY_CFRAME_PREVIOUS)) &&
		       python_member(reader, outer, PY_CFRAME_FRAME) == frame->address)
			cframe = outer;
		frame->anchor = cframe;
	}
}

bool python_frame_list_thread(struct python_reader *reader, uint64_t state, size_t limit,
			      python_frame_list *frames)
{
	uint64_t address = python_frame_current(reader, state);
	struct python_frame frame;

	frames->count = 0;
	for (; address; address = python_member(reader, address, PY_FRAME_PREVIOUS)) {
		if (is_entry(reader, address))
			anchor_rest(frames, address);
		else if (frames->count < limit && python_frame_read(reader, address, &frame))
			array_push(frames, frame);
		else
			break;
	}
	if (reader->minor == 11)
		anchor_by_cframes(reader, state, frames);
	return !address && reader->budget >= 0;
}

int64_t python_frame_offset(struct python_reader *reader, const struct python_frame *frame)
{
	if (reader->minor <= 10)
		return (int64_t)frame->instruction * (reader->minor == 10 ? 2 : 1);

	uint64_t start = frame->code_object + reader->at[PY_CODE_BYTECODE];
	int32_t copy =
		reader->at[PY_FRAME_COPY] ? python_int_member(reader, frame->address, PY_FRAME_COPY) : 0;

	/* The array of copies begins with its length. */
	if (copy)
		start = python_word(reader, python_member(reader, frame->code_object, PY_CODE_COPIES) +
						    ((uint64_t)copy + 1) * PYTHON_WORD);
	return (int64_t)(frame->instruction - start);
}

uint64_t python_frame_local(struct python_reader *reader, const struct python_frame *frame, uint64_t index)
{
	return python_reference(reader, frame->address + reader->at[PY_FRAME_LOCALS] + index * PYTHON_WORD);
}

uint64_t python_frame_values(struct python_reader *reader, const struct python_frame *frame)
{
	if (reader->minor <= 10)
		return python_member(reader, frame->address, PY_FRAME_VALUES);
	return frame->address + reader->at[PY_FRAME_LOCALS] +
	       (uint64_t)python_int_member(reader, frame->code_object, PY_CODE_LOCAL_COUNT) * PYTHON_WORD;
}
