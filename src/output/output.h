/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where a profile goes: the files of -o, standard output, the text report and --stats.  The outputs listen
 * to the profile.  As its time settles they append to recordings and, with --every, end periods; the
 * writing itself is left to the sinks' threads.
 */
#pragma once

#include "base/glob.h"
#include "output/sink.h"

struct output_options {
	const glob_list *paths;	     /* "-" is standard output */
	const struct format *format; /* NULL unless one was named */
	const char *stats_path;	     /* or NULL */
	int64_t every_ns, duration_ns;
	bool dump;
	bool launching; /* a command shares the standard streams */
	bool live;	/* the view will be shown, after which the text report goes to standard output */
	struct period_view view;
	void (*warn)(const char *text); /* called on the thread that writes the profile */
};

/* Checks that each output can be written, harming no older file.  Call it before the profile has any time. */
struct outputs *outputs_open(const struct output_options *options, struct profile *profile,
			     struct error *error);

/* Without outputs_finish, older files are left as they were.  Not if outputs_abandoned.  Accepts NULL. */
void outputs_destroy(struct outputs *outputs);

/* Whether a named format goes to standard output. */
bool outputs_use_stdout(const struct outputs *outputs);

/* Whether some format shows resources and blockers even without --waits. */
bool outputs_show_waits(const struct outputs *outputs);

/* Whether a write has failed so far.  outputs_finish says why. */
bool outputs_have_failed(const struct outputs *outputs);

/*
 * Once the profile no longer changes, the first writes the rest of it, and the second the file of --stats.
 * They go on past a failure, and wait as sink_finish does.
 */
bool outputs_finish(struct outputs *outputs, sink_interrupt_time *interrupted, void *context,
		    struct error *error);
bool outputs_finish_stats(struct outputs *outputs, sink_interrupt_time *interrupted, void *context,
			  struct error *error);

/* Whether a blocked writer thread was left behind.  It may yet wake and read the profile. */
bool outputs_abandoned(const struct outputs *outputs);

/* For the live view: writes the profile so far to a file, in the format that its ending names. */
bool outputs_save(const struct outputs *outputs, const char *path, struct error *error);
