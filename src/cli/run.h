/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A run over live processes, from checking the targets to the closing summary. */
#pragma once

#include "cli/options.h"

/* Returns wprof's exit status. */
int run(const struct options *options);
