/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lets the user choose among the processes that they may profile. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* On the controlling terminal.  `*pid` is 0 if they leave without choosing. */
bool pick_process(pid_t *pid, struct error *error);
