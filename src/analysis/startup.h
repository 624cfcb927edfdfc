/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The frames that lead up to a program's own code, which the live view and the page can hide. */
#pragma once

#include "analysis/query.h"

/*
 * How many of a stack's outermost frames come before the program's own: "_start", "start_thread" and their
 * like.  All of them if it has none of its own.  The stack is the steps up to the first that is not a frame.
 */
size_t startup_count(struct query *query, const struct path_step *steps, size_t count);
