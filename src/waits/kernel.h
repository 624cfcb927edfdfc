/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel's side of a stack. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { KERNEL_STACK_TEXT_SIZE = 4096, KERNEL_MAX_FRAMES = 128 };

struct kernel_symbols;

/* A blocked thread's `stack` file where that may be read, else its `wchan`, else "".  May block. */
void kernel_read_stack(pid_t pid, pid_t tid, char text[KERNEL_STACK_TEXT_SIZE]);

/* Cuts such a text up into its functions' names, innermost first, and returns their number. */
size_t kernel_parse_stack(char *text, const char *functions[KERNEL_MAX_FRAMES]);

/* From /proc/kallsyms.  It is empty where the addresses are hidden. */
struct kernel_symbols *kernel_symbols_load(void);

/* The same from such a text, which is on the heap and becomes the table's.  Accepts NULL. */
struct kernel_symbols *kernel_symbols_parse(char *text);

/* Accepts NULL. */
void kernel_symbols_destroy(struct kernel_symbols *symbols);

/* The function that holds the address, or NULL. */
const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address);
