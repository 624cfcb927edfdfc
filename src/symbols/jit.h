/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Following one process's JIT map as it grows. */
#pragma once

#include "symbols/fs_context.h"

struct jit;

struct jit *jit_create(struct roots *roots, pid_t pid);

/* Accepts NULL. */
void jit_destroy(struct jit *jit);

/* The name of the function at an address, or NULL.  It lasts until the next call. */
const char *jit_find_name(struct jit *jit, pid_t tid, uint64_t address);
