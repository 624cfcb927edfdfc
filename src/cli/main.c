/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <errno.h>

#include "base/linkage.h"
#include "cli/help.h"
#include "cli/message.h"
#include "cli/profile_file.h"
#include "cli/results.h"
#include "cli/run.h"
#include "cli/signals.h"
#include "process/launch.h"

static int failure(const struct error *error)
{
	message(MESSAGE_ERROR, "%s", error->message);
	return EXIT_WPROF_FAILED;
}

static int print_about(const struct options *options)
{
	struct error error;

	if (options->help)
		help_print(stdout);
	else
		puts(PACKAGE_STRING);
	if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
		return 0;
	error_errno(&error, "cannot write to standard output");
	return failure(&error);
}

/* -i: a run over saved profiles. */
static int replay(struct options *options)
{
	struct interrupt_source none = { 0 };
	struct results results;
	struct error error;
	bool done = results_init(&results, options, &error) &&
		    profile_file_read(options, results.profile, &results.base_details, &error) &&
		    (!results.live || results_browse(&results, &error));

	/* The report comes after the view has given the terminal back. */
	live_destroy(results.live);
	results.live = NULL;
	done = done && results_write(&results, none, &error) &&
	       outputs_finish_stats(results.outputs, none, &error);

	int status = done ? results_status(&results) : failure(&error);

	results_deinit(&results);
	return status;
}

static int dispatch(struct options *options)
{
	if (options->help || options->version)
		return print_about(options);
	if (options->quiet || options->verbose)
		message_set_level(options->quiet ? MESSAGE_ERROR : MESSAGE_VERBOSE);
	if (options->inputs.count)
		return replay(options);
	if (options_attach(options) || options->command || results_has_user())
		return run(options);
	message(MESSAGE_ERROR, "name a target: picking one needs a terminal, without CI set or TERM=dumb");
	help_print_usage(stderr);
	return EXIT_WPROF_FAILED;
}

int main(int argc, char **argv)
{
	struct options options;
	struct error error;

	launch_remember_environment();
	linkage_init();
	signals_survive_writes();

	int status = options_parse(&options, argc, argv, &error) ? dispatch(&options) : failure(&error);

	options_deinit(&options);
	return status;
}
