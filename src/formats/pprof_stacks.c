/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/pprof_stacks.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

/* Fills the frame's module, and makes its address one within that. */
static void read_mapping(struct pprof_stacks *stacks, uint64_t id, struct frame *frame)
{
	const struct pprof_entry *entry = id ? pprof_index_find(stacks->index, PROFILE_MAPPING, id) : NULL;
	uint64_t values[MAPPING_BUILD_ID + 1];

	if (!entry)
		return;
	pprof_index_varints(stacks->index, entry->bytes, values, COUNT_OF(values));

	struct module module = { pprof_index_string(stacks->index, values[MAPPING_FILE]),
				 pprof_index_string(stacks->index, values[MAPPING_BUILD_ID]),
				 id == stacks->index->main_mapping };

	frame->module = module.path ? profile_add_module(stacks->index->profile, &module) : 0;
	if (frame->address)
		frame->address += values[MAPPING_OFFSET] - values[MAPPING_START];
}

/* A word with no place in any code may be a thread's name or a wait, so it gets no frame yet. */
static void add_word(struct pprof_stacks *stacks, string_id name, struct frame frame)
{
	const char *text = profile_string(stacks->index->profile, name);

	stacks->index->steps += strlen(text) / 16 + 1;
	array_push(&stacks->words,
		   (struct stack_word){ text, frame.address || frame.file ?
						      stack_parser_frame(stacks->parser, text, frame) :
						      0 });
}

static string_id name_by_address(struct pprof_stacks *stacks, const struct frame *frame)
{
	const char *path = profile_string(stacks->index->profile,
					  profile_module(stacks->index->profile, frame->module)->path);
	AUTO_FREE char *name =
		xasprintf("[%s+0x%" PRIx64 "]", *path ? basename(path) : "unknown", frame->address);

	return profile_add_string(stacks->index->profile, name);
}

static void add_line(struct pprof_stacks *stacks, struct proto_bytes bytes, struct frame frame)
{
	uint64_t line[LINE_NUMBER + 1], function[FUNCTION_FILE + 1];

	pprof_index_varints(stacks->index, bytes, line, COUNT_OF(line));

	const struct pprof_entry *entry =
		pprof_index_find(stacks->index, PROFILE_FUNCTION, line[LINE_FUNCTION]);

	if (!entry)
		return;
	pprof_index_varints(stacks->index, entry->bytes, function, COUNT_OF(function));
	frame.file = pprof_index_string(stacks->index, function[FUNCTION_FILE]);
	frame.line = line[LINE_NUMBER] <= INT32_MAX ? (uint32_t)line[LINE_NUMBER] : 0;
	add_word(stacks,
		 pprof_index_string(stacks->index, function[FUNCTION_NAME]) ?:
									      name_by_address(stacks, &frame),
		 frame);
}

/* Its lines are listed innermost first, and so are its words. */
static void read_location(struct pprof_stacks *stacks, struct pprof_entry *location)
{
	struct proto_bytes rest = location->bytes, previous = { 0 };
	uint64_t values[LOCATION_ADDRESS + 1];
	struct proto_field field;

	pprof_index_varints(stacks->index, rest, values, COUNT_OF(values));

	struct frame frame = { .address = values[LOCATION_ADDRESS], .flags = FRAME_INLINED };

	read_mapping(stacks, values[LOCATION_MAPPING], &frame);
	location->first_word = (uint32_t)stacks->words.count;
	while (pprof_index_is_sound(stacks->index) && stacks->words.count < PPROF_MOST_ENTRIES &&
	       proto_next_field(&rest, &field)) {
		if (field.number != LOCATION_LINE)
			continue;
		if (previous.at)
			add_line(stacks, previous, frame);
		previous = field.bytes;
	}
	frame.flags = 0;
	if (previous.at)
		add_line(stacks, previous, frame);
	else
		add_word(stacks, name_by_address(stacks, &frame), frame);
	location->word_count = (uint32_t)stacks->words.count - location->first_word;
	if (stacks->words.count >= PPROF_MOST_ENTRIES)
		stacks->index->steps = PPROF_MOST_STEPS + 1;
}

void pprof_stacks_add_locations(struct pprof_stacks *stacks, struct proto_bytes ids)
{
	for (uint64_t id; pprof_index_is_sound(stacks->index) && proto_next_varint(&ids, &id);) {
		struct pprof_entry *location = pprof_index_find(stacks->index, PROFILE_LOCATION, id);

		if (!location)
			return;
		if (!location->word_count)
			read_location(stacks, location);
		for (uint32_t i = 0; i < location->word_count; i++) {
			struct stack_word word = stacks->words.items[location->first_word + i];

			/* A word that has no frame is parsed again at each use. */
			stacks->index->steps += word.frame ? 0 : strlen(word.text) / 16;
			array_push(&stacks->parser->words, word);
		}
		stacks->index->steps += stacks->parser->words.count > STACK_PARSER_MOST_FRAMES ?
						PPROF_MOST_STEPS :
						location->word_count;
	}
	stacks->index->damaged |= pprof_index_is_sound(stacks->index) && ids.at != ids.end;
}

void pprof_stacks_deinit(struct pprof_stacks *stacks)
{
	array_deinit(&stacks->words);
}
