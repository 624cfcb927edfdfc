/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The readers of folded stacks, pprof and recordings, and then every format and view over what they let
 * through. Random bytes never pass a checksum, so an input that starts with a 0 or a 1 is taken as the
 * records of one block, to be read whole or in part.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "formats/folded_reader.h"
#include "formats/foreign.h"
#include "formats/format.h"
#include "formats/pprof_reader.h"
#include "formats/recording_reader.h"
#include "formats/recording_wire.h"
#include "profile/merge.h"
#include "profile/timeline.h"
#include "ui/ui.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_bytes(const void *bytes, size_t size, bool part, struct profile *profile)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	struct folded_traits traits = { 0 };
	struct error error;

	if (fd < 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
		abort();

	struct infile *file = infile_create(fd, "input");
	bool done;

	foreign_recognise(bytes, MIN(size, 256));
	if (recording_recognise(bytes, size))
		done = recording_read(file, profile, part ? 1000 : 0, part ? 900000 : INT64_MAX, &error);
	else if (pprof_recognise(bytes, size))
		done = pprof_read(file, profile, size % 2 ? 1 : 1000, &traits.shown, &error);
	else
		done = folded_read(file, profile, 1, &traits, &error);
	infile_destroy(file);
	return done;
}

static bool read_input(const uint8_t *data, size_t size, struct profile *profile)
{
	recording_bytes file = { 0 };

	if (!size || data[0] > 1)
		return read_bytes(data, size, false, profile);
	recording_put_header(&file);
	recording_put_block(&file, data + 1, size - 1);

	bool done = read_bytes(file.items, file.count, data[0], profile);

	array_deinit(&file);
	return done;
}

/* Some inputs are added to themselves. */
static bool read_once_or_twice(const uint8_t *data, size_t size, struct profile *profile)
{
	if (size % 3)
		return read_input(data, size, profile);

	struct profile_merge *merge = merge_create(profile, size && data[0] > 1);
	bool done = true;

	for (int64_t i = 0; i < 2; i++) {
		done &= read_input(data, size, merge_begin_part(merge, i * (int64_t)size * 10000, "host=a"));
		done &= merge_end_part(merge);
	}
	merge_finish(merge);
	return done;
}

static void write_formats(const struct profile *profile, const struct timeline *timeline, size_t variety)
{
	struct query_options options = { .group = variety % (GROUP_NONE + 1),
					 .lines = true,
					 .blame = variety & 1,
					 .wakers = true,
					 .kernel = true,
					 .gain_percent = 50 };
	struct format_input input = {
		.query = query_create(profile, &options),
		.timeline = profile->summary.timeless ? NULL : timeline,
		.us_per_unit = 1,
		.base_scale = 0.5,
	};
	struct query *base = query_create(profile, &(struct query_options){ .off_cpu = true });
	FILE *out = fopen("/dev/null", "we");
	struct error error;

	if (!out)
		abort();
	for (const struct format *const *format = formats; *format; format++) {
		input.base = (*format)->compares && variety % 5 == 0 ? base : NULL;
		(*format)->write(out, &input, &error);
	}
	fclose(out);
	query_destroy(base);
	query_destroy(input.query);
}

static void walk_views(struct ui *ui, size_t variety)
{
	struct query_options options = { .group = variety % (GROUP_NONE + 1), .blame = variety & 1 };
	struct canvas canvas = { 0 };

	ui_focus(ui, &options);
	ui_mark_ended(ui, "");
	for (const char *key = "1\r2\r\033\0333b4\r4G\r5k\r?"; *key; key++) {
		ui_press(ui, (struct input){ .key = *key });
		canvas_reset(&canvas, 80, 24);
		ui_draw(ui, &canvas);
	}
	canvas_deinit(&canvas);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct profile *profile = profile_create();
	struct timeline *timeline = timeline_create(profile);
	struct ui *ui = ui_create(profile, (struct ui_host){ 0 });

	profile->min_wait_us = size % 7 ? 0 : 1000;
	timeline_set_limit(timeline, 16);
	if (read_once_or_twice(data, size, profile)) {
		write_formats(profile, timeline, size);
		walk_views(ui, size);
	}
	ui_destroy(ui);
	timeline_destroy(timeline);
	profile_destroy(profile);
	return 0;
}
