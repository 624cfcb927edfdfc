/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The file of --stats: the summary of a run as JSON. */
#pragma once

#include "formats/format.h"

extern const struct format stats_format;
