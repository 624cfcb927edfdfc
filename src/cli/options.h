/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The command line. */
#pragma once

#include "collect/config.h"
#include "output/output.h"
#include "process/proc.h"

/* The exit statuses for --fail-on, and for wprof's own failures. */
enum { EXIT_CONDITION_HELD = 123, EXIT_WPROF_FAILED = 125 };

enum folded_unit { UNIT_US, UNIT_SAMPLES };

typedef glob_list text_list;

/* The strings point into argv. */
struct options {
	/* The target: pids, names and a cgroup, a command, or files.  With none, the user picks one. */
	pid_list pids;
	glob_list names;
	const char *cgroup;
	char **command;
	text_list inputs;
	const char *user;

	/* These two hold what the options set directly.  run.c and results.c complete their copies. */
	struct collect_config collect;
	struct output_options output;

	text_list debug_dirs;
	text_list labels; /* each "KEY=VALUE" */
	struct query_options query;
	int64_t min_wait_ns;
	int64_t from_ns, to_ns; /* a `to_ns` of 0: the end */
	enum folded_unit unit;
	bool unit_chosen;
	const char *diff_base;

	bool live, no_live;
	bool quiet, verbose;
	bool help, version;
};

/* Parses and cross-checks the arguments.  Call options_deinit whether it succeeds or not. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_deinit(struct options *options);

/* Whether they name running processes. */
static inline bool options_attach(const struct options *options)
{
	return options->pids.count || options->names.count || options->cgroup;
}

const char *options_capture_name(enum capture_mode mode);
