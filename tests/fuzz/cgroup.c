/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The same text as a `mountinfo` file and as /proc/PID/cgroup. */
#include "process/cgroup.h"
#include "base/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xasprintf("%.*s", (int)size, (const char *)data);
	struct cgroup_limits *limits = cgroup_limits_create(text);

	cgroup_limits_add_groups(limits, text);
	cgroup_limits_throttled_us(limits);
	cgroup_limits_destroy(limits);
	return 0;
}
