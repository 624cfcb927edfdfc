/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/outlets.h"

bool outlets_open(struct outlets *outlets, const struct options *options, struct profile *profile,
		  struct error *error)
{
	bool live = live_wanted(options);

	outlets->outputs = outputs_open(options, profile, live, error);
	if (!outlets->outputs)
		return false;
	if (options->stats) {
		outlets->stats = atomic_file_open(options->stats, error);
		if (!outlets->stats)
			return false;
	}
	if (live)
		outlets->live = live_create(options, profile, error);
	return !live || outlets->live;
}

void outlets_deinit(struct outlets *outlets)
{
	live_destroy(outlets->live);
	atomic_file_destroy(outlets->stats);
	outputs_destroy(outlets->outputs);
}
