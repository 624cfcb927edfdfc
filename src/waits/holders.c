/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/holders.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/timeout.h"
#include "process/proc.h"

#define PATIENCE_NS (500 * NS_PER_MS)

/* Each hang leaves a thread behind. */
enum { MAX_HANGS = 3, MAX_DESCRIPTORS = 1 << 16 };

struct scan {
	uint64_t pid;
	holding_list holdings; /* by descriptor */
	struct pace pace;
	unsigned hangs;
};

struct index_entry {
	struct end end;
	holding_list holdings;
};

struct scan_job {
	pid_t pid, tid;
	holding_list holdings;
};

void holders_init(struct holders *holders, struct budget *budget, const struct roster *roster)
{
	*holders = (struct holders){ .budget = budget, .roster = roster };
	table_init(&holders->scans, sizeof(uint64_t), sizeof(struct scan));
	table_init(&holders->index, sizeof(struct end), sizeof(struct index_entry));
}

void holders_deinit(struct holders *holders)
{
	table_each(struct scan, scan, &holders->scans)
		array_deinit(&scan->holdings);
	table_each(struct index_entry, entry, &holders->index)
		array_deinit(&entry->holdings);
	table_deinit(&holders->scans);
	table_deinit(&holders->index);
}

static uint64_t hash_path(const char *path)
{
	return hash_bytes(path, strlen(path));
}

/* The permissions of the link tell how the pipe was opened. */
static void add_pipe(struct scan_job *job, int directory_fd, const char *name, struct holding holding)
{
	struct stat link;

	if (fstatat(directory_fd, name, &link, AT_SYMLINK_NOFOLLOW))
		return;
	holding.end.side = END_READ;
	if (link.st_mode & S_IRUSR)
		array_push(&job->holdings, holding);
	holding.end.side = END_WRITE;
	if (link.st_mode & S_IWUSR)
		array_push(&job->holdings, holding);
}

static void add_path(struct scan_job *job, int directory_fd, const char *name, struct holding holding)
{
	struct statx file;

	/* Network file systems and FUSE then answer from their caches. */
	if (statx(directory_fd, name, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &file))
		return;
	holding.end.inode = file.stx_ino;
	holding.end.device = descriptor_device(file.stx_dev_major, file.stx_dev_minor);
	if (S_ISFIFO(file.stx_mode))
		add_pipe(job, directory_fd, name, holding);
	else
		array_push(&job->holdings, holding);
}

static void add_descriptor(struct scan_job *job, int directory_fd, int fd)
{
	char name[16], text[DESCRIPTOR_LINK_SIZE];

	snprintf(name, sizeof(name), "%d", fd);

	ssize_t length = readlinkat(directory_fd, name, text, sizeof(text) - 1);

	text[MAX(length, 0)] = '\0';

	struct link link = descriptor_parse_link(text);
	struct holding holding = { .end.inode = link.inode, .pid = job->pid, .fd = fd };

	if (link.kind == LINK_SOCKET) {
		array_push(&job->holdings, holding);
	} else if (link.kind == LINK_PIPE) {
		add_pipe(job, directory_fd, name, holding);
	} else if (link.kind == LINK_PATH) {
		holding.path_hash = hash_path(text);
		add_path(job, directory_fd, name, holding);
	}
}

static void run_scan(void *argument)
{
	struct scan_job *job = argument;
	AUTO_CLOSE int directory_fd = proc_open(job->pid, job->tid, "fd");
	pid_list fds = { 0 };

	if (directory_fd < 0)
		return;
	array_push(&fds, 0); /* which a list of ids leaves out */
	proc_list_ids(directory_fd, 0, &fds);
	for (size_t i = 0; i < MIN(fds.count, MAX_DESCRIPTORS); i++)
		add_descriptor(job, directory_fd, fds.items[i]);
	array_deinit(&fds);
}

static void discard_scan(void *argument)
{
	struct scan_job *job = argument;

	array_deinit(&job->holdings);
	free(job);
}

static void unindex(struct holders *holders, const struct holding *holding)
{
	struct index_entry *entry = table_find(&holders->index, &holding->end);

	if (!entry)
		return;
	for (size_t i = entry->holdings.count; i-- > 0;)
		if (entry->holdings.items[i].pid == holding->pid)
			array_swap_out(&entry->holdings, i);
	if (!entry->holdings.count) {
		array_deinit(&entry->holdings);
		table_remove(&holders->index, &holding->end);
	}
}

static void replace_holdings(struct holders *holders, struct scan *scan, holding_list holdings)
{
	array_each(holding, &scan->holdings)
		unindex(holders, holding);
	array_deinit(&scan->holdings);
	scan->holdings = holdings;
	array_each(holding, &holdings) {
		struct index_entry *entry = table_put(&holders->index, &holding->end, NULL);

		array_push(&entry->holdings, *holding);
	}
}

void holders_forget(struct holders *holders, pid_t pid)
{
	uint64_t key = (uint64_t)pid;
	struct scan *scan = table_find(&holders->scans, &key);

	if (!scan)
		return;
	replace_holdings(holders, scan, (holding_list){ 0 });
	table_remove(&holders->scans, &key);
}

static struct scan *scan_of(struct holders *holders, const struct roster_process *process)
{
	return table_put(&holders->scans, &(uint64_t){ (uint64_t)process->pid }, NULL);
}

static void rescan_if_due(struct holders *holders, const struct roster_process *process, int64_t since_ns)
{
	struct scan *scan = scan_of(holders, process);

	if (scan->hangs == MAX_HANGS || !pace_begin(&scan->pace, holders->budget, since_ns))
		return;

	struct scan_job *job = xmalloc(sizeof(*job));

	*job = (struct scan_job){ .pid = process->pid, .tid = process->threads.items[0]->tid };

	bool returned = timeout_run(run_scan, discard_scan, job, PATIENCE_NS);

	if (returned) {
		replace_holdings(holders, scan, job->holdings);
		free(job);
	} else {
		scan->hangs++;
	}
	pace_end(&scan->pace, holders->budget, returned ? 0 : PATIENCE_NS);
}

/* A sweep that runs out of budget goes on from there the next time. */
static void sweep(struct holders *holders, int64_t since_ns)
{
	const struct table *processes = &holders->roster->processes;

	if (holders->swept_ns == holders->budget->now_ns && since_ns <= holders->swept_for_ns)
		return;
	holders->swept_ns = holders->budget->now_ns;
	holders->swept_for_ns = since_ns;
	for (uint32_t left = processes->count; left > 0 && holders->budget->credit_ns > 0; left--) {
		const struct roster_entry *entry = table_at(processes, holders->next++ % processes->count);

		rescan_if_due(holders, entry->process, since_ns);
	}
}

const holding_list *holders_of(struct holders *holders, struct end end, int64_t since_ns)
{
	static const holding_list none;

	sweep(holders, since_ns);

	const struct index_entry *entry = table_find(&holders->index, &end);

	return entry ? &entry->holdings : &none;
}

static int compare_descriptors(const void *left, const void *right)
{
	const struct holding *a = left, *b = right;

	return (a->fd > b->fd) - (a->fd < b->fd);
}

static const struct holding *find_path(const struct scan *scan, int fd, const char *path)
{
	if (!scan->holdings.count)
		return NULL;

	const struct holding *holding = bsearch(&(struct holding){ .fd = fd }, scan->holdings.items,
						scan->holdings.count, sizeof(*holding), compare_descriptors);

	return holding && holding->path_hash == hash_path(path) ? holding : NULL;
}

const struct holding *holders_identify(struct holders *holders, const struct roster_thread *thread, int fd,
				       const char *path, int64_t since_ns)
{
	bool known = find_path(scan_of(holders, thread->process), fd, path);

	rescan_if_due(holders, thread->process, known ? 0 : since_ns);
	return find_path(scan_of(holders, thread->process), fd, path);
}
