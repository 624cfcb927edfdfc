/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/replay.h"

#include "cli/outlets.h"
#include "cli/profile_file.h"

bool replay(const struct options *options, struct error *error)
{
	struct options own = *options;
	struct profile *profile = profile_create();
	struct outlets out = { 0 };
	bool done = outlets_open(&out, &own, profile, error) &&
		    profile_file_read(&own, profile, outputs_base_details(out.outputs), &own.query, error) &&
		    (!out.live || live_browse(out.live, error));

	/* The report comes after the view has given the terminal back. */
	live_destroy(out.live);
	out.live = NULL;
	done = done && outputs_finish(out.outputs, error) &&
	       (!out.stats || outputs_write_stats(out.stats, profile, error));
	outlets_deinit(&out);
	profile_destroy(profile);
	return done;
}
