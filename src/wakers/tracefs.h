/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The ids of tracepoints and the layouts of their records, which differ between kernels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The root of tracefs, or -1.  If that is not mounted, it is a read-only mount that is attached to no
 * directory, so that no other process sees it and it ends with the descriptor.
 */
int tracefs_open(void);

/* The `format` file of a tracepoint such as "sched/sched_waking".  The caller frees it.  NULL on failure. */
char *tracefs_read_format(int root_fd, const char *tracepoint);

/* These two take any terminated text. */

bool tracefs_parse_id(const char *format, uint16_t *id);

/* False unless the field has this size, and ends within the first `limit` bytes of a record. */
bool tracefs_parse_offset(const char *format, const char *field, size_t size, size_t limit, size_t *offset);
