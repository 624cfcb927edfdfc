/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The part of blame.h that runs on the sampler thread: it reads what must be read while a thread is
 * still in its wait.  Everything here keeps to process/guard.h: it takes no lock and may hang in a read.
 */
#pragma once

#include "waits/probe/owner_poll.h"
#include "waits/probe/probe.h"

struct blame_probe {
	bool resources, kernel; /* what to read */
	struct owner_poll owners;
};

/* `bytes` holds a struct probed_wait of `wait_size` bytes, which may be 0, then the kernel stack's text. */
struct probe_data {
	size_t wait_size;
	bool only_wait_channel; /* the kernel stack may not be read */
	_Alignas(struct probed_wait) char bytes[];
};

/*
 * Reads a blocked thread's resource and kernel stack, for blame_observe.  `explained` is a language runtime's
 * account of the wait, or NULL.  The caller frees the result.
 */
struct probe_data *blame_probe_wait(struct blame_probe *probe, const struct snapshot *snapshot,
				    const struct runtime_wait *explained);

/* Call these for each process and thread, before its first sample. */
void blame_probe_add_process(struct blame_probe *probe, pid_t pid);
void blame_probe_add_thread(struct blame_probe *probe, pid_t pid, pid_t tid);
