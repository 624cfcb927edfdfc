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

enum { MAX_SCANNED_FDS = 1 << 16, MAX_KNOWN_FILES = 4096, ALL_FDS = -1 };

struct fd_scan {
	uint64_t pid;
	open_fd_list open_fds;
	struct rate_limit limit;
};

struct fd_index_entry {
	struct endpoint endpoint;
	open_fd_list open_fds;
	uint64_t replacement; /* the last that removed a process's descriptors from it */
};

struct known_file {
	struct known_file_key {
		uint64_t process_serial, fd;
	} key;
	uint64_t path_hash; /* 0 if the descriptor has no path */
	struct open_fd open_fd;
	struct rate_limit limit;
};

struct fd_scan_job {
	pid_t pid, tid;
	int fd; /* or ALL_FDS */

	uint64_t path_hash; /* of the last descriptor that has a path */
	bool truncated;
	open_fd_list open_fds;
	int64_t cpu_ns; /* used by the thread that ran the job */
};

void fd_index_init(struct fd_index *fds, struct lookup_budget *budget, const struct registry *registry)
{
	*fds = (struct fd_index){ .budget = budget, .registry = registry };
	table_init(&fds->scans, sizeof(uint64_t), sizeof(struct fd_scan));
	table_init(&fds->endpoints, sizeof(struct endpoint), sizeof(struct fd_index_entry));
	table_init(&fds->files, sizeof(struct known_file_key), sizeof(struct known_file));
}

void fd_index_deinit(struct fd_index *fds)
{
	timeout_thread_destroy(fds->scanner);
	table_deinit(&fds->scans);
	table_deinit(&fds->endpoints);
	table_deinit(&fds->files);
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
	if (statx(directory_fd, name, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO | STATX_SIZE, &file))
		return;
	open_fd.endpoint.inode = file.stx_ino;
	open_fd.endpoint.device = descriptor_device(file.stx_dev_major, file.stx_dev_minor);
	open_fd.on_disk = S_ISBLK(file.stx_mode) || (S_ISREG(file.stx_mode) && file.stx_size);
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
		job->path_hash = hash_path(text);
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
	array_push(&fds, MAX(job->fd, 0)); /* proc_list_ids leaves out 0 */
	if (job->fd == ALL_FDS)
		proc_list_ids(directory_fd, 0, &fds);
	job->truncated = fds.count > MAX_SCANNED_FDS;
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

	if (!entry || entry->replacement == fds->replacements)
		return;
	entry->replacement = fds->replacements;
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
	fds->replacements++;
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

/* Ends the look-up that `limit` has begun.  Returns the finished job, or NULL if it got stuck. */
static struct fd_scan_job *scan_process(struct fd_index *fds, const struct registry_thread *thread, int fd,
					struct rate_limit *limit)
{
	int64_t start_ns = clock_now_ns();
	struct fd_scan_job *job = xmalloc(sizeof(*job));

	*job = (struct fd_scan_job){ thread->pid, thread->tid, fd };
	if (!stuck_run_on(&fds->scanner, thread->pid, STUCK_OPEN_FILES, run_scan, discard_scan, job)) {
		omissions_add(&fds->budget->omissions, OMITTED_STUCK_DESCRIPTORS);
		rate_limit_end(limit, fds->budget, clock_now_ns() - start_ns);
		return NULL;
	}
	if (job->truncated)
		omissions_add(&fds->budget->omissions, OMITTED_MANY_DESCRIPTORS);
	rate_limit_end(limit, fds->budget, job->cpu_ns);
	return job;
}

static void rescan_if_due(struct fd_index *fds, const struct registry_process *process, int64_t since_ns,
			  enum lookup_kind kind)
{
	struct fd_scan *scan = table_put(&fds->scans, &(uint64_t){ (uint64_t)process->pid }, NULL);

	scan->limit.kind = kind;
	if (!rate_limit_begin(&scan->limit, fds->budget, since_ns))
		return;

	AUTO_FREE struct fd_scan_job *job =
		scan_process(fds, process->threads.items[0], ALL_FDS, &scan->limit);

	if (job)
		replace_open_fds(fds, scan, job->open_fds);
}

void fd_index_prefer(struct fd_index *fds, const struct registry_process *process, int64_t since_ns)
{
	rescan_if_due(fds, process, since_ns, LOOKUP_LIKELY_SCAN);
}

bool fd_index_has_scanned(const struct fd_index *fds, pid_t pid, int64_t since_ns)
{
	const struct fd_scan *scan = table_find(&fds->scans, &(uint64_t){ (uint64_t)pid });

	return scan && scan->limit.last_ns >= since_ns;
}

/* Rescans the processes that are due.  If the budget runs out, the next sweep continues from there. */
static void sweep(struct fd_index *fds, int64_t since_ns)
{
	const struct table *processes = &fds->registry->processes;

	if (fds->swept_ns == fds->budget->now_ns && since_ns <= fds->swept_for_ns)
		return;
	fds->swept_ns = fds->budget->now_ns;
	fds->swept_for_ns = since_ns;
	for (uint32_t left = processes->count; left > 0; left--, fds->next++) {
		const struct registry_pid_entry *entry = table_at(processes, fds->next % processes->count);

		if (!lookup_budget_allows(fds->budget, LOOKUP_BLIND_SCAN) &&
		    !fd_index_has_scanned(fds, entry->process->pid, since_ns)) {
			omissions_add(&fds->budget->omissions, OMITTED_FOR_BUDGET);
			return;
		}
		rescan_if_due(fds, entry->process, since_ns, LOOKUP_BLIND_SCAN);
	}
}

const open_fd_list *fd_index_holders(struct fd_index *fds, struct endpoint endpoint, int64_t since_ns)
{
	static const open_fd_list none;

	sweep(fds, since_ns);

	const struct fd_index_entry *entry = table_find(&fds->endpoints, &endpoint);

	return entry ? &entry->open_fds : &none;
}

const struct open_fd *fd_index_identify(struct fd_index *fds, const struct thread_wait *wait, int fd,
					const char *path)
{
	struct known_file_key key = { wait->thread->process->serial, (uint64_t)fd };
	uint64_t path_hash = hash_path(path);

	if (fds->files.count > MAX_KNOWN_FILES)
		table_clear(&fds->files);

	struct known_file *file = table_put(&fds->files, &key, NULL);

	if (rate_limit_begin(&file->limit, fds->budget, file->path_hash == path_hash ? 0 : wait->since_ns)) {
		struct fd_scan_job *job = scan_process(fds, wait->thread, fd, &file->limit);

		file->path_hash = job && job->open_fds.count ? job->path_hash : 0;
		if (file->path_hash)
			file->open_fd = job->open_fds.items[0];
		if (job)
			discard_scan(job);
	}
	return file->path_hash == path_hash ? &file->open_fd : NULL;
}
