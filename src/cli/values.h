/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The values that options take.  Each parser wants the whole text, in any locale. */
#pragma once

#include "analysis/conditions.h"
#include "process/proc.h"

/* Decimal digits alone, from `low` to `high`. */
bool values_parse_integer(const char *text, int low, int high, int *value);

/* "10" and "2.5" in seconds, or with units: "500ms", "5m", "1h30m".  At most a hundred years. */
bool values_parse_time(const char *text, int64_t *ns);

/* One id or more, between commas or white space.  Appends them to the list. */
bool values_parse_pids(const char *text, pid_list *pids);

/* Adds "deadlock", "hung" or "stall=TIME" to the conditions. */
bool values_parse_condition(const char *text, struct conditions *conditions);
