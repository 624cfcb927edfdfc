/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which outputs the options ask for.  For output.c. */
#pragma once

#include "output/output.h"

/* Makes their sinks, and sets the flags that say what they show. */
bool output_list_add_all(struct outputs *outputs, struct error *error);

/* Fails, with the endings that name a format.  `alternative` goes before "use one of". */
bool output_list_refuse_ending(const char *path, const char *alternative, struct error *error);
