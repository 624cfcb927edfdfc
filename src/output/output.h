/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where a profile goes: the files of -o, standard output, the text report, --push and --stats.  The outputs
 * listen to the profile.  As its time settles they append to recordings and, with --every, end periods; the
 * writing itself is left to the sinks' threads.
 */
#pragma once

#include "analysis/conditions.h"
#include "base/glob.h"
#include "output/keeper.h"
#include "output/sink.h"

struct output_options {
	glob_list paths;	     /* "-" is standard output */
	const struct format *format; /* NULL unless one was named */
	const char *stats_path;	     /* or NULL */
	const char *push_url;	     /* or NULL */
	int64_t every_ns, duration_ns;
	bool whole_files; /* the periods are for --push alone */
	int keep;	  /* unless 0, the number of files that each series keeps */
	struct conditions fail_on, keep_if;
	bool dump;
	bool launching; /* a command shares the standard streams */
	bool live;	/* the view will be shown, after which the text report goes to standard output */
	struct period_view view;

	/* Called on any thread: */
	void (*tell)(const char *text);
	void (*complain)(const char *text); /* when an output loses time, or recovers */
};

struct outputs {
	bool use_stdout; /* a named format goes to standard output */
	bool show_waits; /* some format shows resources and blockers even without --waits */
	bool show_labels;
	bool show_gains; /* some format has a use for --gain */
	bool show_notes; /* the report or the dump goes to a standard stream, with the notes in it */
	char *held;	 /* after outputs_finish: the condition of --fail-on that held, in words; or NULL */
	bool abandoned;	 /* a blocked writer thread was left behind, and may yet wake and read the profile */

	/* For output/ alone: */
	struct output_options options;
	struct profile *profile;
	ARRAY(struct sink *) sinks;
	struct sink *stats;    /* or NULL */
	struct push *push;     /* or NULL */
	struct keeper *keeper; /* or NULL */
	struct period *whole;
	bool compare;			/* some format shows a --diff */
	ARRAY(struct period *) periods; /* of --every: those that may still get time, oldest first */
	int64_t covered_us;		/* the end of the newest period */
	struct summary shared;		/* the run's figures, as far as the periods have had their shares */
};

/* Checks that each output can be written, harming no older file.  Call it before the profile has any time. */
struct outputs *outputs_open(const struct output_options *options, struct profile *profile,
			     struct error *error);

/* Without outputs_finish, older files are left as they were.  Not if `abandoned`.  Accepts NULL. */
void outputs_destroy(struct outputs *outputs);

/* Whether no output can take any more, so that sampling is of no use.  outputs_finish says why. */
bool outputs_have_ended(const struct outputs *outputs);

/*
 * The first writes the rest of the profile and stops listening to it; the second writes the file of --stats.
 * The profile must not change meanwhile.  They go on past a failure, and wait as sink_finish does.  `error`
 * gets the last failure, and `complain` those before it.
 */
bool outputs_finish(struct outputs *outputs, struct interrupt_source interrupts, struct error *error);
bool outputs_finish_stats(struct outputs *outputs, struct interrupt_source interrupts, struct error *error);

/* For the live view: writes the profile so far to a file, in the format that its ending names. */
bool outputs_save(const struct outputs *outputs, const char *path, struct error *error);
