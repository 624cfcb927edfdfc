/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A launched command, and the orphans of it that wprof has adopted.  For the main thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct child {
	pid_t pid;   /* 0: there is none */
	int exit_fd; /* a pidfd, readable once it has exited; -1 on older kernels */
	bool exited;
	int status;		/* as wait gives it */
	int64_t earlier_cpu_us; /* of children reaped before an exec started wprof */
};

void child_init(struct child *command, pid_t pid);
void child_deinit(struct child *command);

/* Reaps whatever has exited.  `traced_status` is the command's, if the sampler has reaped it; else -1. */
void child_reap(struct child *command, int traced_status);

static inline bool child_is_running(const struct child *command)
{
	return command->pid && !command->exited;
}

/* The exit status as a shell reports it: 128 plus the number for a signal. */
int child_exit_status(const struct child *command);

/* "exited with status 1".  The caller frees it. */
char *child_describe_exit(const struct child *command);

/* The CPU time of the processes that wprof has reaped, and of those that they had reaped. */
int64_t child_reaped_cpu_us(const struct child *command);
