/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The names of the kernel's functions. */
#pragma once

#include <stdint.h>

/* Reads /proc/kallsyms.  The table is empty where the kernel hides its addresses. */
struct kallsyms *kallsyms_load(void);

/* Takes over `text`, which is on the heap or NULL, and has the format of /proc/kallsyms. */
struct kallsyms *kallsyms_parse(char *text);

void kallsyms_destroy(struct kallsyms *symbols); /* accepts NULL */

/* The function that holds the address, or NULL. */
const char *kallsyms_find(const struct kallsyms *symbols, uint64_t address);
