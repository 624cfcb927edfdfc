/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/task.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

/* The kernel's PF_ flags, as `stat` shows them. */
enum {
	PF_EXITING = 0x4,
	PF_IO_WORKER = 0x10,
	PF_SIGNALED = 0x400,
	PF_USER_WORKER = 0x4000,
	PF_KTHREAD = 0x200000
};

/* Fields of `stat`, numbered as in proc(5). */
enum {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_REAPED_USER_TIME,
	STAT_REAPED_SYSTEM_TIME,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_VIRTUAL_SIZE,
	STAT_CODE_START = 26,
	STAT_CODE_END,
	STAT_STACK_START,
	STAT_IGNORED_SIGNALS = 33,
	STAT_CAUGHT_SIGNALS,
	STAT_EXIT_SIGNAL = 38,
	STAT_CPU,
	STAT_FIELDS
};

/* A faster strtoull for decimal numbers.  With the real one, parsing `stat` takes 5% of a tick's work. */
static uint64_t parse_number(const char *text, const char **end, int base)
{
	uint64_t number = 0;

	if (base != 10 || *text == '-')
		return strtoull(text, (char **)end, base);
	for (*end = text; **end >= '0' && **end <= '9'; ++*end)
		number = 10 * number + (uint64_t)(**end - '0');
	return number;
}

/* Parses up to `limit` numbers from one line, and returns how many there were. */
static size_t parse_numbers(const char *text, int base, uint64_t *numbers, size_t limit)
{
	size_t count = 0;

	while (count < limit) {
		const char *end;

		while (*text == ' ' || *text == '\t')
			text++;
		if (*text == '\n')
			break;
		uint64_t number = parse_number(text, &end, base);

		if (end == text)
			break;
		numbers[count++] = number;
		text = end;
	}
	return count;
}

bool task_kernel_is_at_least(const char *release)
{
	struct utsname kernel;

	return uname(&kernel) == 0 && strverscmp(kernel.release, release) >= 0;
}

/* Older kernels use these flags for other things.  The name is no help: at first it is the creator's. */
static bool is_kernel_worker(uint64_t flags)
{
	return ((flags & PF_IO_WORKER) && task_kernel_is_at_least("5.12")) ||
	       ((flags & PF_USER_WORKER) && task_kernel_is_at_least("6.4"));
}

bool task_parse_stat(const char *text, struct task_stat *stat)
{
	/* The name may hold anything, but nothing after it holds a parenthesis. */
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	uint64_t field[STAT_FIELDS];
	size_t wanted = STAT_FIELDS - STAT_PARENT;

	if (!open || !close || close < open || close[1] != ' ' || !close[2])
		return false;
	if (parse_numbers(close + 3, 10, field + STAT_PARENT, wanted) != wanted)
		return false;
	*stat = (struct task_stat){
		.state = close[2],
		.parent = (pid_t)field[STAT_PARENT],
		.exiting = field[STAT_FLAGS] & (PF_EXITING | PF_SIGNALED),
		.kernel_thread = field[STAT_FLAGS] & PF_KTHREAD,
		.kernel_worker = is_kernel_worker(field[STAT_FLAGS]),
		.exit_signal = (int)field[STAT_EXIT_SIGNAL],
		.user_ticks = field[STAT_USER_TIME],
		.cpu_ticks = field[STAT_USER_TIME] + field[STAT_SYSTEM_TIME],
		.reaped_cpu_ticks = field[STAT_REAPED_USER_TIME] + field[STAT_REAPED_SYSTEM_TIME],
		.caught_signals = (uint32_t)field[STAT_CAUGHT_SIGNALS],
		.ignores_children = field[STAT_IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1,
		.faults = field[STAT_MINOR_FAULTS],
		.threads = (unsigned)field[STAT_THREADS],
		.start_ticks = field[STAT_START_TIME],
		.virtual_bytes = field[STAT_VIRTUAL_SIZE],
		.code_start = field[STAT_CODE_START],
		.stack_start = field[STAT_STACK_START],
		.exec_signature =
			field[STAT_CODE_START] + 3 * field[STAT_CODE_END] + 5 * field[STAT_STACK_START],
		.cpu = (int)field[STAT_CPU],
	};
	memcpy(stat->name, open + 1, MIN((size_t)(close - open - 1), sizeof(stat->name) - 1));
	return true;
}

bool task_parse_times(const char *text, struct task_times *times)
{
	uint64_t field[3];

	if (parse_numbers(text, 10, field, 3) != 3 || field[0] > INT64_MAX || field[1] > INT64_MAX)
		return false;
	*times = (struct task_times){ (int64_t)field[0], (int64_t)field[1], field[2] };
	return true;
}

bool task_parse_syscall(const char *text, struct task_syscall *syscall)
{
	uint64_t field[1 + SYSCALL_ARGS + 2];

	*syscall = (struct task_syscall){ .running = strncmp(text, "running", 7) == 0 };
	if (syscall->running)
		return true;

	size_t count = parse_numbers(text, 0, field, COUNT_OF(field));

	if (count != 3 && count != COUNT_OF(field))
		return false;
	syscall->number = count == 3 ? -1 : (long)field[0];
	if (count != 3)
		memcpy(syscall->args, field + 1, sizeof(syscall->args));
	syscall->sp = field[count - 2];
	syscall->pc = field[count - 1];
	return true;
}

/* `key` starts with a newline.  A thread's name cannot forge one, because the kernel escapes newlines. */
static size_t status_numbers(const char *text, const char *key, int base, uint64_t *numbers, size_t limit)
{
	const char *line = strstr(text, key);

	return line ? parse_numbers(line + strlen(key), base, numbers, limit) : 0;
}

/* The last number on a line, or `fallback`. */
static uint64_t status_number(const char *text, const char *key, int base, uint64_t fallback)
{
	uint64_t numbers[33]; /* PID namespaces nest 32 deep */
	size_t count = status_numbers(text, key, base, numbers, COUNT_OF(numbers));

	return count ? numbers[count - 1] : fallback;
}

bool task_parse_status(const char *text, struct task_status *status)
{
	uint64_t pid = status_number(text, "\nTgid:", 10, 0), uid[4], gid[4];
	uint64_t sleeps = status_number(text, "\nvoluntary_ctxt_switches:", 10, 0);

	if (status_numbers(text, "\nUid:", 10, uid, 4) != 4 ||
	    status_numbers(text, "\nGid:", 10, gid, 4) != 4)
		return false;
	*status = (struct task_status){
		.pid = (pid_t)pid,
		.parent = (pid_t)status_number(text, "\nPPid:", 10, 0),
		.tracer = (pid_t)status_number(text, "\nTracerPid:", 10, 0),
		.inner_pid = (pid_t)status_number(text, "\nNStgid:", 10, pid),
		.inner_tid = (pid_t)status_number(text, "\nNSpid:", 10, status_number(text, "\nPid:", 10, 0)),
		.code_kb = status_number(text, "\nVmExe:", 10, 0) + status_number(text, "\nVmLib:", 10, 0),
		.switches = sleeps + status_number(text, "\nnonvoluntary_ctxt_switches:", 10, 0),
		.sleeps = sleeps,
		.capabilities = status_number(text, "\nCapEff:", 16, 0),
		.caught = status_number(text, "\nSigCgt:", 16, 0),
		.due = (status_number(text, "\nSigPnd:", 16, 0) | status_number(text, "\nShdPnd:", 16, 0)) &
		       ~status_number(text, "\nSigBlk:", 16, 0),
		.seccomp = (unsigned)status_number(text, "\nSeccomp_filters:", 10,
						   status_number(text, "\nSeccomp:", 10, 0) != 0),
	};
	for (int i = 0; i < 4; i++) {
		status->uid[i] = (uid_t)uid[i];
		status->gid[i] = (gid_t)gid[i];
	}
	return status->pid > 0;
}

size_t task_parse_groups(const char *text, gid_t groups[TASK_MAX_GROUPS])
{
	uint64_t numbers[TASK_MAX_GROUPS];
	size_t count = status_numbers(text, "\nGroups:", 10, numbers, COUNT_OF(numbers));

	for (size_t i = 0; i < count; i++)
		groups[i] = (gid_t)numbers[i];
	return count;
}

bool task_read_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
	char text[1024];

	return proc_read(pid, tid, "stat", text, sizeof(text)) > 0 && task_parse_stat(text, stat);
}

/* guard.c's signal handler can call this, so it allocates only if the file is unusually long. */
bool task_read_status(pid_t pid, pid_t tid, struct task_status *status)
{
	char text[4096];
	ssize_t length = proc_read(pid, tid, "status", text, sizeof(text));

	if (length < (ssize_t)sizeof(text) - 1)
		return length > 0 && task_parse_status(text, status);

	AUTO_FREE char *whole = proc_read_all(pid, tid, "status"); /* the thread has many groups */

	return whole && task_parse_status(whole, status);
}

pid_t task_read_inner_tid(pid_t pid, pid_t tid)
{
	struct task_status status;

	return task_read_status(pid, tid, &status) ? status.inner_tid : 0;
}

uint64_t task_read_namespace(pid_t pid, pid_t tid, const char *name)
{
	char link[64]; /* as in "net:[4026531840]" */

	proc_read_link(pid, tid, name, link, sizeof(link));

	const char *bracket = strchr(link, '[');

	return bracket ? strtoull(bracket + 1, NULL, 10) : 0;
}

void task_parse_children(const char *text, pid_list *children)
{
	for (const char *at = text; *at >= '0' && *at <= '9'; at += *at == ' ')
		array_push(children, (pid_t)parse_number(at, &at, 10));
}

void task_read_children(pid_t pid, pid_t tid, pid_list *children)
{
	AUTO_FREE char *text = proc_read_all(pid, tid, "children");

	task_parse_children(text ?: "", children);
}

int64_t task_clock_tick_ns(void)
{
	return NS_PER_S / sysconf(_SC_CLK_TCK);
}

bool task_read_times(pid_t pid, pid_t tid, struct task_times *times)
{
	char text[128];

	return proc_read(pid, tid, "schedstat", text, sizeof(text)) > 0 && task_parse_times(text, times);
}

bool task_read_io(pid_t pid, pid_t tid, struct task_io *io)
{
	char text[256] = "\n";
	bool read = proc_read(pid, tid, "io", text + 1, sizeof(text) - 1) > 0;

	*io = (struct task_io){ .reads = status_number(text, "\nsyscr:", 10, 0),
				.writes = status_number(text, "\nsyscw:", 10, 0),
				.bytes_read = status_number(text, "\nrchar:", 10, 0),
				.bytes_written = status_number(text, "\nwchar:", 10, 0) };
	return read;
}

bool task_may_read_descriptor(pid_t tid, int fd)
{
	char name[32], text[128];

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	return proc_read(tid, 0, name, text, sizeof(text)) > 0 &&
	       (status_number(text, "\nflags:", 8, 0) & O_ACCMODE) != O_WRONLY;
}

void task_reread_cmdline(int fd, pid_t pid, char *buffer, size_t size)
{
	ssize_t length = fd < 0 ? 0 : proc_read_locked(fd, pid, buffer, size - 1, 0);

	buffer[MAX(length, 0)] = '\0';
	for (ssize_t i = 0; i < length; i++)
		if (!buffer[i])
			buffer[i] = ' ';
	while (length > 0 && buffer[length - 1] == ' ')
		buffer[--length] = '\0';
}

void task_read_cmdline(pid_t pid, pid_t tid, char *buffer, size_t size)
{
	AUTO_CLOSE int fd = proc_open(pid, tid, "cmdline");

	task_reread_cmdline(fd, pid, buffer, size);
}
