/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Debug files from the debuginfod servers in DEBUGINFOD_URLS: wprof's only use of the network. */
#pragma once

#include "symbols/symbols.h"

/* The file's path in debuginfod's cache, for the caller to free; or NULL.  `name` is shown meanwhile. */
char *download_debug_file(const struct symbols_options *options, const char *build_id, const char *name);

/* Why nothing can be downloaded, or NULL. */
const char *download_obstacle(void);
