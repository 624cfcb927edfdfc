/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "wakers/tracefs.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "process/proc.h"
#include "process/task.h"

enum { FORMAT_BYTES = 4096 };

/* The mount interface of Linux 5.2, whose numbers are the same on every architecture. */
enum { NR_FSOPEN = 430, NR_FSCONFIG = 431, NR_FSMOUNT = 432 };
enum { FS_CLOEXEC = 1, FS_COMMAND_CREATE = 6, FS_MOUNT_READ_ONLY = 1 };

/* Only the table of mounts is consulted: a look into debugfs would make the kernel mount tracefs there. */
static int open_mounted(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry;
	char text[4096];
	int fd = -1;

	while (mounts && fd < 0 && getmntent_r(mounts, &entry, text, sizeof(text)))
		if (strcmp(entry.mnt_type, "tracefs") == 0)
			fd = open(entry.mnt_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (mounts)
		endmntent(mounts);
	return fd;
}

/* All mounts of tracefs share one superblock, which mount(2) with MS_RDONLY could make read-only too. */
static int mount_detached(void)
{
	AUTO_CLOSE int context = (int)syscall(NR_FSOPEN, "tracefs", FS_CLOEXEC);

	if (context < 0 || syscall(NR_FSCONFIG, context, FS_COMMAND_CREATE, NULL, NULL, 0))
		return -1;
	return (int)syscall(NR_FSMOUNT, context, FS_CLOEXEC, FS_MOUNT_READ_ONLY);
}

int tracefs_open(void)
{
	int fd = open_mounted();

	/* Before Linux 6.0, a new mount of tracefs resets the owner and mode of all its other mounts. */
	return fd < 0 && task_kernel_is_at_least("6.0") ? mount_detached() : fd;
}

char *tracefs_read_format(int root_fd, const char *tracepoint)
{
	AUTO_FREE char *path = xasprintf("events/%s/format", tracepoint);
	AUTO_CLOSE int fd = openat(root_fd, path, O_RDONLY | O_CLOEXEC);
	char text[FORMAT_BYTES];

	return proc_reread(fd, 0, text, sizeof(text)) > 0 ? xstrdup(text) : NULL;
}

/* Reads `label` and a number at `*at`, and moves past them.  A number that is too large reads as the most. */
static bool take_number(const char **at, const char *label, unsigned long *number)
{
	const char *digits = *at + strspn(*at, " \t\n;");
	char *end;

	if (!text_starts_with(digits, label))
		return false;
	digits += strlen(label);
	*number = strtoul(digits, &end, 10);
	*at = end;
	return end > digits;
}

bool tracefs_parse_id(const char *format, uint16_t *id)
{
	const char *at = strstr(format, "\nID:");
	unsigned long number;

	if (!at || !take_number(&at, "ID:", &number) || number > UINT16_MAX)
		return false;
	*id = (uint16_t)number;
	return true;
}

/* A field's line is such as "field:pid_t pid;	offset:24;	size:4;	signed:1;". */
bool tracefs_parse_offset(const char *format, const char *field, size_t size, size_t limit, size_t *offset)
{
	AUTO_FREE char *name = xasprintf(" %s;", field);
	const char *at = strstr(format, name);
	unsigned long start, length;

	if (!at)
		return false;
	at += strlen(name);
	if (!take_number(&at, "offset:", &start) || !take_number(&at, "size:", &length) || length != size ||
	    size > limit || start > limit - size)
		return false;
	*offset = start;
	return true;
}
