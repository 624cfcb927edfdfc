/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Allocation that cannot fail: running out of memory aborts, which also detaches
 * from every target.  Sizes that come from a target or a file must therefore be
 * bounded before they get here.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/macros.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void *xmalloc(size_t size) NEVER_NULL;
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
void *xmemdup(const void *bytes, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

/* For variables that release what they hold on leaving their scope. */
#define AUTO_FREE CLEANUP(auto_free)
#define AUTO_CLOSE CLEANUP(auto_close)

static inline void auto_free(void *variable)
{
	free(*(void **)variable);
}

/* Ignores a negative descriptor, and keeps errno. */
void auto_close(const int *fd);
