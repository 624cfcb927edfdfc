/* SPDX-License-Identifier: GPL-3.0-or-later */
/* pprof's profile.proto, compressed by gzip. */
#include <string.h>
#include <zlib.h>

#include "analysis/label.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "formats/caption.h"
#include "formats/pprof_wire.h"
#include "formats/varint.h"
#include "profile/run_labels.h"

/* A message in the Protocol Buffers encoding. */
typedef ARRAY(uint8_t) protobuf;

/* pprof's id for a location or a function is its index in the writer's table, plus one. */

/* A step, on top of the location into which it was inlined, if any. */
struct pprof_location {
	uint32_t outer;
	label_id label;
	frame_id frame;

	bool used; /* by a sample, and not only as the outer part of another */
};

struct pprof_function {
	string_id name, file;
};

struct pprof_writer {
	struct query *query;
	const struct profile *profile;
	struct strings strings;
	struct table locations, functions;
	ARRAY(uint32_t) stack;
	int64_t units_per_us;
	protobuf file, entry, part; /* each level of nesting */
};

static void put_varint(protobuf *message, uint64_t value)
{
	array_reserve(message, message->count + VARINT_MAX_BYTES);
	message->count = (size_t)(varint_encode(message->items + message->count, value) - message->items);
}

/* A zero is left out, since it is a field's default. */
static void put_number(protobuf *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	put_varint(message, field << 3 | WIRE_VARINT);
	put_varint(message, value);
}

static void put_bytes(protobuf *message, unsigned field, const void *bytes, size_t size)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, size);
	if (!size)
		return;
	array_reserve(message, message->count + size);
	memcpy(message->items + message->count, bytes, size);
	message->count += size;
}

/* Moves `inner`, a message or a packed field, into `message`, and leaves it empty for reuse. */
static void put_nested(protobuf *message, unsigned field, protobuf *inner)
{
	put_bytes(message, field, inner->items, inner->count);
	inner->count = 0;
}

static string_id add_text(struct pprof_writer *writer, const char *text)
{
	AUTO_FREE char *safe = xstrdup(text);

	text_make_safe(safe);
	return strings_intern(&writer->strings, safe);
}

static string_id add_string(struct pprof_writer *writer, string_id string)
{
	return add_text(writer, profile_string(writer->profile, string));
}

static void write_value_type(struct pprof_writer *writer, unsigned field, const char *name, const char *unit)
{
	put_number(&writer->entry, VALUE_TYPE_NAME, add_text(writer, name));
	put_number(&writer->entry, VALUE_TYPE_UNIT, add_text(writer, unit));
	put_nested(&writer->file, field, &writer->entry);
}

/* Nanoseconds are customary, but a million tasks overflow them within three hours. */
static const char *choose_unit(struct pprof_writer *writer)
{
	writer->units_per_us = profile_total_us(writer->profile) <= INT64_MAX / NS_PER_US ? NS_PER_US : 1;
	return writer->units_per_us == 1 ? "microseconds" : "nanoseconds";
}

static void write_header(struct pprof_writer *writer)
{
	const struct summary *summary = &writer->profile->summary;
	const char *unit = choose_unit(writer);
	AUTO_FREE char *filters = caption_filters(writer->query);
	protobuf *file = &writer->file;

	write_value_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
	write_value_type(writer, PROFILE_SAMPLE_TYPE, "cpu", unit);
	write_value_type(writer, PROFILE_SAMPLE_TYPE, "wall", unit);
	write_value_type(writer, PROFILE_PERIOD_TYPE, "wall", "nanoseconds");
	put_number(file, PROFILE_DEFAULT_SAMPLE_TYPE, add_text(writer, "wall"));
	put_number(file, PROFILE_PERIOD, summary->rate_hz > 0 ? (uint64_t)(NS_PER_S / summary->rate_hz) : 0);
	put_number(file, PROFILE_TIME, (uint64_t)summary->start_unix_us * NS_PER_US);
	put_number(file, PROFILE_DURATION, (uint64_t)summary->duration_us * NS_PER_US);
	put_number(file, PROFILE_COMMENT, add_string(writer, summary->title));
	put_number(file, PROFILE_COMMENT, add_text(writer, filters));
	array_each(note, &summary->notes)
		put_number(file, PROFILE_COMMENT, add_string(writer, *note));
}

static bool is_inlined_into(const struct pprof_writer *writer, const struct path_step *step,
			    const struct path_step *caller)
{
	const struct frame *inner = profile_frame(writer->profile, step->frame);
	const struct frame *outer = profile_frame(writer->profile, caller->frame);

	return inner->flags & FRAME_INLINED && caller->frame && inner->module == outer->module &&
	       inner->address == outer->address;
}

static void write_stack(struct pprof_writer *writer, const struct path *path)
{
	writer->stack.count = 0;
	array_each(step, &path->steps) {
		struct pprof_location key = { .label = step->label, .frame = step->frame };

		if (writer->stack.count && is_inlined_into(writer, step, step - 1))
			key.outer = writer->stack.items[--writer->stack.count];
		array_push(&writer->stack, table_intern(&writer->locations, &key) + 1);
	}
	for (size_t i = writer->stack.count; i-- > 0;) {
		struct pprof_location *location = table_at(&writer->locations, writer->stack.items[i] - 1);

		location->used = true;
		put_varint(&writer->part, writer->stack.items[i]);
	}
	put_nested(&writer->entry, SAMPLE_LOCATIONS, &writer->part);
}

/* pprof's labels are called tags here, as in its own commands. */
static void write_tag(struct pprof_writer *writer, const char *key, unsigned field, uint32_t value)
{
	if (!value)
		return;
	put_number(&writer->part, TAG_KEY, strings_intern(&writer->strings, key));
	put_number(&writer->part, field, value);
	put_nested(&writer->entry, SAMPLE_TAG, &writer->part);
}

/* Scripts select samples by these values, so CPU wait keeps the name that it was released with. */
static const char *state_tag(enum category category)
{
	return category == CATEGORY_CPU_WAIT ? "waiting for a processor" : category_name(category);
}

static void write_tags(struct pprof_writer *writer, const struct total *total)
{
	const struct thread *thread = profile_thread(writer->profile, total->thread);
	const struct activity *activity = profile_activity(writer->profile, total->activity);
	struct run_labels labels;

	write_tag(writer, "thread", TAG_TEXT,
		  add_string(writer, label_thread_name(thread, query_options(writer->query))));
	write_tag(writer, "tid", TAG_NUMBER, thread->tid);
	write_tag(writer, "process", TAG_TEXT, add_string(writer, thread->process_name));
	write_tag(writer, "pid", TAG_NUMBER, thread->pid);
	write_tag(writer, "state", TAG_TEXT,
		  add_text(writer, state_tag(query_category(writer->query, total->activity))));
	write_tag(writer, "call", TAG_TEXT, add_string(writer, activity->reason));
	if (query_options(writer->query)->waits)
		write_tag(writer, "resource", TAG_TEXT, add_string(writer, activity->resource.label));
	run_labels_of(&labels, writer->profile, total->thread);
	for (size_t i = 0; i < labels.count; i++)
		write_tag(writer, labels.items[i].key, TAG_TEXT, add_text(writer, labels.items[i].value));
}

static void write_sample(struct pprof_writer *writer, const struct total *total)
{
	uint64_t wall = (uint64_t)(total->us * writer->units_per_us);

	write_stack(writer, query_path(writer->query, total->thread, total->activity));
	put_varint(&writer->part, total->samples);
	put_varint(&writer->part,
		   query_category(writer->query, total->activity) == CATEGORY_RUNNING ? wall : 0);
	put_varint(&writer->part, wall);
	put_nested(&writer->entry, SAMPLE_VALUES, &writer->part);
	write_tags(writer, total);
	put_nested(&writer->file, PROFILE_SAMPLE, &writer->entry);
}

/* The line has a field of its own, so a frame's name goes without it even under --lines. */
static string_id name_location(struct pprof_writer *writer, const struct pprof_location *location)
{
	if (!location->frame || !query_options(writer->query)->lines)
		return add_text(writer, query_text(writer->query, location->label));

	AUTO_FREE char *name = label_of_frame(writer->profile, location->frame, false);

	return add_text(writer, name);
}

static void write_line(struct pprof_writer *writer, const struct pprof_location *location)
{
	const struct frame *frame = profile_frame(writer->profile, location->frame);
	struct pprof_function function = { .name = name_location(writer, location) };

	function.file = add_string(writer, frame->file);
	put_number(&writer->part, LINE_FUNCTION, table_intern(&writer->functions, &function) + 1);
	put_number(&writer->part, LINE_NUMBER, frame->line);
	put_nested(&writer->entry, LOCATION_LINE, &writer->part);
}

static void write_location(struct pprof_writer *writer, const struct pprof_location *location)
{
	const struct frame *frame = profile_frame(writer->profile, location->frame);

	put_number(&writer->entry, LOCATION_ID, table_index(&writer->locations, location) + 1);
	put_number(&writer->entry, LOCATION_MAPPING, frame->module);
	put_number(&writer->entry, LOCATION_ADDRESS, frame->module ? frame->address : 0);
	write_line(writer, location);
	while (location->outer) {
		location = table_at(&writer->locations, location->outer - 1);
		write_line(writer, location);
	}
	put_nested(&writer->file, PROFILE_LOCATION, &writer->entry);
}

/* The system name is left out: given one, pprof would cut template arguments out of the name. */
static void write_function(struct pprof_writer *writer, const struct pprof_function *function)
{
	put_number(&writer->entry, FUNCTION_ID, table_index(&writer->functions, function) + 1);
	put_number(&writer->entry, FUNCTION_NAME, function->name);
	put_number(&writer->entry, FUNCTION_FILE, function->file);
	put_nested(&writer->file, PROFILE_FUNCTION, &writer->entry);
}

/* A mapping of the whole address space tells pprof that addresses are already the file's own. */
static void write_mapping(struct pprof_writer *writer, module_id id, const struct module *module)
{
	put_number(&writer->entry, MAPPING_ID, id);
	put_number(&writer->entry, MAPPING_LIMIT, UINT64_MAX);
	put_number(&writer->entry, MAPPING_FILE, add_string(writer, module->path));
	put_number(&writer->entry, MAPPING_BUILD_ID, add_string(writer, module->build_id));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		put_number(&writer->entry, field, true);
	put_nested(&writer->file, PROFILE_MAPPING, &writer->entry);
}

/*
 * The main program goes first, as pprof names the profile after the first mapping.  There must be at least
 * one, or pprof invents one and looks for its binary.
 */
static void write_mappings(struct pprof_writer *writer)
{
	const struct profile *profile = writer->profile;

	for (module_id id = 1; id < profile->modules.count; id++)
		if (profile_module(profile, id)->main_program)
			write_mapping(writer, id, profile_module(profile, id));
	for (module_id id = 1; id < profile->modules.count; id++)
		if (!profile_module(profile, id)->main_program)
			write_mapping(writer, id, profile_module(profile, id));
	if (profile->modules.count == 1)
		write_mapping(writer, 1, profile_module(profile, 0));
}

static void write_message(struct pprof_writer *writer)
{
	write_header(writer);
	table_each(const struct total, total, &writer->profile->totals)
		if (total->us > 0 && query_keeps(writer->query, total->thread, total->activity))
			write_sample(writer, total);
	write_mappings(writer);
	table_each(const struct pprof_location, location, &writer->locations)
		if (location->used)
			write_location(writer, location);
	table_each(const struct pprof_function, function, &writer->functions)
		write_function(writer, function);
	for (string_id id = 0; id < strings_count(&writer->strings); id++) {
		const char *text = strings_text(&writer->strings, id);

		put_bytes(&writer->file, PROFILE_STRING, text, strlen(text));
	}
}

static bool write_gzip(FILE *out, const protobuf *message, struct error *error)
{
	enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
	z_stream stream = { .next_in = message->items, .avail_in = (uInt)message->count };
	uint8_t buffer[16384];
	int status;

	if (message->count > INT32_MAX)
		return error_set(error,
				 "the profile is past pprof's limit of 2 GiB; filter it, or use --every");
	status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
			      Z_DEFAULT_STRATEGY);
	while (status == Z_OK) {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		status = deflate(&stream, Z_FINISH);
		fwrite(buffer, 1, sizeof(buffer) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	return status == Z_STREAM_END || error_set(error, "cannot compress the profile: %s", zError(status));
}

static bool write_pprof(FILE *out, const struct format_input *input, struct error *error)
{
	struct pprof_writer writer = { .query = input->query, .profile = query_profile(input->query) };

	strings_init(&writer.strings);
	table_init(&writer.locations, offsetof(struct pprof_location, used), sizeof(struct pprof_location));
	table_init(&writer.functions, sizeof(struct pprof_function), sizeof(struct pprof_function));
	write_message(&writer);

	bool written = write_gzip(out, &writer.file, error);

	array_deinit(&writer.part);
	array_deinit(&writer.entry);
	array_deinit(&writer.file);
	array_deinit(&writer.stack);
	table_deinit(&writer.functions);
	table_deinit(&writer.locations);
	strings_deinit(&writer.strings);
	return written;
}

const struct format format_pprof = {
	.name = "pprof",
	.endings = { ".pb.gz", ".pprof" },
	.binary = true,
	.shows_labels = true,
	.write = write_pprof,
};
