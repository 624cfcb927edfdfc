/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Processes outside the run that a thread waits for.  One thread entry stands for each. */
#pragma once

#include <sys/types.h>

#include "profile/profile.h"

struct external_processes {
	struct profile *profile;
	struct table entries; /* a cache */
};

void external_processes_init(struct external_processes *externals, struct profile *profile);
void external_processes_deinit(struct external_processes *externals);

/* The process's entry in the profile.  0 if `pid` is 0, or the process has gone. */
thread_id external_processes_add(struct external_processes *externals, pid_t pid);

/* Drops every profile id that it has cached.  Call this when the profile's entries are renumbered. */
void external_processes_forget(struct external_processes *externals);
