/* SPDX-License-Identifier: GPL-3.0-or-later */
/* debugger_slot TID: prints how many hardware watchpoints that thread has room for, as a debugger would find.
 */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "target.h"

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { PERF_TYPE_BREAKPOINT, sizeof(attr),
					.disabled = 1,	      .exclude_kernel = 1,
					.exclude_hv = 1,      .bp_type = HW_BREAKPOINT_W,
					.bp_addr = 0x10000,   .bp_len = HW_BREAKPOINT_LEN_4 };
	int count = 0;

	require(argc == 2, "usage");
	while (syscall(SYS_perf_event_open, &attr, (pid_t)strtol(argv[1], NULL, 10), -1, -1, 0) >= 0)
		count++;
	printf("%d\n", count);
}
