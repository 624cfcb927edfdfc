/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The globals of a module of the main interpreter, which may not have been imported yet. */
#pragma once

#include "runtimes/python/python_reader.h"

/* Starts zeroed. */
struct python_module {
	uint64_t object;   /* or 0 */
	uint64_t searched; /* how many entries sys.modules had when it lacked the module */
};

/* The value of a global, or 0. */
uint64_t python_module_global(struct python_module *module, struct python_reader *reader, const char *name,
			      const char *global);
