/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "process/access.h"
#include "process/cgroup_mounts.h"

#define USUAL_MOUNT "/sys/fs/cgroup"

/* A time that the kernel adds up in a file of a group. */
struct time_source {
	const char *file;
	const char *key; /* what its line starts with */
	int64_t units_per_us;
};

/* In each pair, the first is for cgroup version 2 and the second for version 1. */
static const struct time_source usage[] = { { "cpu.stat", "usage_usec ", 1 },
					    { "cpuacct.usage", "", NS_PER_US } };
static const struct time_source throttling[] = { { "cpu.stat", "throttled_usec ", 1 },
						 { "cpu.stat", "throttled_time ", NS_PER_US } };

/* The growth of a time_source since the meter was started. */
struct time_meter {
	char *directory;
	const struct time_source *source; /* NULL if the group does not count this */
	int64_t last_us, sum_us;
};

struct cgroup {
	char *directory;
	struct time_meter usage;
};

struct cgroup_limits {
	cgroup_mounts mounts;
	ARRAY(struct time_meter) meters;
};

typedef ARRAY(char *) directory_list;

static FILE *open_in(const char *directory, const char *file)
{
	AUTO_FREE char *path = xasprintf("%s/%s", directory, file);

	return fopen(path, "re");
}

/* -1 if the file or its key is missing. */
static int64_t read_source_us(const char *directory, const struct time_source *source)
{
	FILE *in = open_in(directory, source->file);
	int64_t us = -1;
	char line[128];

	if (!in)
		return -1;
	while (us < 0 && fgets(line, sizeof(line), in))
		if (text_starts_with(line, source->key))
			us = strtoll(line + strlen(source->key), NULL, 10) / source->units_per_us;
	fclose(in);
	return us;
}

static struct time_meter meter_start(const char *directory, const struct time_source sources[static 2])
{
	struct time_meter meter = { .directory = xstrdup(directory) };

	for (size_t i = 0; i < 2 && !meter.source; i++) {
		meter.last_us = read_source_us(directory, &sources[i]);
		if (meter.last_us >= 0)
			meter.source = &sources[i];
	}
	return meter;
}

static int64_t meter_read_us(struct time_meter *meter)
{
	int64_t now_us = meter->source ? read_source_us(meter->directory, meter->source) : -1;

	if (now_us >= 0) {
		/* A group that was made anew counts from 0 again. */
		meter->sum_us += now_us >= meter->last_us ? now_us - meter->last_us : now_us;
		meter->last_us = now_us;
	}
	return meter->sum_us;
}

/* A process in another PID namespace is listed as 0. */
static bool read_members(const char *directory, pid_list *pids)
{
	FILE *in = open_in(directory, "cgroup.procs");
	char line[32];

	if (!in)
		return false;
	while (fgets(line, sizeof(line), in)) {
		pid_t pid = (pid_t)strtol(line, NULL, 10);

		if (pid > 0)
			array_push(pids, pid);
	}

	int failure = ferror(in) ? errno : 0;

	fclose(in);
	errno = failure;
	return !failure;
}

static void find_subgroups(const char *directory, directory_list *found)
{
	DIR *listing = opendir(directory);

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			array_push(found, xasprintf("%s/%s", directory, entry->d_name));
	closedir(listing);
}

static int compare_pids(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

/* Version 1 lists a process in each group that holds one of its threads. */
static void sort_uniquely(pid_list *pids)
{
	size_t kept = 0;

	array_sort(pids, compare_pids);
	array_each(pid, pids)
		if (!kept || pids->items[kept - 1] != *pid)
			pids->items[kept++] = *pid;
	pids->count = kept;
}

/* Opens each cgroup.procs afresh, because version 1 serves an open one from a cache. */
static bool list_tree(const char *top, pid_list *pids)
{
	directory_list pending = { 0 };

	pids->count = 0;
	if (!read_members(top, pids))
		return false;
	find_subgroups(top, &pending);
	while (pending.count) {
		AUTO_FREE char *directory = pending.items[--pending.count];

		read_members(directory, pids);
		find_subgroups(directory, &pending);
	}
	array_deinit(&pending);
	sort_uniquely(pids);
	return true;
}

static bool is_populated(const char *directory)
{
	pid_list pids = { 0 };
	bool populated = list_tree(directory, &pids) && pids.count;

	array_deinit(&pids);
	return populated;
}

/* Splits "ID:CONTROLLERS:GROUP" in place, and returns the group.  NULL if it is no such line. */
static char *split_membership(char *line, char **controllers)
{
	size_t digits = strspn(line, "0123456789");
	char *group = line + digits + 1;

	if (!digits || line[digits] != ':')
		return NULL;
	*controllers = strsep(&group, ":");
	return group;
}

/* Several hierarchies may have a group of this name.  Prefers one that has processes. */
static char *find_in_any_hierarchy(const cgroup_mounts *mounts, const char *group)
{
	char *empty = NULL;

	for (size_t i = 0; i < mounts->count; i++) {
		const struct cgroup_mount *mount = &mounts->items[i];
		char *directory = cgroup_mounts_locate(mount, group);

		if (directory && is_populated(directory)) {
			free(empty);
			return directory;
		}
		if (empty)
			free(directory);
		else
			empty = directory;
	}
	return empty;
}

static char *find_directory(const cgroup_mounts *mounts, const char *name)
{
	static const char property[] = "ControlGroup=";
	char real[PATH_MAX], *controllers;
	AUTO_FREE char *known = realpath(name, real) ? cgroup_mounts_identify(mounts, real) : NULL;
	AUTO_FREE char *line = xstrdup(name);
	const char *group = split_membership(line, &controllers);

	if (known)
		return xstrdup(real);
	if (group)
		return cgroup_mounts_search(mounts, strsep(&controllers, ","), group, NULL);
	if (text_starts_with(name, property))
		name += strlen(property);
	else if (text_starts_with(name, USUAL_MOUNT "/"))
		name += strlen(USUAL_MOUNT);
	/* systemctl prints nothing for a unit that is not running, which must not mean the whole system. */
	return *name ? find_in_any_hierarchy(mounts, name) : NULL;
}

static bool check_readable(const char *directory, struct error *error)
{
	pid_list pids = { 0 };
	bool readable = read_members(directory, &pids);

	if (!readable && errno == EOPNOTSUPP)
		error_set(error, "cgroup %s holds threads, not processes; name the group above it",
			  directory);
	else if (!readable)
		error_errno(error, "cannot list the processes of cgroup %s", directory);
	array_deinit(&pids);
	return readable;
}

/* Version 1 may count a group's CPU time in another hierarchy, cpuacct, under the same name. */
static struct time_meter start_usage_meter(const cgroup_mounts *mounts, const char *directory)
{
	struct time_meter meter = meter_start(directory, usage);
	AUTO_FREE char *group = cgroup_mounts_identify(mounts, directory);
	AUTO_FREE char *in_cpuacct = group ? cgroup_mounts_search(mounts, "cpuacct", group, NULL) : NULL;

	if (meter.source || !in_cpuacct)
		return meter;
	free(meter.directory);
	return meter_start(in_cpuacct, usage);
}

struct cgroup *cgroup_open(const char *name, const char *mountinfo, struct error *error)
{
	CLEANUP(cgroup_mounts_deinit) cgroup_mounts mounts = { 0 };

	if (!access_check_proc(error))
		return NULL;
	cgroup_mounts_init(&mounts, mountinfo);
	if (!mounts.count) {
		error_set(error, "no cgroup file system is mounted here; name the processes with -p");
		return NULL;
	}

	AUTO_FREE char *directory = find_directory(&mounts, name);

	if (!directory) {
		error_set(error,
			  "no such cgroup: '%s'; take the path from /proc/PID/cgroup, or for a running unit "
			  "from 'systemctl show -P ControlGroup UNIT'",
			  name);
		return NULL;
	}
	if (!check_readable(directory, error))
		return NULL;

	struct cgroup cgroup = { xstrdup(directory), start_usage_meter(&mounts, directory) };

	return xmemdup(&cgroup, sizeof(cgroup));
}

void cgroup_close(struct cgroup *cgroup)
{
	if (!cgroup)
		return;
	free(cgroup->usage.directory);
	free(cgroup->directory);
	free(cgroup);
}

const char *cgroup_directory(const struct cgroup *cgroup)
{
	return cgroup->directory;
}

bool cgroup_list(const struct cgroup *cgroup, pid_list *pids)
{
	return list_tree(cgroup->directory, pids);
}

int64_t cgroup_cpu_us(struct cgroup *cgroup)
{
	return meter_read_us(&cgroup->usage);
}

struct cgroup_limits *cgroup_limits_create(const char *mountinfo)
{
	struct cgroup_limits *limits = xcalloc(1, sizeof(*limits));

	cgroup_mounts_init(&limits->mounts, mountinfo);
	return limits;
}

void cgroup_limits_destroy(struct cgroup_limits *limits)
{
	if (!limits)
		return;
	array_each(meter, &limits->meters)
		free(meter->directory);
	array_deinit(&limits->meters);
	cgroup_mounts_deinit(&limits->mounts);
	free(limits);
}

static bool is_watched(struct cgroup_limits *limits, const char *directory)
{
	array_each(meter, &limits->meters)
		if (!strcmp(meter->directory, directory))
			return true;
	return false;
}

static void watch_upwards(struct cgroup_limits *limits, const char *controller, const char *group)
{
	const struct cgroup_mount *mount;
	AUTO_FREE char *directory = cgroup_mounts_search(&limits->mounts, controller, group, &mount);

	while (directory && !is_watched(limits, directory)) {
		array_push(&limits->meters, meter_start(directory, throttling));

		char *slash = strrchr(directory, '/');

		if (!slash || strlen(directory) <= strlen(mount->directory))
			break;
		*slash = '\0';
	}
}

void cgroup_limits_add_groups(struct cgroup_limits *limits, const char *membership)
{
	AUTO_FREE char *lines = xstrdup(membership);

	for (char *rest = lines, *controllers; rest;) {
		const char *group = split_membership(strsep(&rest, "\n"), &controllers);

		if (group && (!*controllers || cgroup_mounts_lists(controllers, "cpu")))
			watch_upwards(limits, *controllers ? "cpu" : "", group);
	}
}

void cgroup_limits_add_process(struct cgroup_limits *limits, pid_t pid)
{
	AUTO_FREE char *membership = proc_read_all(pid, 0, "cgroup");

	if (membership)
		cgroup_limits_add_groups(limits, membership);
}

int64_t cgroup_limits_throttled_us(struct cgroup_limits *limits)
{
	int64_t most_us = 0;

	array_each(meter, &limits->meters) {
		int64_t us = meter_read_us(meter);

		most_us = MAX(most_us, us);
	}
	return most_us;
}
