/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a thread's proc files say.  The parsers take any terminated text, and
 * return false if it is not what the kernel writes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch/arch.h"
#include "process/proc.h"

enum { TASK_NAME_SIZE = 16, TASK_MAX_GROUPS = 64 };

/* From `stat`. */
struct task_stat {
	char name[TASK_NAME_SIZE]; /* any bytes but NUL */
	char state;		   /* R, S, D, T, t, Z, ... */
	pid_t parent;
	bool exiting; /* or dumping core, which an interrupt would cut short */
	bool kernel_thread;
	bool kernel_worker; /* made by io_uring or vhost: it never runs in user space */
	int exit_signal;    /* what its parent gets when it ends */
	uint64_t user_ticks;
	uint64_t cpu_ticks;	   /* user and system time, in clock ticks */
	uint64_t reaped_cpu_ticks; /* cpu_ticks of the children that the process has waited for */
	uint64_t faults;
	uint32_t caught_signals; /* see task_catches */
	bool ignores_children;	 /* SIGCHLD is ignored, so children never add to reaped_cpu_ticks */
	unsigned threads;
	uint64_t start_ticks; /* since boot */
	uint64_t virtual_bytes;
	uint64_t code_start, stack_start; /* of the executable; of the main thread, below the arguments */
	uint64_t exec_signature; /* changes with each exec, if addresses are random or the program differs */
	int cpu;		 /* where the thread last ran */
};

/* By job control or by a tracer. */
static inline bool task_is_stopped(const struct task_stat *stat)
{
	return stat->state == 'T' || stat->state == 't';
}

static inline bool task_catches(const struct task_stat *stat, int signal)
{
	return stat->caught_signals >> (signal - 1) & 1;
}

/* From `schedstat`.  `run_ns` lags by up to a scheduler tick, and a wait for CPU is added only at its end. */
struct task_times {
	int64_t run_ns, queue_ns;
	uint64_t timeslices; /* how often the thread was given a CPU */
};

/* From `syscall`. */
struct task_syscall {
	bool running; /* if so, nothing else is set */
	long number;  /* negative outside a system call */
	uint64_t args[SYSCALL_ARGS], sp, pc;
};

/* From `status`. */
struct task_status {
	pid_t pid, parent, tracer;
	pid_t inner_pid, inner_tid; /* as the thread's own PID namespace numbers them */
	uid_t uid[4];		    /* real, effective, saved, file system */
	gid_t gid[4];
	uint64_t code_kb;      /* executable mappings */
	uint64_t switches;     /* context switches, voluntary or not */
	uint64_t sleeps;       /* the voluntary ones, ptrace stops included */
	uint64_t capabilities; /* effective */
	uint64_t caught, due;  /* signals, by number less 1: with a handler; pending and not blocked */
	unsigned seccomp;      /* how many filters; at most 1 before Linux 5.9 */
};

/* From `io`: the system calls that have returned, of the families of read and write.  sendfile is in both. */
struct task_io {
	uint64_t reads, writes, bytes_read, bytes_written;
};

bool task_parse_stat(const char *text, struct task_stat *stat);
bool task_parse_times(const char *text, struct task_times *times);
bool task_parse_syscall(const char *text, struct task_syscall *syscall);
bool task_parse_status(const char *text, struct task_status *status);

/* The first supplementary groups in the text of `status`.  Returns their number. */
size_t task_parse_groups(const char *text, gid_t groups[TASK_MAX_GROUPS]);

/* These open, read and parse a file.  A `tid` of 0 means the process. */
bool task_read_stat(pid_t pid, pid_t tid, struct task_stat *stat);
bool task_read_status(pid_t pid, pid_t tid, struct task_status *status);
bool task_read_times(pid_t pid, pid_t tid, struct task_times *times);
bool task_read_io(pid_t pid, pid_t tid, struct task_io *io);

/* The thread's id in its own PID namespace, which is how its process knows it.  0 if it has gone. */
pid_t task_read_inner_tid(pid_t pid, pid_t tid);

/* The inode of one of the thread's namespaces, such as "ns/net", or 0. */
uint64_t task_read_namespace(pid_t pid, pid_t tid, const char *name);

/* Appends the thread's children, oldest first.  Some kernels do not list them. */
void task_parse_children(const char *text, pid_list *children);
void task_read_children(pid_t pid, pid_t tid, pid_list *children);

/* The length of a clock tick, which is the unit of the times in struct task_stat. */
int64_t task_clock_tick_ns(void);

/* For what a flag means, where kernels differ.  `release` is such as "5.12". */
bool task_kernel_is_at_least(const char *release);

/* Whether a descriptor was opened for reading. */
bool task_may_read_descriptor(pid_t tid, int fd);

/* The command line, if any, with spaces between its words and cut to fit.  May block: see guard.h. */
void task_read_cmdline(pid_t pid, pid_t tid, char *buffer, size_t size);
void task_reread_cmdline(int fd, pid_t pid, char *buffer, size_t size);
