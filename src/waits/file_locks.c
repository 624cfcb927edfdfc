/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/file_locks.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/proc.h"

enum { MAX_FILES = 1024 };

/* A reading this close to a tick may stand for it. */
#define NEAR_NS (4 * NS_PER_MS)

/* The locks that a run's processes hold on one file. */
struct locked_file {
	struct end file;
	file_lock_list locks, earlier;
	int64_t read_ns, earlier_ns;
	struct pace pace;
};

void file_locks_init(struct file_locks *locks, struct holders *holders)
{
	*locks = (struct file_locks){ .holders = holders };
	table_init(&locks->files, sizeof(struct end), sizeof(struct locked_file));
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
	array_deinit(&locks->everywhere);
}

/* "fe:01:5678" */
static bool parse_file(char *text, struct end *file)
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

static void add_locks_of(const struct holding *holding, const struct roster *roster, file_lock_list *list)
{
	const struct roster_process *process = roster_process(roster, holding->pid);
	AUTO_FREE char *text =
		descriptor_read_info(holding->pid, process->threads.items[0]->tid, holding->fd);
	size_t first = list->count;

	file_locks_parse(text, list);
	for (size_t i = list->count; i-- > first;) {
		list->items[i].holder = holding->pid;
		list->items[i].fd = holding->fd;
		if (list->items[i].file.inode != holding->end.inode) /* the descriptor has been reused */
			array_swap_out(list, i);
	}
}

static bool has_changed_hands(const struct locked_file *file)
{
	if (file->locks.count != file->earlier.count)
		return true;
	for (size_t i = 0; i < file->locks.count; i++)
		if (file->locks.items[i].holder != file->earlier.items[i].holder)
			return true;
	return false;
}

static void read_locks(struct locked_file *file, struct holders *holders, const holding_list *holdings)
{
	struct budget *budget = holders->budget;
	file_lock_list spare = file->earlier;

	file->earlier = file->locks;
	file->earlier_ns = file->read_ns;
	file->locks = spare;
	file->locks.count = 0;
	file->read_ns = budget->now_ns;
	array_each(holding, holdings)
		add_locks_of(holding, holders->roster, &file->locks);
	if (file->earlier_ns && has_changed_hands(file))
		pace_hasten(budget);
}

/* A tick falls between two readings.  If they differ, only one that is close to it can tell. */
static const file_lock_list *locks_at_tick(const struct locked_file *file, int64_t tick_ns)
{
	if (!file->earlier_ns || !has_changed_hands(file) || llabs(file->read_ns - tick_ns) <= NEAR_NS)
		return &file->locks;
	return llabs(file->earlier_ns - tick_ns) <= NEAR_NS ? &file->earlier : NULL;
}

/* Locks change hands without notice, so these are read as often as can be afforded. */
static const file_lock_list *locks_in_run(struct file_locks *locks, struct end end, int64_t since_ns)
{
	struct holders *holders = locks->holders;

	if (locks->files.count > MAX_FILES)
		forget_files(locks);

	struct locked_file *file = table_put(&locks->files, &end, NULL);
	const holding_list *holdings = holders_of(holders, end, since_ns);
	struct budget *budget = holders->budget;
	int64_t tick_ns = budget->now_ns - budget->lag_ns;

	file->pace.eager = budget->now_ns < budget->haste_until_ns;
	/* In a batch of ticks, one reading serves for all. */
	if (file->read_ns < tick_ns + NEAR_NS && pace_begin(&file->pace, budget, budget->now_ns)) {
		read_locks(file, holders, holdings);
		pace_end(&file->pace, budget, 0);
	}
	return file->read_ns >= MIN(since_ns, tick_ns - NEAR_NS) ? locks_at_tick(file, tick_ns) : NULL;
}

/* The last resort: reading this file takes milliseconds, and holds up all who lock files meanwhile. */
static const file_lock_list *locks_everywhere(struct file_locks *locks, int64_t since_ns)
{
	struct budget *budget = locks->holders->budget;

	if (pace_begin(&locks->everywhere_pace, budget, since_ns)) {
		int64_t start_ns = clock_now_ns();
		AUTO_FREE char *text = proc_read_all(getpid(), 0, "../locks");

		locks->everywhere.count = 0;
		file_locks_parse(text, &locks->everywhere);
		pace_end(&locks->everywhere_pace, budget, (clock_now_ns() - start_ns) / 2);
	}
	return locks->everywhere_pace.made_ns >= since_ns ? &locks->everywhere : NULL;
}

static bool conflicts(const struct lock_range *a, const struct lock_range *b)
{
	return a->is_flock == b->is_flock && (a->exclusive || b->exclusive) && a->first <= b->last &&
	       b->first <= a->last;
}

/* A process's own fcntl locks do not hold it up, nor does a lock on the very descriptor. */
static bool is_own(const struct file_lock *lock, const struct holding *waiter)
{
	return lock->holder == waiter->pid &&
	       (lock->fd == waiter->fd || lock->fd < 0 || (!lock->range.is_flock && lock->taker > 0));
}

/* Of the processes that share a lock, the one that took it is preferred, and the waiter counts only then. */
static pid_t find_holder(const file_lock_list *list, const struct holding *waiter,
			 const struct lock_range *wanted)
{
	pid_t holder = 0;

	array_each(lock, list) {
		if (lock->fd < 0 && memcmp(&lock->file, &waiter->end, sizeof(lock->file)) != 0)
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

static bool has_been_granted(const file_lock_list *list, const struct holding *waiter)
{
	array_each(lock, list)
		if (lock->holder == waiter->pid && lock->fd == waiter->fd)
			return true;
	return false;
}

pid_t file_locks_holder(struct file_locks *locks, const struct roster_thread *thread, const struct wait *wait,
			int64_t since_ns)
{
	const struct holding *found =
		holders_identify(locks->holders, thread, wait->descriptors[0].fd, probe_text(wait), since_ns);

	if (!found)
		return 0;

	struct holding waiter = *found;
	const file_lock_list *list = locks_in_run(locks, waiter.end, since_ns);

	if (!list)
		return 0;

	pid_t holder = find_holder(list, &waiter, &wait->range);

	if (holder || has_been_granted(list, &waiter))
		return holder;
	list = locks_everywhere(locks, since_ns);
	holder = list ? find_holder(list, &waiter, &wait->range) : 0;
	/* What the run's own processes hold is known better than that. */
	return roster_process(locks->holders->roster, holder) ? 0 : holder;
}
