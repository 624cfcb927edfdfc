/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/cgroup_mounts.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"

/* The kernel writes a space as \040. */
static char *unescape(const char *field)
{
	char *plain = xstrdup(field), *out = plain;

	while (*field) {
		if (field[0] == '\\' && strspn(field + 1, "01234567") >= 3) {
			*out++ = (char)((field[1] - '0') << 6 | (field[2] - '0') << 3 | (field[3] - '0'));
			field += 4;
		} else {
			*out++ = *field++;
		}
	}
	*out = '\0';
	return plain;
}

/* Takes the field after `skipped` others.  NULL if the line is too short. */
static const char *take_field(char **line, int skipped)
{
	while (skipped--)
		strsep(line, " ");
	return strsep(line, " \n");
}

/* ID PARENT DEVICE ROOT DIRECTORY OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static void add_mount(cgroup_mounts *mounts, char *line)
{
	const char *root = take_field(&line, 3), *directory = take_field(&line, 0);
	char *rest = line ? strstr(line, " - ") : NULL;
	const char *type = take_field(&rest, 2), *options = take_field(&rest, 1);

	if (!options)
		return;

	bool unified = !strcmp(type, "cgroup2");

	if (!unified && strcmp(type, "cgroup") != 0)
		return;

	struct cgroup_mount mount = { unescape(directory), unescape(root), xstrdup(unified ? "" : options) };

	array_push(mounts, mount);
	if (unified) {
		*array_last(mounts) = mounts->items[0];
		mounts->items[0] = mount;
	}
}

void cgroup_mounts_init(cgroup_mounts *mounts, const char *mountinfo)
{
	FILE *in = mountinfo ? fmemopen((void *)mountinfo, strlen(mountinfo), "r") :
			       fopen("/proc/self/mountinfo", "re");
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	*mounts = (cgroup_mounts){ 0 };
	if (!in)
		return;
	while (getline(&line, &size, in) > 0)
		add_mount(mounts, line);
	fclose(in);
}

void cgroup_mounts_deinit(cgroup_mounts *mounts)
{
	array_each(mount, mounts) {
		free(mount->directory);
		free(mount->root);
		free(mount->controllers);
	}
	array_deinit(mounts);
}

bool cgroup_mounts_lists(const char *list, const char *name)
{
	for (;;) {
		size_t length = strcspn(list, ",");

		if (length == strlen(name) && !strncmp(list, name, length))
			return true;
		if (!list[length])
			return false;
		list += length + 1;
	}
}

/* What follows `top` in `path`, without a leading slash.  NULL if the path lies elsewhere. */
static const char *path_below(const char *top, const char *path)
{
	size_t length = strcmp(top, "/") ? strlen(top) : 0;

	if (strncmp(top, path, length) != 0 || (length && path[length] && path[length] != '/'))
		return NULL;
	return path + length + strspn(path + length, "/");
}

static char *join(const char *top, const char *below)
{
	return xasprintf("%s%s%s", top, *below && strcmp(top, "/") != 0 ? "/" : "", below);
}

char *cgroup_mounts_locate(const struct cgroup_mount *mount, const char *group)
{
	const char *below = path_below(mount->root, group);

	/* ".." is how the kernel names a group outside our cgroup namespace. */
	if (!below || path_below("..", below))
		return NULL;

	char *directory = join(mount->directory, below);
	struct stat status;

	if (!stat(directory, &status) && S_ISDIR(status.st_mode))
		return directory;
	free(directory);
	return NULL;
}

char *cgroup_mounts_search(const cgroup_mounts *mounts, const char *controller, const char *group,
			   const struct cgroup_mount **found)
{
	for (size_t i = 0; i < mounts->count; i++) {
		const struct cgroup_mount *mount = &mounts->items[i];
		if (!cgroup_mounts_lists(mount->controllers, controller))
			continue;

		char *directory = cgroup_mounts_locate(mount, group);

		if (found)
			*found = mount;
		if (directory)
			return directory;
	}
	return NULL;
}

char *cgroup_mounts_identify(const cgroup_mounts *mounts, const char *directory)
{
	for (size_t i = 0; i < mounts->count; i++) {
		const struct cgroup_mount *mount = &mounts->items[i];
		const char *below = path_below(mount->directory, directory);

		if (below)
			return join(mount->root, below);
	}
	return NULL;
}
