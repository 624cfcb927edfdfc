/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/option_rules.h"

#include <string.h>

#include "base/linkage.h"
#include "profile/run_labels.h"

struct option_rule {
	bool broken;
	const char *message;
};

static bool apply(const struct option_rule *rules, size_t count, struct error *error)
{
	for (size_t i = 0; i < count; i++)
		if (rules[i].broken)
			return error_set(error, "%s", rules[i].message);
	return true;
}

static int standard_inputs(const struct options *options)
{
	int count = options->diff_base && strcmp(options->diff_base, "-") == 0;

	array_each(path, &options->inputs)
		count += strcmp(*path, "-") == 0;
	return count;
}

static bool check_general(const struct options *options, struct error *error)
{
	const struct option_rule rules[] = {
		{ options->collect.symbols.debuginfod && linkage_is_static(),
		  "--debuginfod " LINKAGE_STATIC_LACKS },
		{ options->user && !options->command, "--user is for a launched command: add -- COMMAND" },
		{ options->query.on_cpu && options->query.off_cpu,
		  "--on-cpu and --off-cpu together keep nothing: leave out both to keep all" },
		{ options->query.on_cpu && options->min_wait_ns,
		  "--on-cpu and --min-wait together keep nothing: choose one" },
		{ options->live && options->no_live, "--live contradicts --no-live: choose one" },
	};

	return apply(rules, COUNT_OF(rules), error);
}

static bool check_dump_and_tasks(const struct options *options, struct error *error)
{
	bool needs_lengths = options->output.fail_on.hung || options->output.fail_on.stall_us;
	const struct option_rule rules[] = {
		{ options->collect.dump && options->live,
		  "--dump takes one sample and exits: leave out --live" },
		{ options->collect.dump && options->collect.every_ns,
		  "--dump takes one sample and exits: leave out --every" },
		{ options->collect.dump && options->min_wait_ns,
		  "one sample cannot tell how long a wait is: leave out --dump or --min-wait" },
		{ options->collect.dump && needs_lengths,
		  "one sample cannot tell how long a wait is: with --dump, only --fail-on deadlock works" },
		{ options->collect.tasks && !options->collect.only_goroutines &&
			  options->query.frames == FRAMES_NATIVE,
		  "--frames native reads no interpreter, so it finds no tasks: "
		  "leave it out, or use --goroutines" },
		{ options->collect.tasks && options->min_wait_ns,
		  "how long a task has waited cannot be read: "
		  "leave out --min-wait, or --tasks and --goroutines" },
		{ options->collect.tasks && needs_lengths,
		  "how long a task has waited cannot be read: "
		  "leave out --fail-on, or --tasks and --goroutines" },
		{ options->collect.tasks &&
			  (options->output.keep_if.hung || options->output.keep_if.stall_us),
		  "how long a task has waited cannot be read: "
		  "leave out --keep-if, or --tasks and --goroutines" },
		{ options->collect.dump && options->output.push_url,
		  "--dump takes one sample and exits: leave out --push" },
	};

	return apply(rules, COUNT_OF(rules), error);
}

static bool check_wakers(const struct options *options, struct error *error)
{
	const struct option_rule rules[] = {
		{ options->query.progress.count && !options->query.gain_percent,
		  "--progress names the threads that --gain is about: add --gain" },
		{ options->query.gain_percent && (options->collect.every_ns || options->output.push_url),
		  "--gain is about one whole run: leave out --every and --push" },
		{ options->query.gain_percent && (options->inputs.count > 1 || options->diff_base),
		  "--gain is about one run: give a single -i, and no --diff" },
		{ options->query.gain_percent && options->min_wait_ns,
		  "--gain needs all of the time: leave out --min-wait" },
		{ options->query.wakers && options->collect.dump,
		  "one sample cannot show how a wait ends: leave out --dump, or --wakers and --gain" },
		{ options->query.wakers && options->collect.tasks,
		  "tasks wake each other unseen by the kernel: "
		  "leave out --wakers and --gain, or sample threads" },
		{ options->query.wakers && options->collect.capture == CAPTURE_STOP_ALL,
		  "--capture stop-all itself ends every wait at each tick: "
		  "leave out that, or --wakers and --gain" },
	};

	return apply(rules, COUNT_OF(rules), error);
}

static bool check_files(const struct options *options, struct error *error)
{
	bool has_series = options->collect.every_ns && options->output.paths.count;
	const struct option_rule rules[] = {
		{ conditions_exist(&options->output.keep_if) && !has_series,
		  "--keep-if chooses among the files of periods: add --every TIME -o 'wprof-%H%M%S.wprof'" },
		{ options->output.keep && !has_series,
		  "--keep limits the files of periods: add --every TIME -o 'wprof-%H%M%S.wprof'" },
		{ options->labels.count >= RUN_LABELS_MOST - 1,
		  "there are too many labels: give at most 22" },
		{ options->collect.every_ns && !options->output.paths.count &&
			  (!options->output.push_url || options->output.format),
		  "--every needs files to write, as in -o 'wprof-%H%M%S.pb.gz'" },
		{ (options->from_ns || options->to_ns) && !options->inputs.count,
		  "--from and --to choose a part of a recording: add -i FILE, or limit sampling with -d" },
		{ standard_inputs(options) > 1,
		  "-i and --diff cannot both read standard input, nor -i twice: name a file" },
		{ options->to_ns && options->from_ns >= options->to_ns, "--from must be earlier than --to" },
		{ options->output.view.diff_scale != DIFF_SCALE_NONE && !options->diff_base,
		  "--diff-scale needs a profile to scale: add --diff BASE" },
	};

	return apply(rules, COUNT_OF(rules), error);
}

bool option_rules_check(const struct options *options, struct error *error)
{
	if (!check_general(options, error) || !check_dump_and_tasks(options, error) ||
	    !check_wakers(options, error) || !check_files(options, error))
		return false;
	array_each(path, &options->output.paths)
		if (options->output.stats_path && strcmp(*path, options->output.stats_path) == 0)
			return error_set(error, "--stats and -o both name %s: give each a file of its own",
					 *path);
	return true;
}
