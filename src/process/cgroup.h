/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Control groups, of version 1 or 2: who is in one, what it used, and how long it was throttled. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "process/proc.h"

/* cgroup_open and cgroup_limits_create take the text of a `mountinfo` file, or NULL for wprof's own. */

/*
 * Finds a group.  `name` is a directory ("/sys/fs/cgroup/system.slice/cron.service"), a group as systemctl
 * shows it ("/system.slice/cron.service"), or a line of /proc/PID/cgroup.
 */
struct cgroup *cgroup_open(const char *name, const char *mountinfo, struct error *error);

/* Accepts NULL. */
void cgroup_close(struct cgroup *cgroup);

const char *cgroup_directory(const struct cgroup *cgroup);

/*
 * Replaces `pids` by the processes in the group and below, sorted.  False while the group
 * does not exist; it may come back, as when a unit restarts.
 */
bool cgroup_list(const struct cgroup *cgroup, pid_list *pids);

/* The CPU time of the group and those below since cgroup_open, as last known.  0 if it is not counted. */
int64_t cgroup_cpu_us(struct cgroup *cgroup);

/* Watches the CPU limits that bear on some processes: those of their groups, and of the groups above. */
struct cgroup_limits *cgroup_limits_create(const char *mountinfo);

/* Accepts NULL. */
void cgroup_limits_destroy(struct cgroup_limits *limits);

/* These start watching a process's limits.  `membership` is the text of its /proc/PID/cgroup. */
void cgroup_limits_add_process(struct cgroup_limits *limits, pid_t pid);
void cgroup_limits_add_groups(struct cgroup_limits *limits, const char *membership);

/*
 * The longest time for which any watched group has been throttled, summed over CPUs.
 * A group's count vanishes when the group is removed, so call this every second or so.
 */
int64_t cgroup_limits_throttled_us(struct cgroup_limits *limits);
