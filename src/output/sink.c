/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/sink.h"

#include "base/alloc.h"
#include "cli/profile_file.h"
#include "formats/recording_writer.h"
#include "profile/timeline.h"

struct sink {
	const struct format *format;
	struct atomic_file *file; /* NULL once it has failed */
	struct recording_writer *writer;
};

struct sinks {
	const struct options *options;
	struct profile *profile;
	const struct profile *base;
	struct timeline *timeline;
	ARRAY(struct sink) all;
};

struct sinks *sinks_create(const struct options *options, struct profile *profile, const struct profile *base)
{
	struct sinks *sinks = xmalloc(sizeof(*sinks));

	*sinks = (struct sinks){ .options = options, .profile = profile, .base = base };
	return sinks;
}

static void drop(struct sink *sink)
{
	recording_writer_destroy(sink->writer);
	atomic_file_destroy(sink->file);
	sink->writer = NULL;
	sink->file = NULL;
}

void sinks_destroy(struct sinks *sinks)
{
	if (!sinks)
		return;
	array_each(sink, &sinks->all)
		drop(sink);
	array_deinit(&sinks->all);
	timeline_destroy(sinks->timeline);
	free(sinks);
}

void sinks_add(struct sinks *sinks, const struct format *format, struct atomic_file *file)
{
	struct sink sink = { .format = format, .file = file };

	if (format == &format_recording)
		sink.writer = recording_writer_create(sinks->profile);
	else if (format->wants_timeline && !sinks->timeline)
		sinks->timeline = timeline_create(sinks->profile);
	array_push(&sinks->all, sink);
}

void sinks_set_file(struct sinks *sinks, size_t index, struct atomic_file *file)
{
	sinks->all.items[index].file = file;
}

static bool append(struct sink *sink, bool last, struct error *error)
{
	FILE *out = atomic_file_begin(sink->file, error);

	if (!out)
		return false;
	recording_writer_flush(sink->writer, out, last);
	return last ? atomic_file_close(sink->file, error) : atomic_file_publish(sink->file, error);
}

bool sinks_advance(struct sinks *sinks, struct error *error)
{
	array_each(sink, &sinks->all) {
		/* Until there is something to record the run may yet fail, and an older file should stay. */
		if (!sink->file || !sink->writer || !recording_writer_has_time(sink->writer))
			continue;
		if (!append(sink, false, error)) {
			drop(sink);
			return false;
		}
	}
	return true;
}

bool sinks_write(struct atomic_file *file, const struct format *format, const struct format_input *input,
		 struct error *error)
{
	FILE *out = atomic_file_begin(file, error);

	return out && format->write(out, input, error) && atomic_file_close(file, error);
}

static double ratio(int64_t now, int64_t before)
{
	return now > 0 && before > 0 ? (double)now / (double)before : 1;
}

static double base_scale(const struct sinks *sinks, const struct format_input *input)
{
	switch (sinks->options->diff_scale) {
	case DIFF_SCALE_DURATION:
		return ratio(sinks->profile->summary.duration_us, sinks->base->summary.duration_us);
	case DIFF_SCALE_TOTAL:
		return ratio(query_total_us(input->query), query_total_us(input->base));
	default:
		return 1;
	}
}

static bool finish_sink(struct sink *sink, struct format_input input, struct error *error)
{
	if (sink->writer)
		return append(sink, true, error);
	if (!sink->format->compares)
		input.base = NULL;
	return sinks_write(sink->file, sink->format, &input, error);
}

bool sinks_finish(struct sinks *sinks, struct error *error)
{
	struct format_input input = {
		.query = query_create(sinks->profile, &sinks->options->query),
		.timeline = sinks->profile->summary.timeless ? NULL : sinks->timeline,
		.us_per_unit = profile_file_us_per_unit(sinks->options),
		.base_scale = 1,
	};
	struct error later;
	bool done = true;

	if (sinks->base) {
		input.base = query_create(sinks->base, &sinks->options->query);
		input.base_scale = base_scale(sinks, &input);
	}
	array_each(sink, &sinks->all) {
		if (sink->file)
			done &= finish_sink(sink, input, done ? error : &later);
		drop(sink);
	}
	query_destroy(input.base);
	query_destroy(input.query);
	return done;
}
