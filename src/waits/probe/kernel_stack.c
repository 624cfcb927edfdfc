/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/probe/kernel_stack.h"

#include <errno.h>
#include <string.h>

#include "process/proc.h"

bool kernel_stack_read(pid_t pid, pid_t tid, char text[KERNEL_STACK_TEXT_SIZE])
{
	ssize_t length = proc_read(pid, tid, "stack", text, KERNEL_STACK_TEXT_SIZE);
	bool denied = length < 0 && (errno == EACCES || errno == EPERM);

	if (length <= 0)
		proc_read(pid, tid, "wchan", text, KERNEL_STACK_TEXT_SIZE);
	return !denied;
}

size_t kernel_stack_parse(char *text, const char *functions[KERNEL_STACK_MAX_FRAMES])
{
	size_t count = 0;

	/* A line is "[<0>] pipe_read+0x2f/0x4a0 [module]", a bare name, or a number for no name. */
	for (char *line; count < KERNEL_STACK_MAX_FRAMES && (line = strsep(&text, "\n"));) {
		if (line[0] == '[') {
			line += strcspn(line, " ");
			line += strspn(line, " ");
		}
		line[strcspn(line, "+ ")] = '\0';
		if (line[0] && line[0] != '0')
			functions[count++] = line;
	}
	return count;
}
