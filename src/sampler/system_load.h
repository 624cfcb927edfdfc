/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How busy the machine is, from /proc/stat and /proc/loadavg. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct system_load {
	int cpus; /* those that wprof may run on */
	int online;
	double idle_share;  /* of all CPUs' time; 1 only until it has been measured */
	double steal_share; /* taken by a hypervisor, over the time used */

	/* From the last read of /proc/loadavg; all 0 if it cannot be read: */
	unsigned runnable, threads; /* in the whole system */
	uint64_t last_id;	    /* the newest thread id */

	double full_share; /* the share of recent reads that found no CPU to spare */

	int loadavg_fd;
	uint64_t used, idle, stolen;
};

void system_load_init(struct system_load *load);
void system_load_deinit(struct system_load *load);

/* Whether the CPUs are so busy that any time wprof uses is taken from other programs. */
bool system_load_is_high(const struct system_load *load);

/* Updates what comes from /proc/loadavg, cheaply enough for every tick. */
void system_load_read_loadavg(struct system_load *load);

/* Updates the idle and steal shares.  /proc/stat is slow to read on a large machine. */
void system_load_read_stat(struct system_load *load);

/* Whether a CPU is idle now, or has mostly been: runnable threads can be confined to the others. */
bool system_load_has_idle_cpu(const struct system_load *load);
