/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the options ask to watch: checked, and named for people. */
#pragma once

#include "cli/options.h"

struct targets {
	pid_list pids; /* processes, each once */
	struct cgroup *cgroup;
};

/* Asks on the terminal if the options name nothing.  Call targets_deinit whether it succeeds or not. */
bool targets_init(struct targets *targets, const struct options *options, struct error *error);
void targets_deinit(struct targets *targets);

/* Adds the processes that --name matches now.  Fails if none can be read, or a dump would be empty. */
bool targets_add_named(struct targets *targets, const struct options *options, struct error *error);

/* What --push calls the service unless a label names it.  The caller frees it. */
char *targets_service_name(const struct options *options);

/* "redis-server (pid 412)".  The caller frees it. */
char *targets_title(const struct targets *targets, const struct options *options);
