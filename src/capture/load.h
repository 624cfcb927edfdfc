/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How busy the machine is, from /proc/stat. */
#pragma once

#include <stdint.h>

struct load {
	int processors;	    /* that wprof may run on */
	double idle_share;  /* of all processors' time */
	double steal_share; /* taken by a hypervisor, over the time used */

	uint64_t used, idle, stolen;
	int64_t due_ns;
};

void load_init(struct load *load);

/* Call it often: it reads only now and then. */
void load_update(struct load *load, int64_t now_ns);
