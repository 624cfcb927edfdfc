/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Snapshots of a child that a test has stopped with ptrace. */
#pragma once

#include <sys/ptrace.h>

#include "arch/native.h"
#include "base/alloc.h"
#include "runtimes/runtimes.h"
#include "unwind/unwind.h"

/* Sets the registers and copies the stack.  The snapshot has its ids, maps and room for bytes already. */
static inline bool tracee_snapshot(struct unwind_thread *thread, struct snapshot *snapshot)
{
	struct native_stop stop;

	if (!native_read_stop(snapshot->tid, &stop))
		return false;
	snapshot->origin = SNAPSHOT_INTERRUPTED;
	snapshot->arch = stop.arch;
	snapshot->registers = stop.registers;
	snapshot->region_count = snapshot->attachment_count = 0;
	snapshot->byte_count = 0;
	unwind_copy_stack(thread, snapshot);
	return true;
}
