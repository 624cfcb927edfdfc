/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/option_table.h"

#include <string.h>

static const char *const capture_names[] = {
	[CAPTURE_AUTO] = "auto", [CAPTURE_PTRACE] = "ptrace",	[CAPTURE_STOP_ALL] = "stop-all",
	[CAPTURE_PERF] = "perf", [CAPTURE_PASSIVE] = "passive", NULL
};
static const char *const unwinder_names[] = {
	[UNWIND_AUTO] = "auto", [UNWIND_LIBDW] = "libdw", [UNWIND_LIBUNWIND] = "libunwind", NULL
};
static const char *const group_names[] = {
	[GROUP_NAME] = "name",	     [GROUP_THREAD] = "thread", [GROUP_PROCESS] = "process",
	[GROUP_CMDLINE] = "cmdline", [GROUP_TREE] = "tree",	[GROUP_RUNTIME] = "runtime",
	[GROUP_HOST] = "host",	     [GROUP_NONE] = "none",	NULL
};
static const char *const frames_names[] = {
	[FRAMES_ALL] = "all", [FRAMES_SCRIPT] = "script", [FRAMES_NATIVE] = "native", NULL
};
static const char *const scale_names[] = {
	[DIFF_SCALE_NONE] = "none", [DIFF_SCALE_DURATION] = "duration", [DIFF_SCALE_TOTAL] = "total", NULL
};
static const char *const unit_names[] = { [UNIT_US] = "us", [UNIT_SAMPLES] = "samples", NULL };

#define AT(member) .field = offsetof(struct options, member)

/* clang-format off */
const struct option_spec option_table[] = {
	{ "pid", "p", "LIST", PIDS, AT(pids), .sampling = true,
	  .heading = "The options that most people need",
	  .help = "attach to these processes and their descendants" },
	{ "name", "n", "GLOB", TEXTS, AT(names), .sampling = true, .is_later = true,
	  .help = "attach to every process with this name, now and later" },
	{ "duration", "d", "TIME", PERIOD, AT(collect.duration_ns), .sampling = true,
	  .help = "stop sampling after this long; with --dump, wait this long first" },
	{ "dump", "", NULL, FLAG, AT(collect.dump), .sampling = true,
	  .help = "show where every thread is now, and exit" },
	{ "output", "o", "FILE", TEXTS, AT(output.paths),
	  .help = "write to FILE, in the format that its ending names, "
		  "such as .html, .svg, .txt or .wprof (a recording)" },
	{ "input", "i", "FILE", TEXTS, AT(inputs),
	  .help = "open a recording, a pprof or a folded file; several add up; - is standard input" },
	{ "blame", "", NULL, FLAG, AT(query.blame),
	  .help = "in stacks, follow each wait to the thread behind it" },
	{ "tasks", "", NULL, FLAG, AT(collect.tasks), .sampling = true, .is_later = true,
	  .help = "sample goroutines and asyncio tasks instead of their threads" },

	{ "cgroup", "", "PATH", TEXT, AT(cgroup), .heading = "What to profile", .sampling = true,
	  .help = "attach to every process in this cgroup and below" },
	{ "user", "", "NAME", TEXT, AT(user), .sampling = true,
	  .help = "launch the command as this user" },
	{ "no-children", "", NULL, FLAG, AT(collect.no_children), .sampling = true,
	  .help = "leave descendants out" },
	{ "goroutines", "", NULL, FLAG, AT(collect.only_goroutines), .sampling = true,
	  .help = "--tasks, for Go programs alone" },

	{ "rate", "rF", "HZ", RATE, AT(collect.rate_hz), .heading = "Sampling",
	  .help = "ticks a second, 1 to 10000 (default 99)" },
	{ "capture", "", "MODE", CHOICE, AT(collect.capture), .choices = capture_names, .sampling = true,
	  .help = "how to get a running thread's stack:" },
	{ "unwinder", "", "NAME", CHOICE, AT(collect.unwinder), .choices = unwinder_names, .sampling = true,
	  .help = "what walks stacks:" },
	{ "debug-dir", "", "DIR", DIRECTORIES, AT(debug_dirs), .sampling = true,
	  .help = "also look here for debug files" },
	{ "debuginfod", "", NULL, FLAG, AT(collect.symbols.debuginfod), .sampling = true,
	  .help = "fetch debug files from the servers in DEBUGINFOD_URLS" },

	{ "format", "f", "NAME", FORMAT, AT(output.format), .heading = "Output",
	  .help = "write this format:" },
	{ "folded", "", NULL, FORMAT, AT(output.format),
	  .help = "short for -f folded" },
	{ "unit", "", "UNIT", CHOICE, AT(unit), .choices = unit_names,
	  .help = "what folded values count:" },
	{ "every", "", "TIME", PERIOD, AT(collect.every_ns), .sampling = true,
	  .help = "start new files each period; -o takes strftime patterns" },
	{ "keep-if", "", "WHAT", CONDITION, AT(output.keep_if), .sampling = true, .is_later = true,
	  .help = "write only the periods with this: deadlock, hung or stall=TIME" },
	{ "keep", "", "N", COUNT, AT(output.keep), .sampling = true, .is_later = true,
	  .help = "keep the newest N files of each -o" },
	{ "push", "", "URL", TEXT, AT(output.push_url), .sampling = true, .is_later = true,
	  .help = "send each period to a Pyroscope server" },
	{ "label", "", "KEY=VALUE", LABELS, AT(labels), .is_later = true,
	  .help = "a label for pprof, recordings, JSON and --push" },
	{ "diff", "", "BASE", TEXT, AT(diff_base),
	  .help = "compare with an earlier profile" },
	{ "diff-scale", "", "HOW", CHOICE, AT(output.view.diff_scale), .choices = scale_names,
	  .help = "scale BASE by:" },
	{ "live", "", NULL, FLAG, AT(live),
	  .help = "show the live view, also while writing files" },
	{ "no-live", "", NULL, FLAG, AT(no_live),
	  .help = "print the text report instead of the live view" },
	{ "stats", "", "FILE", TEXT, AT(output.stats_path),
	  .help = "write the closing summary as JSON" },
	{ "gain", "", "PCT", PERCENT, AT(query.gain_percent), .is_later = true,
	  .help = "estimate the gain in throughput if a function or wait took PCT% less time (default 50)" },
	{ "progress", "", "GLOB", TEXTS, AT(query.progress), .is_later = true,
	  .help = "the threads whose speed --gain is about" },
	{ "fail-on", "", "WHAT", CONDITION, AT(output.fail_on), .is_later = true,
	  .help = "exit with 123 if the findings have this: deadlock, hung or stall=TIME" },

	{ "group", "", "KEY", CHOICE, AT(query.group), .choices = group_names, .heading = "What stacks show",
	  .help = "the root frame:" },
	{ "frames", "", "WHICH", CHOICE, AT(query.frames), .choices = frames_names, .has_no_default = true,
	  .is_later = true,
	  .help = "in Python, Java and JavaScript:" },
	{ "lines", "", NULL, FLAG, AT(query.lines),
	  .help = "source files and lines" },
	{ "waits", "", NULL, FLAG, AT(query.waits),
	  .help = "the lock, file, socket or child waited on" },
	{ "wakers", "", NULL, FLAG, AT(query.wakers), .is_later = true,
	  .help = "--waits, and the thread that ends a wait with no known owner" },
	{ "kernel", "", NULL, FLAG, AT(query.kernel),
	  .help = "kernel frames" },
	{ "scope", "", "GLOB", TEXTS, AT(query.scope),
	  .help = "only frames whose source file or module matches" },

	{ "on-cpu", "", NULL, FLAG, AT(query.on_cpu), .heading = "Which time to keep",
	  .help = "only running time" },
	{ "off-cpu", "", NULL, FLAG, AT(query.off_cpu),
	  .help = "only waiting time" },
	{ "no-idle", "", NULL, FLAG, AT(query.no_idle),
	  .help = "only threads that ran during the profile" },
	{ "thread", "", "GLOB", TEXTS, AT(query.threads),
	  .help = "only threads whose name matches" },
	{ "focus", "", "GLOB", TEXTS, AT(query.focus),
	  .help = "only stacks with a matching frame" },
	{ "ignore", "", "GLOB", TEXTS, AT(query.ignore),
	  .help = "only stacks with no matching frame" },
	{ "min-wait", "", "TIME", TIME, AT(min_wait_ns),
	  .help = "only waits that lasted at least this long" },
	{ "from", "", "TIME", TIME, AT(from_ns),
	  .help = "only a recording's time after this" },
	{ "to", "", "TIME", PERIOD, AT(to_ns),
	  .help = "only a recording's time before this" },

	{ "quiet", "q", NULL, FLAG, AT(quiet), .heading = "Messages",
	  .help = "say nothing but errors" },
	{ "verbose", "v", NULL, FLAG, AT(verbose),
	  .help = "say more about what wprof does" },
	{ "help", "h", NULL, FLAG, AT(help),
	  .help = "show this help" },
	{ "version", "V", NULL, FLAG, AT(version),
	  .help = "show the version" },
};
/* clang-format on */

const size_t option_count = COUNT_OF(option_table);

const char *option_table_join(text_list *names, const char *prefix, const char *remark,
			      char list[OPTION_LIST_SIZE])
{
	list[0] = '\0';
	for (size_t i = 0, used = 0; i < names->count; i++, used = strlen(list)) {
		const char *separator = i + 1 < names->count ? ", " : " or ";

		snprintf(list + used, OPTION_LIST_SIZE - used, "%s%s%s%s", i ? separator : "", prefix,
			 names->items[i], i ? "" : remark);
	}
	array_deinit(names);
	return list;
}

const char *option_table_values(const struct option_spec *entry, char list[OPTION_LIST_SIZE])
{
	text_list names = { 0 };

	for (size_t i = 0; entry->kind == CHOICE && entry->choices[i]; i++)
		array_push(&names, entry->choices[i]);
	for (size_t i = 0; entry->kind == FORMAT && entry->value && formats[i]; i++)
		array_push(&names, formats[i]->name);
	return option_table_join(&names, "",
				 entry->kind == CHOICE && !entry->has_no_default ? " (default)" : "", list);
}

const char *options_capture_name(enum capture_mode mode)
{
	return capture_names[mode];
}
