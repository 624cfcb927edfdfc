/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * From a snapshot to its frames.
 *
 * Two threads meet here.  The sampling thread creates the state of processes and
 * threads and calls unwind_copy_stack, none of which waits for a lock or loads a
 * file.  All else happens on the one thread that unwinds.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "process/snapshot.h"
#include "symbols/symbols.h"

enum { UNWIND_MAX_FRAMES = 16384 };

enum unwind_engine { UNWIND_AUTO, UNWIND_LIBDW, UNWIND_LIBUNWIND };

struct unwinder;
struct unwind_process; /* what is known of one address space, through exec too */
struct unwind_thread;  /* what one thread's earlier stacks taught */

struct unwind_frame {
	struct image *image; /* NULL: a gap, where frames could not be recovered */
	uint64_t address;    /* within the image, and for a caller within its call instruction */
};

struct unwind_result {
	const struct unwind_frame *frames; /* innermost first; they last until the next unwind */
	size_t count;
	bool complete; /* the last frame is a real root; else the stack is truncated */
	enum retry_hint retry;
};

struct unwinder *unwinder_create(struct symbols *symbols, enum unwind_engine engine);
void unwinder_destroy(struct unwinder *unwinder);

/* A process is destroyed after its threads. */
struct unwind_process *unwind_process_create(struct unwinder *unwinder, pid_t pid);
void unwind_process_destroy(struct unwind_process *process);
struct unwind_thread *unwind_thread_create(struct unwind_process *process, pid_t tid);
void unwind_thread_destroy(struct unwind_thread *thread);

/* Copies into a snapshot that has its registers and maps the memory that unwinding it will need. */
void unwind_copy_stack(struct unwind_thread *thread, struct snapshot *snapshot);

/* The process may have gone by now. */
struct unwind_result unwind(struct unwind_thread *thread, const struct snapshot *snapshot);

/* It lasts as long as the process. */
struct address_space *unwind_process_space(const struct unwind_process *process);
