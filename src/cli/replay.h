/* SPDX-License-Identifier: GPL-3.0-or-later */
/* -i: a run over a recording or a folded file. */
#pragma once

#include "cli/options.h"

bool replay(const struct options *options, struct error *error);
