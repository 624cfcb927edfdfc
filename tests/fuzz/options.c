/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The command line: each line of the input is an argument.  It is parsed and checked, and nothing is run. */
#include "cli/options.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct options *options)
{
	assert(options->collect.rate_hz > 0 && options->output.keep >= 0);
	assert(options->from_ns >= 0 && options->to_ns >= 0 && options->min_wait_ns >= 0);
	assert(options->query.gain_percent >= 0 && options->query.gain_percent <= 100);
	array_each(pid, &options->pids)
		assert(*pid > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xasprintf("wprof\n%.*s", (int)size, (const char *)data);
	ARRAY(char *) words = { 0 };
	struct options options;
	struct error error = { 0 };

	for (char *rest = text; rest && *rest;)
		array_push(&words, strsep(&rest, "\n"));
	array_push(&words, NULL);
	if (options_parse(&options, (int)words.count - 1, words.items, &error))
		check(&options);
	else
		assert(*error.message);
	options_deinit(&options);
	array_deinit(&words);
	return 0;
}
