/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/memory.h"

enum { MAX_MEMORY_BYTES = 512 << 20, CHUNK_BYTES = 1 << 20 };

struct fetch {
	char *path;
	pid_t tid;
	struct mapping mapping; /* without its path */

	struct stat status;
	struct mapped_file contents;
};

/* Without openat2, a path stays within a root only if it has no link and never goes up. */
static int locate_by_steps(int root_fd, const char *path)
{
	AUTO_FREE char *steps = xstrdup(path);
	int handle = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);

	for (char *rest = steps, *step; handle >= 0 && (step = strsep(&rest, "/"));) {
		AUTO_CLOSE int dir = handle;

		handle = strcmp(step, "..") ?
				 openat(dir, *step ? step : ".", O_PATH | O_CLOEXEC | O_NOFOLLOW) :
				 -1;
	}
	return handle;
}

/*
 * A handle that opens nothing yet: opening a device or a FIFO has effects.  Links
 * stay within the root, and those of /proc/self, which would be wprof's, fail.
 */
static int locate(int root_fd, const char *path, uint64_t resolve)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = resolve | RESOLVE_NO_MAGICLINKS };

	if (root_fd != AT_FDCWD)
		how.resolve |= RESOLVE_IN_ROOT;

	int handle = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

	if (handle >= 0 || (errno != ENOSYS && errno != EPERM))
		return handle;
	/* Before Linux 5.6, and under seccomp filters as old. */
	return root_fd == AT_FDCWD ? open(path, O_PATH | O_CLOEXEC | O_NOFOLLOW) :
				     locate_by_steps(root_fd, path);
}

static bool is_regular(int handle, struct stat *status)
{
	return handle >= 0 && fstat(handle, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0;
}

/* Without blocking, in case the target holds a lease. */
static int reopen(int handle)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* On btrfs and overlayfs stat and the maps number a file differently, so our own maps are asked. */
static bool maps_alike(int fd, const struct mapping *theirs)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return false;

	struct maps *maps = maps_read(getpid(), 0);
	const struct mapping *ours = maps ? maps_find(maps, (uintptr_t)page) : NULL;
	bool alike = ours && ours->device == theirs->device && ours->inode == theirs->inode;

	maps_release(maps);
	munmap(page, 1);
	return alike;
}

/* Takes the file if it is the mapping's.  Unless `open_any`, one with another inode is not even opened. */
static bool take_if_mapped(struct fetch *fetch, int located, bool open_any)
{
	AUTO_CLOSE int handle = located;

	if (!is_regular(handle, &fetch->status))
		return false;

	bool same_inode = fetch->status.st_ino == fetch->mapping.inode;
	bool same = same_inode && fetch->status.st_dev == fetch->mapping.device;
	AUTO_CLOSE int fd = same_inode || open_any ? reopen(handle) : -1;

	if (fd >= 0 && (same || maps_alike(fd, &fetch->mapping)))
		fetch->contents = mapped_file_from_file(fd, (size_t)fetch->status.st_size);
	return fetch->contents.bytes;
}

static void run_by_identity(void *job, int root_fd)
{
	struct fetch *fetch = job;
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", fetch->tid);
	AUTO_FREE char *mapped =
		xasprintf("/proc/%d/map_files/%llx-%llx", fetch->tid,
			  (unsigned long long)fetch->mapping.start, (unsigned long long)fetch->mapping.end);

	if (!take_if_mapped(fetch, open(mapped, O_PATH | O_CLOEXEC), true) &&
	    !take_if_mapped(fetch, open(program, O_PATH | O_CLOEXEC), false))
		take_if_mapped(fetch, locate(root_fd, fetch->path, RESOLVE_NO_SYMLINKS), false);
}

static void run_by_mapped_path(void *job, int root_fd)
{
	struct fetch *fetch = job;

	take_if_mapped(fetch, locate(root_fd, fetch->path, 0), true);
}

static void run_by_path(void *job, int root_fd)
{
	struct fetch *fetch = job;
	AUTO_CLOSE int handle = locate(root_fd, fetch->path, 0);
	AUTO_CLOSE int fd = is_regular(handle, &fetch->status) ? reopen(handle) : -1;

	if (fd >= 0)
		fetch->contents = mapped_file_from_file(fd, (size_t)fetch->status.st_size);
}

static void discard_fetch(void *job)
{
	struct fetch *fetch = job;

	mapped_file_release(&fetch->contents);
	free(fetch->path);
	free(fetch);
}

/* Fills in the request's status and blob.  False if it hung. */
static bool attempt(const struct fs_context *fs_context, void (*run)(void *job, int root_fd),
		    const char *path, struct fetch *request)
{
	struct fetch *fetch = xmemdup(request, sizeof(*request));

	mapped_file_survive_truncation();
	fetch->path = xstrdup(path);
	if (!fs_context_run(fs_context, run, discard_fetch, fetch))
		return false;
	request->status = fetch->status;
	request->contents = fetch->contents;
	fetch->contents.bytes = NULL;
	discard_fetch(fetch);
	return true;
}

struct mapped_file safe_open_mapped_file(const struct fs_context *fs_context, pid_t tid,
					 const struct mapping *mapping)
{
	struct fetch request = { .tid = tid, .mapping = *mapping };

	request.mapping.path = NULL;
	if (attempt(NULL, run_by_identity, mapping->path, &request) && !request.contents.bytes)
		attempt(fs_context, run_by_mapped_path, fs_context_inner_path(fs_context, mapping->path),
			&request);
	return request.contents;
}

struct mapped_file safe_open_path(const struct fs_context *fs_context, const char *path, struct stat *status)
{
	struct fetch request = { 0 };

	attempt(fs_context, run_by_path, path, &request);
	if (status)
		*status = request.status;
	return request.contents;
}

static bool is_part_of(const struct mapping *part, const struct mapping *mapping)
{
	if (!mapping->inode)
		return part->start == mapping->start;
	return part->inode == mapping->inode && part->device == mapping->device && part->readable &&
	       part->offset < MAX_MEMORY_BYTES && part->end - part->start < MAX_MEMORY_BYTES - part->offset;
}

static bool copy_part(struct mapped_file *contents, pid_t tid, const struct mapping *part)
{
	for (uint64_t done = 0; done < part->end - part->start; done += CHUNK_BYTES) {
		size_t size = MIN(part->end - part->start - done, CHUNK_BYTES);

		if (!memory_read_or_give_up(tid, part->start + done, contents->bytes + part->offset + done,
					    size))
			return false;
	}
	return true;
}

struct mapped_file safe_open_from_memory(const struct maps *maps, pid_t tid, const struct mapping *mapping)
{
	size_t size = 0, budget = MAX_MEMORY_BYTES;

	array_each(part, &maps->mappings) {
		if (is_part_of(part, mapping))
			size = MAX(size, part->offset + (part->end - part->start));
	}

	struct mapped_file contents = mapped_file_allocate(size <= MAX_MEMORY_BYTES ? size : 0);

	/* Downwards: where segments share a page of the file, the lower one has not been written to. */
	for (size_t i = maps->mappings.count; contents.bytes && i--;) {
		const struct mapping *part = &maps->mappings.items[i];

		if (!is_part_of(part, mapping))
			continue;
		if (__builtin_sub_overflow(budget, part->end - part->start, &budget) ||
		    !copy_part(&contents, tid, part))
			mapped_file_release(&contents);
	}
	return contents;
}
