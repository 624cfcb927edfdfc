/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The listing of --dump, for a profile that has one span, of some weight, for each thread. */
#pragma once

#include "formats/format.h"

/* Not in the table of formats.  It shows lines, resources and owners whatever the query says. */
extern const struct format format_dump;
