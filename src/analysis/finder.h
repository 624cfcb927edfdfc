/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the candidates for findings, and ranks them.  A candidate is about time that held up work
 * (idleness.h), or that was spent running or in CPU wait.  Its rank is roughly the number of threads that it
 * kept busy on average.
 */
#pragma once

#include "analysis/findings.h"

/* Fills in the list, in no order and without sentences, and the stalls and the flags. */
void finder_run(struct findings *findings, const struct breakdown *breakdown);
