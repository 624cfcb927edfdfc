/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/system_load.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/vfs.h>

#include "base/alloc.h"
#include "process/proc.h"

/* The load is high if the CPUs idle less than this, or are all taken in more of the reads of loadavg. */
#define HIGH_IDLE_SHARE 0.1
#define HIGH_FULL_SHARE 0.4
#define LOADAVG_WINDOW 16 /* reads in the moving average */

/* One CPU counts as mostly idle if the idle time of all adds up to this many CPUs. */
#define IDLE_CPUS 0.5

enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, COLUMNS };

void system_load_init(struct system_load *load)
{
	cpu_set_t allowed;
	struct statfs system;

	*load = (struct system_load){ .cpus = CPU_SETSIZE, .online = get_nprocs(), .idle_share = 1 };
	load->loadavg_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	/* Some containers mount an imitation over /proc/loadavg, whose last id does not follow births. */
	if (fstatfs(load->loadavg_fd, &system) || system.f_type != PROC_SUPER_MAGIC)
		system_load_deinit(load);
	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		load->cpus = CPU_COUNT(&allowed);
}

void system_load_deinit(struct system_load *load)
{
	auto_close(&load->loadavg_fd);
	load->loadavg_fd = -1;
}

/* The line ends in "RUNNABLE/THREADS LAST_ID". */
void system_load_read_loadavg(struct system_load *load)
{
	char text[96], *at = NULL;

	if (load->loadavg_fd >= 0 && proc_reread(load->loadavg_fd, 0, text, sizeof(text)) > 0)
		at = strchr(text, '/');
	if (at)
		at = memrchr(text, ' ', (size_t)(at - text));
	load->runnable = at ? (unsigned)strtoul(at, &at, 10) : 0;
	load->threads = at ? (unsigned)strtoul(at + 1, &at, 10) : 0;
	load->last_id = at ? strtoull(at, NULL, 10) : 0;
	/* The caller is one of the runnable threads. */
	load->full_share += ((load->runnable > (unsigned)load->online) - load->full_share) / LOADAVG_WINDOW;
}

bool system_load_is_high(const struct system_load *load)
{
	return load->idle_share < HIGH_IDLE_SHARE || load->full_share > HIGH_FULL_SHARE;
}

bool system_load_has_idle_cpu(const struct system_load *load)
{
	bool measured = load->idle_share < 1;

	return load->runnable <= (unsigned)load->online ||
	       (measured && load->idle_share * load->online > IDLE_CPUS);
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

void system_load_read_stat(struct system_load *load)
{
	uint64_t column[COLUMNS];

	if (!read_columns(column))
		return;

	uint64_t used = column[USER] + column[NICE] + column[SYSTEM] + column[IRQ] + column[SOFT_IRQ];
	uint64_t idle = column[IDLE] + column[IO_WAIT];
	double more_used = (double)(int64_t)(used - load->used),
	       more_idle = (double)(int64_t)(idle - load->idle);

	if (load->used && more_used >= 0 && more_idle >= 0) {
		load->idle_share = more_idle / (more_used + more_idle + 1);
		load->steal_share = MIN((double)(column[STEAL] - load->stolen) / (more_used + 1), 1.0);
	}
	load->used = used;
	load->idle = idle;
	load->stolen = column[STEAL];
}
