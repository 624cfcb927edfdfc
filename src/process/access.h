/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whether wprof may look at a process and, if not, the real cause and the narrowest fix. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Checks that /proc numbers processes as wprof's PID namespace does, or a pid would name the wrong one. */
bool access_check_proc(struct error *error);

/* Checks that wprof will be allowed to read a command that it launches. */
bool access_check_launch(struct error *error);

/*
 * Checks that the threads of `id` can be read, without disturbing them.  `id` may
 * be a thread's: `*pid` is set to its process.  Another tracer is no obstacle.
 * With an `error` of NULL the cause is not looked for, which is quicker.  Nor is anything tried that
 * Yama is likely to refuse, since it writes each refusal to the kernel's log.
 */
bool access_check(pid_t id, pid_t *pid, struct error *error);

/* Explains why tracing or reading a thread failed with `cause`, an errno.  Names another tracer. */
void access_explain(pid_t pid, pid_t tid, int cause, struct error *error);
