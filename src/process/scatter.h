/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Many small reads of a target's memory in few system calls.  Blocks as memory_read does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct scatter_read {
	uint64_t address;
	void *buffer;
	size_t size;
	bool done; /* all of it was read */
};

/* Reads in order, and goes on past those that fail. */
void scatter_read(pid_t tid, struct scatter_read *reads, size_t count);
