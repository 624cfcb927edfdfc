/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How busy the machine is, from /proc/stat and /proc/loadavg. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct system_load {
	int cpus; /* that wprof may run on */
	int online;
	double idle_share;  /* of all processors' time */
	double steal_share; /* taken by a hypervisor, over the time used */

	/* As of the last glance; all 0 if the kernel does not tell: */
	unsigned runnable, threads; /* in the whole system */
	uint64_t last_id;	    /* that a thread was given */

	double full_share; /* of the recent glances, those that found no processor to spare */

	int loadavg_fd;
	uint64_t used, idle, stolen;
};

void system_load_init(struct system_load *load);
void system_load_deinit(struct system_load *load);

/* Whether the time that wprof takes is taken from others. */
bool system_load_is_high(const struct system_load *load);

/* Cheap enough for every tick. */
void system_load_read_loadavg(struct system_load *load);

/* Updates the idle and steal shares.  /proc/stat is slow to read on a large machine. */
void system_load_read_stat(struct system_load *load);
