/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/fd_index.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/proc.h"
#include "process/stuck.h"

enum { MAX_SCANNED_FDS = 1 << 16 };

struct fd_scan {
	uint64_t pid;
	open_fd_list open_fds; /* sorted by descriptor */
	struct rate_limit limit;
};

struct fd_index_entry {
	struct endpoint endpoint;
	open_fd_list open_fds;
};

struct fd_scan_job {
	pid_t pid, tid;
	open_fd_list open_fds;
	int64_t cpu_ns; /* used by the thread that ran the job */
};

void fd_index_init(struct fd_index *fds, struct lookup_budget *budget, const struct registry *registry)
{
	*fds = (struct fd_index){ .budget = budget, .registry = registry };
	table_init(&fds->scans, sizeof(uint64_t), sizeof(struct fd_scan));
	table_init(&fds->endpoints, sizeof(struct endpoint), sizeof(struct fd_index_entry));
}

void fd_index_deinit(struct fd_index *fds)
{
	table_deinit(&fds->scans);
	table_deinit(&fds->endpoints);
}

static uint64_t hash_path(const char *path)
{
	return hash_bytes(path, strlen(path));
}

/* The permission bits of a symlink in /proc/PID/fd show whether it is open for reading or writing. */
static void add_pipe(struct fd_scan_job *job, int directory_fd, const char *name, struct open_fd open_fd)
{
	struct stat symlink;

	if (fstatat(directory_fd, name, &symlink, AT_SYMLINK_NOFOLLOW))
		return;
	open_fd.endpoint.side = ENDPOINT_READ;
	if (symlink.st_mode & S_IRUSR)
		array_push(&job->open_fds, open_fd);
	open_fd.endpoint.side = ENDPOINT_WRITE;
	if (symlink.st_mode & S_IWUSR)
		array_push(&job->open_fds, open_fd);
}

static void add_path(struct fd_scan_job *job, int directory_fd, const char *name, struct open_fd open_fd)
{
	struct statx file;

	/* With AT_STATX_DONT_SYNC, network file systems and FUSE answer from their caches. */
	if (statx(directory_fd, name, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file))
		return;
	open_fd.endpoint.inode = file.stx_ino;
	open_fd.endpoint.device = descriptor_device(file.stx_dev_major, file.stx_dev_minor);
	if (S_ISFIFO(file.stx_mode))
		add_pipe(job, directory_fd, name, open_fd);
	else
		array_push(&job->open_fds, open_fd);
}

static void add_descriptor(struct fd_scan_job *job, int directory_fd, int fd)
{
	char name[16], text[DESCRIPTOR_SYMLINK_SIZE];

	snprintf(name, sizeof(name), "%d", fd);

	ssize_t length = readlinkat(directory_fd, name, text, sizeof(text) - 1);

	text[MAX(length, 0)] = '\0';

	struct fd_symlink symlink = descriptor_parse_symlink(text);
	struct open_fd open_fd = { .endpoint.inode = symlink.inode, .pid = job->pid, .fd = fd };

	if (symlink.kind == SYMLINK_SOCKET) {
		array_push(&job->open_fds, open_fd);
	} else if (symlink.kind == SYMLINK_PIPE) {
		add_pipe(job, directory_fd, name, open_fd);
	} else if (symlink.kind == SYMLINK_PATH) {
		open_fd.path_hash = hash_path(text);
		add_path(job, directory_fd, name, open_fd);
	}
}

static void run_scan(void *argument)
{
	struct fd_scan_job *job = argument;
	int64_t start_ns = clock_thread_cpu_ns();
	AUTO_CLOSE int directory_fd = proc_open(job->pid, job->tid, "fd");
	pid_list fds = { 0 };

	if (directory_fd < 0)
		return;
	array_push(&fds, 0); /* proc_list_ids leaves out 0 */
	proc_list_ids(directory_fd, 0, &fds);
	for (size_t i = 0; i < MIN(fds.count, MAX_SCANNED_FDS); i++)
		add_descriptor(job, directory_fd, fds.items[i]);
	array_deinit(&fds);
	job->cpu_ns = clock_thread_cpu_ns() - start_ns;
}

static void discard_scan(void *argument)
{
	struct fd_scan_job *job = argument;

	array_deinit(&job->open_fds);
	free(job);
}

static void unindex(struct fd_index *fds, const struct open_fd *open_fd)
{
	struct fd_index_entry *entry = table_find(&fds->endpoints, &open_fd->endpoint);

	if (!entry)
		return;
	for (size_t i = entry->open_fds.count; i-- > 0;)
		if (entry->open_fds.items[i].pid == open_fd->pid)
			array_swap_out(&entry->open_fds, i);
	if (!entry->open_fds.count) {
		array_deinit(&entry->open_fds);
		table_remove(&fds->endpoints, &open_fd->endpoint);
	}
}

static void replace_open_fds(struct fd_index *fds, struct fd_scan *scan, open_fd_list open_fds)
{
	array_each(open_fd, &scan->open_fds)
		unindex(fds, open_fd);
	array_deinit(&scan->open_fds);
	scan->open_fds = open_fds;
	array_each(open_fd, &open_fds) {
		struct fd_index_entry *entry = table_put(&fds->endpoints, &open_fd->endpoint, NULL);

		array_push(&entry->open_fds, *open_fd);
	}
}

void fd_index_forget(struct fd_index *fds, pid_t pid)
{
	uint64_t key = (uint64_t)pid;
	struct fd_scan *scan = table_find(&fds->scans, &key);

	if (!scan)
		return;
	replace_open_fds(fds, scan, (open_fd_list){ 0 });
	table_remove(&fds->scans, &key);
}

static struct fd_scan *scan_of(struct fd_index *fds, const struct registry_process *process)
{
	return table_put(&fds->scans, &(uint64_t){ (uint64_t)process->pid }, NULL);
}

static void rescan_if_due(struct fd_index *fds, const struct registry_process *process, int64_t since_ns)
{
	struct fd_scan *scan = scan_of(fds, process);

	if (!rate_limit_begin(&scan->limit, fds->budget, since_ns))
		return;

	int64_t start_ns = clock_now_ns();
	struct fd_scan_job *job = xmalloc(sizeof(*job));

	*job = (struct fd_scan_job){ .pid = process->pid, .tid = process->threads.items[0]->tid };
	if (!stuck_run(process->pid, STUCK_OPEN_FILES, run_scan, discard_scan, job)) {
		rate_limit_end(&scan->limit, fds->budget, clock_now_ns() - start_ns);
		return;
	}
	replace_open_fds(fds, scan, job->open_fds);
	rate_limit_end(&scan->limit, fds->budget, job->cpu_ns);
	free(job);
}

/* Rescans the processes that are due.  If the budget runs out, the next sweep continues from there. */
static void sweep(struct fd_index *fds, int64_t since_ns)
{
	const struct table *processes = &fds->registry->processes;

	if (fds->swept_ns == fds->budget->now_ns && since_ns <= fds->swept_for_ns)
		return;
	fds->swept_ns = fds->budget->now_ns;
	fds->swept_for_ns = since_ns;
	for (uint32_t left = processes->count; left > 0 && fds->budget->bucket.tokens_ns > 0; left--) {
		const struct registry_pid_entry *entry = table_at(processes, fds->next++ % processes->count);

		rescan_if_due(fds, entry->process, since_ns);
	}
}

const open_fd_list *fd_index_holders(struct fd_index *fds, struct endpoint endpoint, int64_t since_ns)
{
	static const open_fd_list none;

	sweep(fds, since_ns);

	const struct fd_index_entry *entry = table_find(&fds->endpoints, &endpoint);

	return entry ? &entry->open_fds : &none;
}

static int compare_descriptors(const void *left, const void *right)
{
	const struct open_fd *a = left, *b = right;

	return (a->fd > b->fd) - (a->fd < b->fd);
}

static const struct open_fd *find_path(const struct fd_scan *scan, int fd, const char *path)
{
	if (!scan->open_fds.count)
		return NULL;

	const struct open_fd *open_fd = bsearch(&(struct open_fd){ .fd = fd }, scan->open_fds.items,
						scan->open_fds.count, sizeof(*open_fd), compare_descriptors);

	return open_fd && open_fd->path_hash == hash_path(path) ? open_fd : NULL;
}

const struct open_fd *fd_index_identify(struct fd_index *fds, const struct thread_wait *wait, int fd,
					const char *path)
{
	const struct registry_process *process = wait->thread->process;
	bool known = find_path(scan_of(fds, process), fd, path);

	rescan_if_due(fds, process, known ? 0 : wait->since_ns);
	return find_path(scan_of(fds, process), fd, path);
}
