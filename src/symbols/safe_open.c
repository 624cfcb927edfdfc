/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/compat.h"
#include "base/text.h"
#include "process/memory.h"
#include "process/proc.h"

enum { MAX_MEMORY_BYTES = 512 << 20, CHUNK_BYTES = 1 << 20 };

struct open_request {
	char *path;
	pid_t tid;
	struct mapping mapping; /* without its path */
	struct file_version known;

	struct stat status;
	struct mapped_file contents;
};

/* Without openat2(), a path is kept inside the root by refusing symbolic links and "..". */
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
 * Returns an O_PATH descriptor, because really opening a device or a FIFO has side effects.  Symbolic
 * links resolve inside the root.  Those under /proc/self, which would be wprof's own, fail.
 */
static int locate(int root_fd, const char *path, uint64_t resolve)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = resolve | RESOLVE_NO_MAGICLINKS };

	if (root_fd != AT_FDCWD)
		how.resolve |= RESOLVE_IN_ROOT;

	int handle = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

	if (handle >= 0 || (errno != ENOSYS && errno != EPERM))
		return handle;
	/* There is no openat2() before Linux 5.6, and older seccomp filters deny it. */
	return root_fd == AT_FDCWD ? open(path, O_PATH | O_CLOEXEC | O_NOFOLLOW) :
				     locate_by_steps(root_fd, path);
}

static bool is_regular(int handle, struct stat *status)
{
	return handle >= 0 && fstat(handle, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0;
}

/* Opens an O_PATH descriptor for reading; with O_NONBLOCK, in case the target holds a lease on the file. */
static int reopen(int handle)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* On btrfs and overlayfs, stat() and /proc/PID/maps disagree on a file's id, so map it and compare maps. */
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

static struct file_version version_of(const struct stat *status)
{
	return (struct file_version){ status->st_dev, status->st_ino, (uint64_t)status->st_size,
				      status->st_mtim.tv_sec % INT32_MAX * NS_PER_S +
					      status->st_mtim.tv_nsec };
}

static bool is_known(const struct open_request *request)
{
	struct file_version version = version_of(&request->status);

	return version.size && safe_open_same_version(&version, &request->known);
}

/* Reads `located` if it is the mapping's file.  A file with another inode is opened only if `open_any`. */
static bool take_if_mapped(struct open_request *request, int located, bool open_any)
{
	AUTO_CLOSE int handle = located;

	if (!is_regular(handle, &request->status))
		return false;
	if (is_known(request))
		return true;

	bool same_inode = request->status.st_ino == request->mapping.inode;
	bool same = same_inode && request->status.st_dev == request->mapping.device;
	AUTO_CLOSE int fd = same_inode || open_any ? reopen(handle) : -1;

	if (fd >= 0 && (same || maps_alike(fd, &request->mapping)))
		request->contents = mapped_file_from_file(fd, (size_t)request->status.st_size);
	return request->contents.bytes;
}

/* Compares paths, since on overlayfs and btrfs a library may have the program's device and inode. */
static bool is_program(const struct open_request *request)
{
	char path[PATH_MAX];
	size_t length = strlen(request->path);

	proc_read_link(request->tid, 0, "exe", path, sizeof(path));
	return text_starts_with(path, request->path) &&
	       (!path[length] || strcmp(path + length, " (deleted)") == 0);
}

static void run_by_identity(void *job, int root_fd)
{
	struct open_request *request = job;
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", request->tid);
	AUTO_FREE char *mapped = xasprintf("/proc/%d/map_files/%llx-%llx", request->tid,
					   (unsigned long long)request->mapping.start,
					   (unsigned long long)request->mapping.end);

	if (!take_if_mapped(request, open(mapped, O_PATH | O_CLOEXEC), true) &&
	    !((major(request->mapping.device) || is_program(request)) &&
	      take_if_mapped(request, open(program, O_PATH | O_CLOEXEC), false)))
		take_if_mapped(request, locate(root_fd, request->path, RESOLVE_NO_SYMLINKS), false);
}

static void run_by_mapped_path(void *job, int root_fd)
{
	struct open_request *request = job;

	take_if_mapped(request, locate(root_fd, request->path, 0), true);
}

static void run_by_path(void *job, int root_fd)
{
	struct open_request *request = job;
	AUTO_CLOSE int handle = locate(root_fd, request->path, 0);
	AUTO_CLOSE int fd = is_regular(handle, &request->status) ? reopen(handle) : -1;

	if (fd >= 0)
		request->contents = mapped_file_from_file(fd, (size_t)request->status.st_size);
}

static void discard_request(void *job)
{
	struct open_request *request = job;

	mapped_file_release(&request->contents);
	free(request->path);
	free(request);
}

/* Calls `run` on a copy of the request, and copies back its status and contents.  False on a timeout. */
static bool attempt(const struct fs_context *fs_context, void (*run)(void *job, int root_fd),
		    const char *path, struct open_request *request)
{
	struct open_request *copy = xmemdup(request, sizeof(*request));

	mapped_file_survive_truncation();
	copy->path = xstrdup(path);
	if (!fs_context_run(fs_context, run, discard_request, copy))
		return false;
	request->status = copy->status;
	request->contents = copy->contents;
	copy->contents.bytes = NULL;
	discard_request(copy);
	return true;
}

struct mapped_file safe_open_mapped_file(const struct fs_context *fs_context, pid_t tid,
					 const struct mapping *mapping, struct file_version *version)
{
	struct open_request request = { .tid = tid, .mapping = *mapping, .known = *version };

	request.mapping.path = NULL;
	if (attempt(NULL, run_by_identity, mapping->path, &request) && !request.contents.bytes &&
	    !is_known(&request))
		attempt(fs_context, run_by_mapped_path, fs_context_inner_path(fs_context, mapping->path),
			&request);
	*version = version_of(&request.status);
	return request.contents;
}

struct mapped_file safe_open_path(const struct fs_context *fs_context, const char *path, struct stat *status)
{
	struct open_request request = { 0 };

	attempt(fs_context, run_by_path, path, &request);
	if (status)
		*status = request.status;
	return request.contents;
}

static bool is_part_of(const struct mapping *part, const struct mapping *mapping)
{
	if (!mapping->inode)
		return part->start == mapping->start;
	return maps_same_file(part, mapping) && part->readable && part->offset < MAX_MEMORY_BYTES &&
	       part->end - part->start < MAX_MEMORY_BYTES - part->offset;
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

	/* Copy the lowest mapping last: where two share a page of the file, the lower is unmodified. */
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
