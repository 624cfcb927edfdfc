/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reading a target's memory.  Nothing in wprof writes to it.  Any live thread's id stands for its process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Returns how many bytes it read before the first unreadable page.  Blocks for as
 * long as the target holds its memory lock: see guard.h.
 */
size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t size);

/* memory_read with a timeout, for a caller that has no guard.  It starts a thread, and so is slow. */
size_t memory_read_or_give_up(pid_t tid, uint64_t address, void *buffer, size_t size);

struct scatter_read {
	uint64_t address;
	void *buffer;
	size_t size;
	bool done; /* all of it was read */
};

/* Many small reads in few system calls: in order, going on past those that fail.  Blocks like memory_read. */
void memory_read_scattered(pid_t tid, struct scatter_read *reads, size_t count);
