/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/message.h"
#include "cli/options.h"
#include "cli/replay.h"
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
		options_print_help(stdout);
	else
		puts(PACKAGE_STRING);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return 0;
	error_errno(&error, "cannot write to standard output");
	return failure(&error);
}

static int dispatch(const struct options *options)
{
	struct error error;

	if (options->help || options->version)
		return print_about(options);
	if (options->quiet || options->verbose)
		message_set_level(options->quiet ? MESSAGE_ERROR : MESSAGE_VERBOSE);
	if (options->input)
		return replay(options, &error) ? 0 : failure(&error);
	if (options->pids.count || options->cgroup || options->command || results_has_user())
		return run(options);
	message(MESSAGE_ERROR, "name a target: picking one needs a terminal, without CI set or TERM=dumb");
	options_print_forms(stderr);
	return EXIT_WPROF_FAILED;
}

int main(int argc, char **argv)
{
	struct options options;
	struct error error;

	launch_remember_environment();
	signals_survive_writes();

	int status = options_parse(&options, argc, argv, &error) ? dispatch(&options) : failure(&error);

	options_deinit(&options);
	return status;
}
