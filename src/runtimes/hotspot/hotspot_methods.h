/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The collector thread's cache of Java methods' names, files and lines, by the address of the Method. */
#pragma once

#include "base/strings.h"
#include "runtimes/hotspot/hotspot_stamp.h"

struct hotspot_method {
	uint64_t address;
	struct hotspot_stamp stamp;
	string_id function, file;
	uint64_t bytecode;	/* its address */
	uint32_t bytecode_size; /* 0 for a native method */
	uint32_t lines_size;
	unsigned char *lines; /* as the JVM encodes them */
};

/* A place in a method.  One without a function stands for methods that could not be read. */
struct hotspot_scope {
	string_id function, file;
	uint32_t line; /* or 0 */
};

struct hotspot_methods {
	struct table table;
	struct strings names;
	bool saw_unloading; /* so any address may have been reused */
	size_t bytes;	    /* roughly what it has allocated */

	/* Set these before each walk: */
	struct hotspot_checker checker;
	int64_t budget; /* how many more methods, sites and kilobytes of lines it may read */
};

void hotspot_methods_init(struct hotspot_methods *methods);
void hotspot_methods_deinit(struct hotspot_methods *methods);

/* NULL if no Method lies at the address.  The result lasts until the next call. */
const struct hotspot_method *hotspot_methods_find(struct hotspot_methods *methods, uint64_t address);

/* The stamp of a method that is in the cache, or NULL.  It lasts as long as a result of the above. */
struct hotspot_stamp *hotspot_methods_stamp(const struct hotspot_methods *methods, uint64_t address);

/* `index` is that of a byte of the method's bytecode. */
struct hotspot_scope hotspot_methods_scope(const struct hotspot_methods *methods,
					   const struct hotspot_method *method, uint32_t index);
