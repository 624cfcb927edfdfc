/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/file_locks.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/proc.h"

enum { MAX_LOCKED_FILES = 1024 };

/* Locks that were read this close to a tick are taken to be those at the tick. */
#define TICK_TOLERANCE_NS (4 * NS_PER_MS)

/* The locks that the sampled processes hold on one file, at the last two readings. */
struct locked_file {
	struct endpoint file;
	file_lock_list locks, earlier;
	int64_t read_ns, earlier_ns;
	int64_t changed_ns, earlier_changed_ns; /* of the first reading with these holders */
	int64_t first_read_ns;
	size_t open_count; /* how many descriptors the last reading looked at */
	struct rate_limit limit;
};

void file_locks_init(struct file_locks *locks, struct fd_index *fds)
{
	*locks = (struct file_locks){ .fds = fds };
	table_init(&locks->files, sizeof(struct endpoint), sizeof(struct locked_file));
}

static void forget_files(struct file_locks *locks)
{
	table_each(struct locked_file, file, &locks->files) {
		array_deinit(&file->locks);
		array_deinit(&file->earlier);
	}
	table_deinit(&locks->files);
}

void file_locks_deinit(struct file_locks *locks)
{
	forget_files(locks);
	array_deinit(&locks->system_wide);
}

/* Parses MAJOR:MINOR:INODE, as in "fe:01:5678". */
static bool parse_file(char *text, struct endpoint *file)
{
	const char *major = strsep(&text, ":"), *minor = strsep(&text, ":");

	if (!text)
		return false;
	file->device =
		descriptor_device((uint32_t)strtoul(major, NULL, 16), (uint32_t)strtoul(minor, NULL, 16));
	file->inode = strtoull(text, NULL, 10);
	return true;
}

/* "1: POSIX  ADVISORY  WRITE 1234 fe:01:5678 0 EOF".  A request that waits has "->" before its class. */
static bool parse_lock(char *line, struct file_lock *lock)
{
	enum { ORDINAL, CLASS, MODE, ACCESS, TAKER, FILE_ID, FIRST, LAST, WORDS };
	char *words[WORDS], *state;

	for (int i = 0; i < WORDS; i++) {
		words[i] = strtok_r(i ? NULL : line, " ", &state);
		if (!words[i])
			return false;
	}
	*lock = (struct file_lock){
		.range = { .is_flock = strcmp(words[CLASS], "FLOCK") == 0,
			   .exclusive = strcmp(words[ACCESS], "WRITE") == 0,
			   .first = strtoll(words[FIRST], NULL, 10),
			   .last = strcmp(words[LAST], "EOF") == 0 ? INT64_MAX :
								     strtoll(words[LAST], NULL, 10) },
		.taker = (pid_t)strtol(words[TAKER], NULL, 10),
		.fd = -1,
	};
	lock->holder = lock->taker;
	if (!lock->range.is_flock && strcmp(words[CLASS], "POSIX") != 0 &&
	    strcmp(words[CLASS], "OFDLCK") != 0)
		return false;
	return parse_file(words[FILE_ID], &lock->file);
}

void file_locks_parse(char *text, file_lock_list *list)
{
	struct file_lock lock;

	for (char *line; (line = strsep(&text, "\n"));)
		if (parse_lock(line, &lock))
			array_push(list, lock);
}

static void add_locks_of(const struct open_fd *open_fd, const struct registry *registry, file_lock_list *list)
{
	const struct registry_process *process = registry_find_process(registry, open_fd->pid);
	AUTO_FREE char *text =
		descriptor_read_info(open_fd->pid, process->threads.items[0]->tid, open_fd->fd);
	size_t first = list->count;

	file_locks_parse(text, list);
	for (size_t i = list->count; i-- > first;) {
		list->items[i].holder = open_fd->pid;
		list->items[i].fd = open_fd->fd;
		if (list->items[i].file.inode != open_fd->endpoint.inode) /* the descriptor has been reused */
			array_swap_out(list, i);
	}
}

static bool holders_differ(const struct locked_file *file)
{
	if (file->locks.count != file->earlier.count)
		return true;
	for (size_t i = 0; i < file->locks.count; i++)
		if (file->locks.items[i].holder != file->earlier.items[i].holder)
			return true;
	return false;
}

static void read_locks(struct locked_file *file, struct fd_index *fds, const open_fd_list *open_fds)
{
	struct lookup_budget *budget = fds->budget;
	file_lock_list spare = file->earlier;

	file->earlier = file->locks;
	file->earlier_ns = file->read_ns;
	file->earlier_changed_ns = file->changed_ns;
	file->locks = spare;
	file->locks.count = 0;
	file->open_count = open_fds->count;
	file->read_ns = budget->now_ns;
	array_each(open_fd, open_fds)
		add_locks_of(open_fd, fds->registry, &file->locks);
	if (!file->earlier_ns)
		file->changed_ns = file->first_read_ns = file->read_ns;
	if (!file->earlier_ns || !holders_differ(file))
		return;
	file->changed_ns = file->read_ns;
	lookup_budget_set_urgent(budget);
}

/* The locks at a tick between two readings.  NULL if the readings differ and neither is close to it. */
static const file_lock_list *locks_at_tick(const struct locked_file *file, int64_t tick_ns)
{
	if (!file->earlier_ns || !holders_differ(file) || llabs(file->read_ns - tick_ns) <= TICK_TOLERANCE_NS)
		return &file->locks;
	return llabs(file->earlier_ns - tick_ns) <= TICK_TOLERANCE_NS ? &file->earlier : NULL;
}

/* The sampled processes' locks on a file.  They change without notice, so read them as often as possible. */
static const file_lock_list *locks_in_run(struct file_locks *locks, struct endpoint endpoint,
					  int64_t since_ns, struct lock_holder *holder)
{
	struct fd_index *fds = locks->fds;

	if (locks->files.count > MAX_LOCKED_FILES)
		forget_files(locks);

	struct locked_file *file = table_put(&locks->files, &endpoint, NULL);
	const open_fd_list *open_fds = fd_index_holders(fds, endpoint, since_ns);
	struct lookup_budget *budget = fds->budget;
	int64_t tick_ns = budget->tick_ns;

	/* A reading that found no lock may only have come before the scan of the holder. */
	if (!file->locks.count && open_fds->count > file->open_count)
		file->read_ns = file->limit.last_ns = 0;
	file->limit.eager = budget->now_ns < budget->urgent_until_ns;
	/* When the collector handles several ticks in a row, one reading serves them all. */
	if (file->read_ns < tick_ns + TICK_TOLERANCE_NS &&
	    rate_limit_begin(&file->limit, budget, budget->now_ns)) {
		read_locks(file, fds, open_fds);
		rate_limit_end(&file->limit, budget, 0);
	}
	if (file->read_ns < MIN(since_ns, tick_ns - TICK_TOLERANCE_NS))
		return NULL;

	const file_lock_list *list = locks_at_tick(file, tick_ns);

	holder->read_ns = list == &file->earlier ? file->earlier_ns : file->read_ns;
	holder->first_ns = list == &file->earlier ? file->earlier_changed_ns : file->changed_ns;
	holder->took_over = holder->first_ns != file->first_read_ns;
	return list;
}

/*
 * The last resort: reading /proc/locks takes milliseconds, and meanwhile blocks every process that locks a
 * file.  So half of its wall time is charged too.
 */
static const file_lock_list *locks_system_wide(struct file_locks *locks, int64_t since_ns)
{
	struct lookup_budget *budget = locks->fds->budget;

	if (rate_limit_begin(&locks->system_wide_limit, budget, since_ns)) {
		int64_t start_ns = clock_now_ns();
		AUTO_FREE char *text = proc_read_all(getpid(), 0, "../locks");

		if (!text)
			omissions_add(&budget->omissions, OMITTED_SYSTEM_LOCKS);
		locks->system_wide.count = 0;
		file_locks_parse(text, &locks->system_wide);
		rate_limit_end(&locks->system_wide_limit, budget, (clock_now_ns() - start_ns) / 2);
	}
	return locks->system_wide_limit.last_ns >= since_ns ? &locks->system_wide : NULL;
}

static bool conflicts(const struct lock_range *a, const struct lock_range *b)
{
	return a->is_flock == b->is_flock && (a->exclusive || b->exclusive) && a->first <= b->last &&
	       b->first <= a->last;
}

/* A waiter is not blocked by its own process's fcntl locks, nor by a lock on the same descriptor. */
static bool is_own(const struct file_lock *lock, const struct open_fd *waiter)
{
	return lock->holder == waiter->pid &&
	       (lock->fd == waiter->fd || lock->fd < 0 || (!lock->range.is_flock && lock->taker > 0));
}

/*
 * Of the processes that share a conflicting lock, prefers the one that took it.  The waiter's own process
 * counts only if it is that one.
 */
static pid_t find_holder(const file_lock_list *list, const struct open_fd *waiter,
			 const struct lock_range *wanted)
{
	pid_t holder = 0;

	array_each(lock, list) {
		if (lock->fd < 0 && memcmp(&lock->file, &waiter->endpoint, sizeof(lock->file)) != 0)
			continue;
		if (lock->holder <= 0 || !conflicts(&lock->range, wanted) || is_own(lock, waiter))
			continue;
		if (lock->holder == lock->taker)
			return lock->holder;
		if (!holder && lock->holder != waiter->pid)
			holder = lock->holder;
	}
	return holder;
}

static bool has_been_granted(const file_lock_list *list, const struct open_fd *waiter)
{
	array_each(lock, list)
		if (lock->holder == waiter->pid && lock->fd == waiter->fd)
			return true;
	return false;
}

/*
 * Whether to believe /proc/locks about a sampled process, whose `fdinfo` has shown no such lock.  It may
 * only have been out of the scans' reach so far, and if it has slept since, it cannot have unlocked.
 */
static bool still_holds(struct file_locks *locks, const struct registry_process *process, int64_t since_ns)
{
	if (fd_index_has_scanned(locks->fds, process->pid, since_ns))
		return false;
	if (registry_has_slept_since(process, locks->system_wide_limit.last_ns))
		return true;
	fd_index_prefer(locks->fds, process, since_ns);
	return false;
}

struct lock_holder file_locks_holder(struct file_locks *locks, struct open_fd waiter,
				     const struct lock_range *wanted, int64_t since_ns)
{
	const struct registry *registry = locks->fds->registry;
	struct lock_holder holder = { 0 };

	/* In a deadlock, each holder is a waiter too. */
	fd_index_prefer(locks->fds, registry_find_process(registry, waiter.pid), since_ns);

	const file_lock_list *list = locks_in_run(locks, waiter.endpoint, since_ns, &holder);

	holder.pid = list ? find_holder(list, &waiter, wanted) : 0;
	if (!list || holder.pid || has_been_granted(list, &waiter))
		return holder;
	list = locks_system_wide(locks, since_ns);
	holder = (struct lock_holder){ list ? find_holder(list, &waiter, wanted) : 0,
				       locks->system_wide_limit.last_ns, locks->system_wide_limit.last_ns };

	const struct registry_process *process = registry_find_process(registry, holder.pid);

	if (process && !still_holds(locks, process, since_ns))
		holder.pid = 0;
	return holder;
}
