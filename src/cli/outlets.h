/* SPDX-License-Identifier: GPL-3.0-or-later */
/* All the ways by which a run's results leave wprof, whether it samples or reads a file. */
#pragma once

#include "cli/live.h"
#include "output/output.h"

struct outlets {
	struct outputs *outputs;
	struct atomic_file *stats; /* or NULL */
	struct live *live;	   /* or NULL */
};

/* Opens zeroed outlets.  They need outlets_deinit also after a failure. */
bool outlets_open(struct outlets *outlets, const struct options *options, struct profile *profile,
		  struct error *error);
void outlets_deinit(struct outlets *outlets);
