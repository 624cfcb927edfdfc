/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "capture/load.h"

#include <fcntl.h>
#include <sched.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "target/proc.h"

#define INTERVAL_NS (400 * NS_PER_MS)

enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, COLUMNS };

void load_init(struct load *load)
{
	cpu_set_t allowed;

	*load = (struct load){ .processors = CPU_SETSIZE, .idle_share = 1 };
	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		load->processors = CPU_COUNT(&allowed);
}

static bool read_columns(uint64_t column[COLUMNS])
{
	AUTO_CLOSE int fd = open("/proc/stat", O_RDONLY | O_CLOEXEC);
	char text[256], *at = text + sizeof("cpu");

	if (proc_reread(fd, 0, text, sizeof(text)) < at - text)
		return false;
	for (int i = 0; i < COLUMNS; i++)
		column[i] = strtoull(at, &at, 10);
	return true;
}

void load_update(struct load *load, int64_t now_ns)
{
	uint64_t column[COLUMNS];

	if (now_ns < load->due_ns)
		return;

	bool first = !load->due_ns, found = read_columns(column);

	/* The file is slow to make on a large machine. */
	load->due_ns = now_ns + MAX(INTERVAL_NS, 2000 * (clock_now_ns() - now_ns));
	if (!found)
		return;

	uint64_t used = column[USER] + column[NICE] + column[SYSTEM] + column[IRQ] + column[SOFT_IRQ];
	uint64_t idle = column[IDLE] + column[IO_WAIT];
	double more_used = (double)(int64_t)(used - load->used),
	       more_idle = (double)(int64_t)(idle - load->idle);

	if (!first && more_used >= 0 && more_idle >= 0) {
		load->idle_share = more_idle / (more_used + more_idle + 1);
		load->steal_share = MIN((double)(column[STEAL] - load->stolen) / (more_used + 1), 1.0);
	}
	load->used = used;
	load->idle = idle;
	load->stolen = column[STEAL];
}
