/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/runtimes.h"

#include "runtimes/go/go_ops.h"
#include "runtimes/hotspot/hotspot_ops.h"
#include "runtimes/perfmap/perfmap.h"
#include "runtimes/python/python_ops.h"
#include "runtimes/v8/v8_ops.h"

/* Earlier rows are asked first.  Perf maps come before the readers of scripts, so that their names win. */
const struct runtime_ops *const runtimes_all[] = {
	&go_ops, &perfmap_ops, &python_ops, &v8_ops, &hotspot_ops, NULL,
};

struct name_table *runtimes_open_name_table(const struct image *image)
{
	struct name_table *table = NULL;

	for (const struct runtime_ops *const *ops = runtimes_all; *ops && !table; ops++)
		table = (*ops)->open_name_table ? (*ops)->open_name_table(image) : NULL;
	return table;
}
