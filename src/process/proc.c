/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/guard.h"

enum { PATH_SIZE = 128, PROC_CHUNK_BYTES = 16 << 10, PROC_MAX_FILE_BYTES = 64 << 20 };

static void make_path(char path[PATH_SIZE], pid_t pid, pid_t tid, const char *name)
{
	if (tid)
		snprintf(path, PATH_SIZE, "/proc/%d/task/%d/%s", pid, tid, name);
	else
		snprintf(path, PATH_SIZE, "/proc/%d/%s", pid, name);
}

int proc_open(pid_t pid, pid_t tid, const char *name)
{
	char path[PATH_SIZE];

	make_path(path, pid, tid, name);
	guard_enter(pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	guard_leave();
	return fd;
}

static ssize_t read_at(int fd, pid_t tid, void *buffer, size_t size, uint64_t offset)
{
	guard_enter(tid);
	ssize_t length = pread(fd, buffer, size, (off_t)offset);
	guard_leave();
	return length;
}

struct file_part {
	int fd;
	void *buffer;
	size_t size;
	uint64_t offset;
};

static ssize_t read_part(void *argument)
{
	const struct file_part *part = argument;

	return pread(part->fd, part->buffer, part->size, (off_t)part->offset);
}

ssize_t proc_read_locked(int fd, pid_t tid, void *buffer, size_t size, uint64_t offset)
{
	return guard_call(tid, read_part, &(struct file_part){ fd, buffer, size, offset });
}

ssize_t proc_reread(int fd, pid_t tid, char *buffer, size_t size)
{
	ssize_t length = read_at(fd, tid, buffer, size - 1, 0);

	buffer[MAX(length, 0)] = '\0';
	return length;
}

ssize_t proc_read(pid_t pid, pid_t tid, const char *name, char *buffer, size_t size)
{
	AUTO_CLOSE int fd = proc_open(pid, tid, name);

	buffer[0] = '\0';
	return fd < 0 ? -1 : proc_reread(fd, pid, buffer, size);
}

char *proc_read_all(pid_t pid, pid_t tid, const char *name)
{
	AUTO_CLOSE int fd = proc_open(pid, tid, name);
	AUTO_FREE char *text = NULL;
	size_t length = 0, capacity = 0;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		text = array_grow(text, &capacity, length + PROC_CHUNK_BYTES + 1, 1);
		got = (strcmp(name, "maps") ? read_at : proc_read_locked)(fd, pid, text + length,
									  PROC_CHUNK_BYTES, length);
		if (got < 0)
			return NULL;
		length += (size_t)got;
	} while (got > 0 && length < PROC_MAX_FILE_BYTES);
	text[length] = '\0';

	char *result = text;

	text = NULL;
	return result;
}

bool proc_read_link(pid_t pid, pid_t tid, const char *name, char *buffer, size_t size)
{
	char path[PATH_SIZE];

	make_path(path, pid, tid, name);
	guard_enter(pid);
	ssize_t length = readlink(path, buffer, size - 1);
	guard_leave();
	buffer[MAX(length, 0)] = '\0';
	return length >= 0;
}

bool proc_list_ids(int directory_fd, size_t skip, pid_list *ids)
{
	_Alignas(struct dirent64) char buffer[PROC_CHUNK_BYTES];
	long size;

	/* In /proc an entry's position is its index, after "." and "..". */
	if (lseek(directory_fd, skip ? (off_t)skip + 2 : 0, SEEK_SET) < 0)
		return false;
	while ((size = syscall(SYS_getdents64, directory_fd, buffer, sizeof(buffer))) > 0) {
		for (long at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(buffer + at);
			long id = strtol(entry->d_name, NULL, 10);

			if (id > 0 && id <= INT_MAX)
				array_push(ids, (pid_t)id);
			at += entry->d_reclen;
		}
	}
	return size == 0;
}

bool proc_list_processes(pid_list *pids)
{
	AUTO_CLOSE int fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && proc_list_ids(fd, 0, pids);
}
