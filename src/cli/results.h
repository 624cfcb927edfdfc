/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a run and a replay share: from the options to the outputs, the file of --diff and the live view. */
#pragma once

#include "cli/options.h"
#include "ui/live.h"

struct results {
	const struct options *options;
	struct profile *profile;
	struct profile *base;		   /* of --diff, or NULL */
	struct query_options base_details; /* see profile_file_read_base */
	struct outputs *outputs;
	struct live *live; /* or NULL */
};

/* Whether there is a terminal for a view, with a person at it. */
bool results_has_user(void);

/* Makes an empty profile and all that will show it.  Call results_deinit whether it succeeds or not. */
bool results_init(struct results *results, const struct options *options, struct error *error);
void results_deinit(struct results *results);

/* Messages are held back while the view is open. */
bool results_open_view(struct results *results, struct error *error);
void results_close_view(struct results *results);

/* For a profile that is complete: shows the view until the user quits or a signal asks wprof to end. */
bool results_browse(struct results *results, struct error *error);

/* As outputs_finish.  It also says why a profile came out empty or flat. */
bool results_write(struct results *results, struct interrupt_source interrupts, struct error *error);

/* After results_write: the exit status by --fail-on.  It says why, if that is not 0. */
int results_status(const struct results *results);
