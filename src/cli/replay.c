/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/replay.h"

#include "cli/profile_file.h"
#include "cli/results.h"
#include "cli/signals.h"

/* Serves the view until the user quits or a signal asks wprof to end. */
static bool browse(struct results *results, struct error *error)
{
	struct view_signals signals;
	int signal = 0;

	signals_open_for_view(&signals);
	live_mark_ended(results->live, "");

	bool opened = results_open_view(results, error);

	while (opened && !signal && live_serve(results->live, signals.fd, -1))
		while ((signal = signals_next(signals.fd)) == SIGTSTP) {
			live_suspend(results->live);
			signals_suspend(signal);
		}
	results_close_view(results);
	signals_close_for_view(&signals);
	return opened;
}

bool replay(const struct options *options, struct error *error)
{
	struct options own = *options; /* a folded file turns on the details that it has */
	struct results results;
	bool done = results_init(&results, &own, error) &&
		    profile_file_read(&own, results.profile, &results.base_details, &own.query, error) &&
		    (!results.live || browse(&results, error));

	/* The report comes after the view has given the terminal back. */
	live_destroy(results.live);
	results.live = NULL;
	done = done && results_write(&results, NULL, NULL, error) &&
	       outputs_finish_stats(results.outputs, NULL, NULL, error);
	results_deinit(&results);
	return done;
}
