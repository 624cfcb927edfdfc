/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finding processes by name.  A glob matches a process's name, or its program's file name or path.  wprof
 * itself, kernel threads and processes that have exited never match.  The reads are guarded: see guard.h.
 */
#pragma once

#include "base/glob.h"
#include "process/proc.h"

/* False also for the id of a thread that is not its process's first. */
bool name_match(const glob_list *globs, pid_t id);

/* Appends every process that matches. */
void name_match_list(const glob_list *globs, pid_list *pids);
