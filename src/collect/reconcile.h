/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Scales an account's segments to the kernel's schedstat counts for the thread.  Their sum never changes. */
#pragma once

#include "collect/time_account.h"

/* Every wake-up waits a little for CPU.  Below this share, that wait is not split off as [wait:cpu]. */
#define RECONCILE_NEGLIGIBLE_SHARE 0.03

/* By how much the kernel's run time can lag: one scheduler tick. */
#define RECONCILE_LAG_NS INT64_C(10000000)

void reconcile_segments(struct time_account *account, struct account_config *config);
