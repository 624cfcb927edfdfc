/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The command line.  One table in options.c drives the parsing and the help. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/glob.h"
#include "collect/config.h"
#include "output/period.h"
#include "process/proc.h"

/* The exit status of wprof's own failures. */
enum { EXIT_WPROF_FAILED = 125 };

typedef glob_list text_list;

/* The strings point into argv. */
struct options {
	/* The target: pids and a cgroup, a command, or a file.  With none, the user picks one. */
	pid_list pids;
	const char *cgroup;
	char **command;
	const char *input;
	const char *user;

	int rate_hz;
	int64_t duration_ns; /* 0: no limit */
	bool no_children;
	enum capture_mode capture;
	enum unwind_engine unwinder;
	bool goroutines;
	bool dump;
	text_list debug_dirs;
	bool debuginfod;

	struct query_options query;
	int64_t min_wait_ns;
	int64_t from_ns, to_ns; /* a `to_ns` of 0: the end */

	text_list outputs;	     /* "-" is standard output */
	const struct format *format; /* NULL unless one was named */
	bool unit_samples;
	const char *diff_base;
	enum diff_scale diff_scale;
	int64_t every_ns; /* 0: one profile of the whole run */
	const char *stats;

	bool live, no_live;
	bool quiet, verbose;
	bool help, version;
};

/* Parses and cross-checks the arguments.  Call options_deinit whether it succeeds or not. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_deinit(struct options *options);

void options_print_help(FILE *out);

/* The usage lines alone. */
void options_print_forms(FILE *out);

const char *options_capture_name(enum capture_mode mode);
