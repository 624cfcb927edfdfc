/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Debug files from the debuginfod servers in DEBUGINFOD_URLS. */
#pragma once

#include "symbols/symbols.h"

/* Returns the file's path in debuginfod's cache, to be freed; or NULL.  `name` is for progress messages. */
char *download_debug_file(const struct symbols_options *options, const char *build_id, const char *name);

/* Why nothing can be downloaded, or NULL. */
const char *download_obstacle(void);
