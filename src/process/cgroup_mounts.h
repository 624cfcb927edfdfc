/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where control groups are mounted.  Version 2 has one hierarchy; version 1 has one for
 * each set of controllers; and a system may have both.
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"

struct cgroup_mount {
	char *directory;
	char *root;	   /* the group that is mounted there: in a container, often not "/" */
	char *controllers; /* the mount options, which name them: "rw,cpu,cpuacct".  Empty for version 2. */
};

typedef ARRAY(struct cgroup_mount) cgroup_mounts;

/* From the text of a `mountinfo` file, or with NULL from wprof's own.  Version 2 comes first. */
void cgroup_mounts_init(cgroup_mounts *mounts, const char *mountinfo);
void cgroup_mounts_deinit(cgroup_mounts *mounts);

/* Whether a comma-separated list holds this name. */
bool cgroup_mounts_lists(const char *list, const char *name);

/* The directory of a group, named as in /proc/PID/cgroup, or NULL.  The caller frees it. */
char *cgroup_mounts_locate(const struct cgroup_mount *mount, const char *group);

/*
 * The group's directory in the first mount that has it and the controller ("" for version 2), or NULL.
 * The caller frees it.  On success `*found`, if given, is that mount.
 */
char *cgroup_mounts_search(const cgroup_mounts *mounts, const char *controller, const char *group,
			   const struct cgroup_mount **found);

/* The group whose directory this is, or NULL.  The path must be canonical.  The caller frees it. */
char *cgroup_mounts_identify(const cgroup_mounts *mounts, const char *directory);
