/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What wprof knows about each system call: one table, keyed by name, for all ABIs.
 * A live system call (struct syscall in arch.h) points to its row.  Code that has only
 * a profile finds the row by name, and needs nothing else of this folder.
 */
#pragma once

enum syscall_flag {
	/* What a ptrace interrupt does to the system call.  sampler/syscall_rules.c acts on these. */
	SYSCALL_ONLY_WAITS = 1 << 0,
	SYSCALL_RESUMES = 1 << 1,     /* the kernel restarts it, with the time that is left */
	SYSCALL_RETRYABLE = 1 << 2,   /* EINTR means that nothing was done */
	SYSCALL_REDOES_WORK = 1 << 3, /* a restart may begin long work afresh */
	SYSCALL_RETRY_SHOWS = 1 << 4, /* a restart is better than EINTR, but can end in another error */

	/* What time spent blocked in it means.  Without LOCK, SLEEP or POLL, it is I/O. */
	SYSCALL_LOCK = 1 << 5,
	SYSCALL_SLEEP = 1 << 6,
	SYSCALL_POLL = 1 << 7,
	SYSCALL_CHILD = 1 << 8,	    /* a wait for a child process */
	SYSCALL_CONTENDED = 1 << 9, /* the thread is held up in mid-task, and is not waiting for work */
};

/* How the arguments name what the system call waits on.  Each comment shows the leading arguments. */
enum syscall_object {
	SYSCALL_ON_NOTHING,
	SYSCALL_ON_FUTEX,      /* (address, operation, value) */
	SYSCALL_ON_READ_FD,    /* (fd) */
	SYSCALL_ON_WRITE_FD,   /* (fd) */
	SYSCALL_ON_EPOLL,      /* (epoll fd) */
	SYSCALL_ON_POLL,       /* (pollfds, count) */
	SYSCALL_ON_SELECT,     /* (count, read set, write set) */
	SYSCALL_ON_OLD_SELECT, /* as SELECT, but i386 passes a pointer to the arguments */
	SYSCALL_ON_CONNECT,    /* (fd, address, length) */
	SYSCALL_ON_SOCKETCALL, /* (operation, pointer to the arguments): see syscall_unwrap */
	SYSCALL_ON_SENDFILE,   /* (out fd, in fd) */
	SYSCALL_ON_SPLICE,     /* (in fd, offset, out fd) */
	SYSCALL_ON_TEE,	       /* (in fd, out fd) */
	SYSCALL_ON_VMSPLICE,   /* (either end of a pipe) */
	SYSCALL_ON_FLOCK,      /* (fd, operation) */
	SYSCALL_ON_FCNTL,      /* (fd, command, struct flock) */
	SYSCALL_ON_PATH,       /* (path) */
	SYSCALL_ON_PATH_AT,    /* (directory fd, path) */
	SYSCALL_ON_WAITPID,    /* (pid) */
	SYSCALL_ON_WAITID,     /* (type of id, id) */
	SYSCALL_ON_SIGSUSPEND, /* (signal mask) */
	SYSCALL_ON_VFORK,      /* (): the new child */
	SYSCALL_ON_CLONE,      /* (flags) */
	SYSCALL_ON_CLONE3,     /* (struct clone_args) */
	SYSCALL_ON_SEMAPHORE,  /* (System V id) */
	SYSCALL_ON_QUEUE,      /* (System V id) */
	SYSCALL_ON_IPC,	       /* (operation, System V id) */
	SYSCALL_OBJECT_COUNT
};

/* What a positive result counts, for system calls that an interrupt can end with a short count. */
enum syscall_transfer {
	TRANSFER_NONE,
	TRANSFER_READ,
	TRANSFER_RANDOM,
	TRANSFER_WRITE,
	TRANSFER_RECEIVE,
	TRANSFER_COPY,
	TRANSFER_MESSAGES,
	TRANSFER_AIO_EVENTS,
	TRANSFER_RING_EVENTS,
};

/* How the arguments after the first give a transfer's size: (buffer, size), (iovecs, count) or (msghdr). */
enum syscall_buffer { BUFFER_FLAT, BUFFER_IOVEC, BUFFER_MSGHDR };

struct syscall_traits {
	const char *name;
	unsigned flags;
	enum syscall_object object;
	enum syscall_transfer transfer;
	enum syscall_buffer buffer;

	/* Indexes of arguments, or 0 for none: */
	int flags_arg;	 /* the MSG_ flags */
	int size_arg;	 /* the size of a TRANSFER_COPY */
	int timeout_arg; /* a timeout that restarts with what was left of it at the interrupt */
};

/* Ends with a row whose name is NULL. */
extern const struct syscall_traits syscall_table[];

/* Never NULL: a name without a row, or one that is no system call's, gets the empty last row. */
const struct syscall_traits *syscall_traits_named(const char *name);
