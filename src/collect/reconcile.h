/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Holds a time account's pieces to the kernel's account of the thread's time.  Their sum never changes. */
#pragma once

#include "collect/time_account.h"

/* Every wake-up queues a little.  Below this share it is not worth a line of its own. */
#define RECONCILE_NEGLIGIBLE_SHARE 0.03

/* By how much the kernel's run time can lag: one scheduler tick. */
#define RECONCILE_LAG_NS INT64_C(10000000)

void reconcile_segments(struct time_account *account, struct account_config *config);
