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

/* "redis-server (pid 412)".  The caller frees it. */
char *targets_title(const struct targets *targets, const struct options *options);
