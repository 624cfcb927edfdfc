/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where a profile goes: the files of -o, standard output, or the text report.
 * Whoever calls these holds the profile's lock.
 */
#pragma once

#include "cli/options.h"
#include "output/atomic_file.h"
#include "profile/profile.h"

struct outputs;

/*
 * Decides the outputs and checks that each can be written, harming no older file.
 * Call it before any time enters the profile.  `live` says that the view will be
 * shown, after which the text report goes to standard output.
 */
struct outputs *outputs_open(const struct options *options, struct profile *profile, bool live,
			     struct error *error);

/* See profile_file_read_base. */
const struct query_options *outputs_base_details(const struct outputs *outputs);

/* Whether a named format goes to standard output. */
bool outputs_use_stdout(const struct outputs *outputs);

/* Whether anything will show resources and who is behind them.  If not, finding them can be saved. */
bool outputs_want_waits(const struct outputs *outputs);

/*
 * Call this a few times a second: it appends to recordings, and with --every ends
 * periods.  Nearly every span that starts before `settled_us` has arrived.  False
 * on a failure that should end the run.
 */
bool outputs_advance(struct outputs *outputs, int64_t settled_us, struct error *error);

/* Writes and closes everything, going on past a failure.  `error` has the first. */
bool outputs_finish(struct outputs *outputs, struct error *error);

/* Without outputs_finish, older files are left as they were.  Accepts NULL. */
void outputs_destroy(struct outputs *outputs);

/* Writes what the query shows to a file, in the format that its ending names. */
bool outputs_save(const struct options *options, const char *path, struct query *query,
		  const struct timeline *timeline, struct error *error);

/* Writes the file of --stats, and closes it. */
bool outputs_write_stats(struct atomic_file *file, const struct profile *profile, struct error *error);
