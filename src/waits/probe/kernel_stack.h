/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel stack of a blocked thread, as /proc shows it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { KERNEL_STACK_TEXT_SIZE = 4096, KERNEL_STACK_MAX_FRAMES = 128 };

/* Reads the thread's `stack` file, else its `wchan`, else "".  False if `stack` is forbidden.  May block. */
bool kernel_stack_read(pid_t pid, pid_t tid, char text[KERNEL_STACK_TEXT_SIZE]);

/* Splits the text of either file in place into function names, innermost first.  Returns their number. */
size_t kernel_stack_parse(char *text, const char *functions[KERNEL_STACK_MAX_FRAMES]);
