/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/fd_cache.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/proc.h"

enum {
	RESERVED = 96,	/* descriptors for the rest of wprof */
	MOST = 1 << 15, /* each open proc file holds a page of the kernel's memory */
};

void fd_cache_init(struct fd_cache *files)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, MOST));
	setrlimit(RLIMIT_NOFILE, &limit);

	long count = (long)MIN(limit.rlim_cur, MOST);

	files->spare = MAX(count - RESERVED, 0);

	/* Once wprof has threads, each growth of the descriptor table waits some 10 ms: grow it now. */
	AUTO_CLOSE int any = open("/", O_PATH | O_CLOEXEC);
	AUTO_CLOSE int highest UNUSED = fcntl(any, F_DUPFD_CLOEXEC, count - 1);
}

bool fd_cache_open(struct fd_cache *files, struct cached_fd *file, pid_t pid, pid_t tid, const char *name)
{
	int fd = files->spare > 0 ? proc_open(pid, tid, name) : -1;

	*file = (struct cached_fd){ fd, fd >= 0 };
	files->spare -= file->open;
	return file->open;
}

ssize_t fd_cache_read(struct fd_cache *files, struct cached_fd *file, pid_t pid, pid_t tid, const char *name,
		      char *buffer, size_t size)
{
	if (file->open || fd_cache_open(files, file, pid, tid, name))
		return proc_reread(file->fd, pid, buffer, size);
	return files->spare > 0 ? -1 : proc_read(pid, tid, name, buffer, size);
}

void fd_cache_close(struct fd_cache *files, struct cached_fd *file)
{
	if (!file->open)
		return;
	close(file->fd);
	file->open = false;
	files->spare++;
}
