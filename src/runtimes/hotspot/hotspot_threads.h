/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A copy of the JVM's list of its JavaThreads.  The sampler thread and the collector thread each keep one. */
#pragma once

#include "base/array.h"
#include "base/token_bucket.h"
#include "runtimes/hotspot/hotspot_reader.h"

struct hotspot_listed_thread {
	uint64_t address;		 /* of the JavaThread */
	uint64_t stack_base, stack_size; /* the base is the top */
	uint64_t owner_id;		 /* what a monitor calls it, from JDK 24 */
	uint64_t os_thread;
	uint32_t lock_stack_top; /* from JDK 21 */
	pid_t tid;		 /* as its PID namespace numbers it */
};

/* Starts zeroed. */
struct hotspot_threads {
	ARRAY(struct hotspot_listed_thread) list; /* by tid */
	int64_t listed_ns;
	struct token_bucket limit;
};

void hotspot_threads_deinit(struct hotspot_threads *threads);

/* Reads the list again.  False if that has taken too much time lately, or fails. */
bool hotspot_threads_refresh(struct hotspot_threads *threads, const struct hotspot_reader *reader);

/* The JavaThread that the list has for a thread, or 0. */
uint64_t hotspot_threads_find(const struct hotspot_threads *threads, pid_t tid);

/* Reads the id that a JavaThread has now. */
pid_t hotspot_threads_read_tid(const struct hotspot_reader *reader, uint64_t address);
