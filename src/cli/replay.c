/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/replay.h"

#include "cli/input.h"
#include "cli/live.h"
#include "cli/outputs.h"

struct replay {
	struct options options; /* the user's, with what a folded file adds to the lens */
	struct profile *profile;
	struct outputs *outputs;
	struct outfile *stats;
	struct live *live;
};

static bool open_all(struct replay *replay, struct error *error)
{
	const struct options *options = &replay->options;
	bool live = live_wanted(options);

	replay->outputs = outputs_open(options, replay->profile, live, error);
	if (!replay->outputs)
		return false;
	if (options->stats) {
		replay->stats = outfile_open(options->stats, error);
		if (!replay->stats)
			return false;
	}
	if (live)
		replay->live = live_create(options, replay->profile, error);
	return !live || replay->live;
}

static bool read_input(struct replay *replay, struct error *error)
{
	/* Two profiles compare only if both are shown alike, so then the user's options decide alone. */
	struct lens_options unused = { 0 };
	struct lens_options *shown = replay->options.diff_base ? &unused : &replay->options.lens;

	return input_read(&replay->options, replay->profile, shown, error);
}

bool replay(const struct options *options, struct error *error)
{
	struct replay replay = { .options = *options, .profile = profile_create() };
	bool done = open_all(&replay, error) && read_input(&replay, error) &&
		    (!replay.live || live_browse(replay.live, error));

	live_destroy(replay.live);
	done = done && outputs_finish(replay.outputs, error) &&
	       (!replay.stats || outputs_write_stats(replay.stats, replay.profile, error));
	outfile_destroy(replay.stats);
	outputs_destroy(replay.outputs);
	profile_destroy(replay.profile);
	return done;
}
