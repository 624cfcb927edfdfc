/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which options contradict each other, or need another. */
#pragma once

#include "cli/options.h"

bool option_rules_check(const struct options *options, struct error *error);
