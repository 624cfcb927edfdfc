/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/linkage.h"

/* The library is loaded on demand: linking it, and so curl and TLS, would slow every start of wprof. */
#define LIBRARY "libdebuginfod.so.1"

/* The library's own limit is 90 s, for each of three tries, for each file.  No stack is named meanwhile. */
#define SILENCE_TIMEOUT_NS (10 * NS_PER_S)

struct download {
	const struct symbols_options *options;
	const char *name;
	long done;	     /* bytes */
	int64_t progress_ns; /* when that last changed */
};

static _Thread_local struct download current;

/* Why downloads were given up for the rest of the run, or NULL. */
static const char *abandoned;

static void *open_library(void)
{
	static void *library;

	if (!library && !linkage_is_static())
		library = dlopen(LIBRARY, RTLD_LAZY);
	return library;
}

const char *download_obstacle(void)
{
	if (!*(getenv(DEBUGINFOD_URLS_ENV_VAR) ?: ""))
		return DEBUGINFOD_URLS_ENV_VAR " names no server";
	return open_library() ? abandoned : LIBRARY " is not installed";
}

static int report_progress(debuginfod_client *client, long done, long total)
{
	const struct symbols_options *options = current.options;
	AUTO_FREE char *share =
		total > 0 && done > 0 ? xasprintf(": %.0f%%", 100.0 * (double)done / (double)total) : NULL;
	AUTO_FREE char *message =
		xasprintf("downloading debug information for %s%s", current.name, share ?: "");

	if (options->progress)
		options->progress(options->context, message);
	/* Until a server has answered, `done` only counts the calls. */
	if (done != current.done && LINKAGE_FUNCTION(open_library(), debuginfod_get_url)(client)) {
		current.done = done;
		current.progress_ns = clock_now_ns();
	}
	if (options->cancelled && options->cancelled(options->context))
		abandoned = "downloads were cancelled";
	else if (clock_now_ns() - current.progress_ns > SILENCE_TIMEOUT_NS &&
		 !getenv(DEBUGINFOD_TIMEOUT_ENV_VAR))
		abandoned = "no debuginfod server answered in time (set " DEBUGINFOD_TIMEOUT_ENV_VAR
			    " to wait longer)";
	return abandoned != NULL;
}

char *download_debug_file(const struct symbols_options *options, const char *build_id, const char *name)
{
	if (download_obstacle())
		return NULL;

	void *library = open_library();
	debuginfod_client *client = LINKAGE_FUNCTION(library, debuginfod_begin)();
	char *path = NULL;

	if (!client)
		return NULL;
	current = (struct download){ options, name, .progress_ns = clock_now_ns() };
	LINKAGE_FUNCTION(library, debuginfod_set_progressfn)(client, report_progress);
	if (!report_progress(client, 0, 0)) {
		AUTO_CLOSE int fd = LINKAGE_FUNCTION(library, debuginfod_find_debuginfo)(
			client, (const void *)build_id, 0, &path);

		if (fd < 0)
			path = NULL;
	}
	LINKAGE_FUNCTION(library, debuginfod_end)(client);
	if (options->progress)
		options->progress(options->context, NULL);
	return path;
}
