/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "cli/option_rules.h"
#include "cli/values.h"
#include "profile/run_labels.h"

enum { DEFAULT_RATE_HZ = 99, MAX_RATE_HZ = 10000 };
enum { MAX_KEEP = 1000000 };
enum { DEFAULT_PERCENT = 50, MAX_PERCENT = 99 };
enum { HELP_INDENT = 24, HELP_WIDTH = 79, LIST_SIZE = 256 };

#define DEFAULT_PUSH_NS (10 * NS_PER_S)

/* What an option takes, and so the type of its field in struct options. */
enum option_kind {
	FLAG,
	TEXT,
	TEXTS,
	DIRECTORIES,
	LABELS,
	PIDS,
	RATE,
	COUNT,
	PERCENT, /* which may be left out */
	TIME,
	PERIOD,
	CHOICE,
	FORMAT,
	CONDITION
};

struct option_spec {
	const char *name;
	const char *letters; /* the help shows the first */
	const char *value;   /* what the help calls it; NULL if the option takes none */
	enum option_kind kind;
	size_t field;
	const char *help;

	const char *heading;	    /* starts a section of the help */
	const char *const *choices; /* by their enum's values, up to a NULL; the first is the default */
	bool has_no_default;
	bool is_later; /* than release 0.1.0, whose options keep the abbreviations that they had */
	bool sampling; /* the option is refused with -i */
};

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
static const struct option_spec entries[] = {
	{ "pid", "p", "LIST", PIDS, AT(pids), .heading = "What to profile", .sampling = true,
	  .help = "attach to these processes" },
	{ "name", "n", "GLOB", TEXTS, AT(names), .sampling = true, .is_later = true,
	  .help = "attach to every process with this name, now and later" },
	{ "cgroup", "", "PATH", TEXT, AT(cgroup), .sampling = true,
	  .help = "attach to every process in this cgroup and below" },
	{ "input", "i", "FILE", TEXTS, AT(inputs),
	  .help = "open a recording, a pprof or a folded file; several add up; - is standard input" },
	{ "user", "", "NAME", TEXT, AT(user), .sampling = true,
	  .help = "launch the command as this user" },
	{ "no-children", "", NULL, FLAG, AT(collect.no_children), .sampling = true,
	  .help = "leave descendants out" },
	{ "tasks", "", NULL, FLAG, AT(collect.tasks), .sampling = true, .is_later = true,
	  .help = "sample goroutines and asyncio tasks instead of their threads" },
	{ "goroutines", "", NULL, FLAG, AT(collect.only_goroutines), .sampling = true,
	  .help = "--tasks, for Go programs alone" },

	{ "rate", "rF", "HZ", RATE, AT(collect.rate_hz), .heading = "Sampling",
	  .help = "ticks a second, 1 to 10000 (default 99)" },
	{ "duration", "d", "TIME", PERIOD, AT(collect.duration_ns), .sampling = true,
	  .help = "stop sampling after this long; with --dump, wait this long first" },
	{ "dump", "", NULL, FLAG, AT(collect.dump), .sampling = true,
	  .help = "show where every thread is now, and exit" },
	{ "capture", "", "MODE", CHOICE, AT(collect.capture), .choices = capture_names, .sampling = true,
	  .help = "how to get a running thread's stack:" },
	{ "unwinder", "", "NAME", CHOICE, AT(collect.unwinder), .choices = unwinder_names, .sampling = true,
	  .help = "what walks stacks:" },
	{ "debug-dir", "", "DIR", DIRECTORIES, AT(debug_dirs), .sampling = true,
	  .help = "also look here for debug files" },
	{ "debuginfod", "", NULL, FLAG, AT(collect.symbols.debuginfod), .sampling = true,
	  .help = "fetch debug files from the servers in DEBUGINFOD_URLS" },

	{ "output", "o", "FILE", TEXTS, AT(output.paths), .heading = "Output",
	  .help = "write to FILE, in the format that its ending names" },
	{ "format", "f", "NAME", FORMAT, AT(output.format),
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
	{ "blame", "", NULL, FLAG, AT(query.blame),
	  .help = "--waits, and the stack of the thread behind the wait" },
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

enum { ENTRY_COUNT = COUNT_OF(entries), FIRST_LONG_CODE = UCHAR_MAX + 1 };

/* Writes "a, b or c", with a `prefix` before each name and a `remark` after the first.  Frees the names. */
static const char *join_names(text_list *names, const char *prefix, const char *remark, char list[LIST_SIZE])
{
	list[0] = '\0';
	for (size_t i = 0, used = 0; i < names->count; i++, used = strlen(list)) {
		const char *separator = i + 1 < names->count ? ", " : " or ";

		snprintf(list + used, LIST_SIZE - used, "%s%s%s%s", i ? separator : "", prefix,
			 names->items[i], i ? "" : remark);
	}
	array_deinit(names);
	return list;
}

/* The names that an option's value may have.  Empty if it is not a name. */
static const char *list_names(const struct option_spec *entry, char list[LIST_SIZE])
{
	text_list names = { 0 };

	for (size_t i = 0; entry->kind == CHOICE && entry->choices[i]; i++)
		array_push(&names, entry->choices[i]);
	for (size_t i = 0; entry->kind == FORMAT && entry->value && formats[i]; i++)
		array_push(&names, formats[i]->name);
	return join_names(&names, "", entry->kind == CHOICE && !entry->has_no_default ? " (default)" : "",
			  list);
}

static bool refuse_value(const struct option_spec *entry, const char *text, struct error *error)
{
	static const char *const wanted[] = {
		[TEXT] = "a value",
		[TEXTS] = "a value",
		[DIRECTORIES] = "a directory that exists",
		[PIDS] = "process ids, as in -p 1234,5678 or -p $(pidof NAME) for a program that is running",
		[RATE] = "a whole number from 1 to 10000",
		[COUNT] = "a whole number from 1 to 1000000",
		[PERCENT] = "a whole number from 1 to 99",
		[LABELS] =
			("KEY=VALUE, as in env=prod: a key of letters, digits, _ and . that is not thread, tid, "
			 "process, pid, state, call or resource, and a value of at most 255 bytes"),
		[TIME] = "a time such as 10, 2.5, 500ms, 5m or 1h",
		[PERIOD] = "a time above zero, such as 10, 2.5, 500ms, 5m or 1h",
		[CONDITION] = "deadlock, hung or stall=TIME, as in stall=500ms",
	};
	char list[LIST_SIZE], letter[8] = "";
	const char *what = *list_names(entry, list) ? list : wanted[entry->kind];

	if (*entry->letters)
		snprintf(letter, sizeof(letter), "-%c/", *entry->letters);
	if (!*text)
		return error_set(error, "%s--%s needs %s", letter, entry->name, what);
	return error_set(error, "%s--%s needs %s, not '%s'", letter, entry->name, what, text);
}

/* False if the text is not what the option takes. */
static bool store(struct options *options, const struct option_spec *entry, const char *text)
{
	void *field = (char *)options + entry->field;
	struct stat file;

	switch (entry->kind) {
	case FLAG:
		*(bool *)field = true;
		return true;
	case TEXT:
		*(const char **)field = text;
		return *text;
	case TEXTS:
		array_push((text_list *)field, text);
		return *text;
	case DIRECTORIES:
		array_push((text_list *)field, text);
		return stat(text, &file) == 0 && S_ISDIR(file.st_mode);
	case LABELS:
		array_push((text_list *)field, text);
		return *text && !strchr(text, '\n') && run_labels_parse(&(struct run_labels){ 0 }, text);
	case COUNT:
		return values_parse_integer(text, 1, MAX_KEEP, field);
	case PERCENT:
		*(int *)field = DEFAULT_PERCENT;
		return !optarg || values_parse_integer(text, 1, MAX_PERCENT, field);
	case PIDS:
		return values_parse_pids(text, field);
	case RATE:
		return values_parse_integer(text, 1, MAX_RATE_HZ, field);
	case TIME:
		return values_parse_time(text, field);
	case PERIOD:
		return values_parse_time(text, field) && *(int64_t *)field >= NS_PER_US;
	case CHOICE:
		for (unsigned i = 0; entry->choices[i]; i++)
			if (strcmp(text, entry->choices[i]) == 0) {
				*(unsigned *)field = i;
				return true;
			}
		return false;
	case FORMAT:
		options->output.format = format_by_name(entry->value ? text : entry->name);
		return options->output.format;
	case CONDITION:
		return values_parse_condition(text, field);
	}
	return false;
}

/* The entry for what getopt_long returned, or NULL. */
static const struct option_spec *entry_by_code(int code)
{
	if (code >= FIRST_LONG_CODE)
		return &entries[code - FIRST_LONG_CODE];
	for (size_t i = 0; code > 0 && i < ENTRY_COUNT; i++)
		if (strchr(entries[i].letters, code))
			return &entries[i];
	return NULL;
}

/* Says why getopt_long refused `word`. */
static bool refuse_option(const char *word, struct error *error)
{
	const struct option_spec *entry = entry_by_code(optopt);
	int length = (int)strcspn(word, "=");
	text_list meant = { 0 };
	char list[LIST_SIZE];

	if (entry && entry->value)
		return refuse_value(entry, "", error);
	if (entry)
		return error_set(error, "--%s takes no value", entry->name);
	if (optopt)
		return error_set(error, "unknown option '-%c': see wprof --help", optopt);
	for (size_t i = 0; i < ENTRY_COUNT; i++)
		if (length > 2 && strncmp(entries[i].name, word + 2, (size_t)length - 2) == 0)
			array_push(&meant, entries[i].name);
	if (*join_names(&meant, "--", "", list))
		return error_set(error, "'%.*s' could be %s: spell it out", length, word, list);
	return error_set(error, "unknown option '%.*s': see wprof --help", length, word);
}

/* Fills getopt_long's two tables.  `names` must be zeroed. */
static void fill_getopt_tables(char *letters, struct option *names)
{
	/* The "+" leaves a command's own options to it. */
	*letters++ = '+';
	for (int i = 0; i < ENTRY_COUNT; i++) {
		const struct option_spec *entry = &entries[i];
		int argument = entry->value ? required_argument : no_argument;

		if (entry->kind == PERCENT)
			argument = optional_argument;
		names[i] = (struct option){ entry->name, argument, NULL, FIRST_LONG_CODE + i };
		for (const char *letter = entry->letters; *letter; letter++)
			letters += sprintf(letters, "%c%s", *letter, entry->value ? ":" : "");
	}
}

/* As getopt_long, but an abbreviation that only later options have made ambiguous keeps its meaning. */
static int next_option(int argc, char **argv, const char *letters, const struct option *names)
{
	struct option first_names[ENTRY_COUNT + 1] = { 0 };
	int code = getopt_long(argc, argv, letters, names, NULL);

	if (code != '?' || optopt)
		return code;
	for (size_t i = 0, count = 0; i < ENTRY_COUNT; i++)
		if (!entries[i].is_later)
			first_names[count++] = names[i];
	optind--;
	return getopt_long(argc, argv, letters, first_names, NULL);
}

static bool is_number(const char *word)
{
	return *word && !word[strspn(word, "0123456789,")];
}

static bool take_option(struct options *options, const struct option_spec *entry, char **argv,
			struct error *error)
{
	const struct format *earlier = options->output.format;
	const char *text = optarg ? optarg : "";

	if (!store(options, entry, text))
		return refuse_value(entry, text, error);
	if (earlier && earlier != options->output.format)
		return error_set(error,
				 "two formats are named, %s and %s: for several, give -o a file for each",
				 earlier->name, options->output.format->name);
	if (entry->kind == PERCENT && !optarg && argv[optind] && is_number(argv[optind]))
		return error_set(error, "join --%s and its value with =, as in --%s=%s", entry->name,
				 entry->name, argv[optind]);
	/* -p $(pidof x) gives a word for each process. */
	for (; entry->kind == PIDS && argv[optind] && is_number(argv[optind]); optind++)
		if (!store(options, entry, argv[optind]))
			return refuse_value(entry, argv[optind], error);
	/* So does -i *.wprof for each file. */
	for (; entry->field == offsetof(struct options, inputs) && argv[optind] && *argv[optind] != '-';
	     optind++)
		array_push(&options->inputs, argv[optind]);
	return true;
}

/* Without "--", a pid or a profile in the place of the command is most likely a mistake. */
static bool take_command(struct options *options, char **words, bool after_dashes, struct error *error)
{
	if (!words[0])
		return !after_dashes || error_set(error, "no command follows --");
	if (options_attach(options))
		return error_set(error, "unexpected '%s': attach or launch, not both (-d limits the time)",
				 words[0]);
	if (options->inputs.count)
		return error_set(error, "unexpected '%s': -i opens files, and launches nothing", words[0]);
	if (!after_dashes && is_number(words[0]))
		return error_set(error, "to attach to a process, use -p %s", words[0]);
	if (!after_dashes && format_by_ending(words[0]))
		return error_set(error, "to open a profile, use -i %s; to write one, -o %s", words[0],
				 words[0]);
	options->command = words;
	return true;
}

static bool names_resource(const glob_list *globs)
{
	array_each(glob, globs)
		if (strncmp(*glob, "[on:", strlen("[on:")) == 0)
			return true;
	return false;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
	const struct option_spec *sampling = NULL;
	char letters[4 * ENTRY_COUNT];
	struct option names[ENTRY_COUNT + 1] = { 0 };
	int code, taken = 1;

	*options = (struct options){ .collect.rate_hz = DEFAULT_RATE_HZ };
	fill_getopt_tables(letters, names);
	optind = opterr = 0;
	while ((code = next_option(argc, argv, letters, names)) != -1) {
		const struct option_spec *entry = entry_by_code(code);

		if (!entry)
			return refuse_option(argv[optind - 1], error);
		if (!take_option(options, entry, argv, error))
			return false;
		if (options->help || options->version)
			return true;
		if (entry->sampling)
			sampling = entry;
		options->query.frames_chosen |= entry->choices == frames_names;
		options->unit_chosen |= entry->choices == unit_names;
		taken = optind;
	}
	options->collect.native_frames = options->query.frames == FRAMES_NATIVE;
	options->collect.only_goroutines &= !options->collect.tasks;
	options->collect.tasks |= options->collect.only_goroutines;
	if (options->inputs.count && sampling)
		return error_set(error, "--%s is for sampling, and -i opens a file: choose one",
				 sampling->name);
	options->query.wakers |= options->query.gain_percent != 0;
	options->query.waits |= options->query.blame || options->query.wakers ||
				names_resource(&options->query.focus) ||
				names_resource(&options->query.ignore);
	if (!take_command(options, argv + MIN(optind, argc), optind > taken, error) ||
	    !option_rules_check(options, error))
		return false;
	if (options->output.push_url && !options->collect.every_ns) {
		options->collect.every_ns = DEFAULT_PUSH_NS;
		options->output.whole_files = options->output.paths.count || options->output.format;
	}
	return true;
}

void options_deinit(struct options *options)
{
	array_deinit(&options->pids);
	for (size_t i = 0; i < ENTRY_COUNT; i++)
		if (entries[i].kind == TEXTS || entries[i].kind == DIRECTORIES || entries[i].kind == LABELS)
			array_deinit((text_list *)((char *)options + entries[i].field));
}

/* Prints words from `column` on, in lines that start at HELP_INDENT.  Returns the column reached. */
static int print_words(FILE *out, const char *text, int column)
{
	while (*text) {
		int length = (int)strcspn(text, " ");

		if (column + 1 + length > HELP_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", MAX(HELP_INDENT - column, 1), "", length, text);
		text += length + (text[length] == ' ');
	}
	return column;
}

static void print_entry(FILE *out, const struct option_spec *entry)
{
	char list[LIST_SIZE];

	if (entry->heading)
		fprintf(out, "\n%s:\n", entry->heading);
	int column = *entry->letters ? fprintf(out, "  -%c, ", *entry->letters) : fprintf(out, "      ");

	if (entry->kind == PERCENT)
		column += fprintf(out, "--%s[=%s] ", entry->name, entry->value);
	else
		column += fprintf(out, "--%s %s", entry->name, entry->value ? entry->value : "");
	column = print_words(out, entry->help, column);
	print_words(out, list_names(entry, list), column);
	fputc('\n', out);
}

void options_print_forms(FILE *out)
{
	fputs("Usage: wprof [OPTION...] -p PID[,PID...]      attach to running processes\n"
	      "       wprof [OPTION...] -- COMMAND [ARG...]  launch a command\n"
	      "       wprof [OPTION...] -i FILE              open a saved profile\n"
	      "       wprof [OPTION...]                      pick a process on the terminal\n",
	      out);
}

void options_print_help(FILE *out)
{
	options_print_forms(out);
	fputs("\nShows where each thread's wall-clock time goes, running or waiting: in a live\n"
	      "view on a terminal, else in a text report.\n",
	      out);
	for (size_t i = 0; i < ENTRY_COUNT; i++)
		print_entry(out, &entries[i]);
	fputs("\nA TIME is 10 or 2.5 in seconds, or 500ms, 5m, 1h.  In a GLOB only * and ? are\n"
	      "special.  -p, -i, -o, --debug-dir, --label and each GLOB or WHAT option can be\n"
	      "repeated.\n"
	      "\nExamples:\n"
	      "  wprof -p 1234                           watch a process\n"
	      "  wprof -p 1234 --dump                    see why it hangs\n"
	      "  wprof -p 1234 -d 30 -o profile.html     make a flame graph and a timeline\n"
	      "  wprof --folded -- make > stacks.txt     get a command's folded stacks\n"
	      "\nThe manual is wprof(1).  wprof(7) says how it samples, and what that can change.\n",
	      out);
}

const char *options_capture_name(enum capture_mode mode)
{
	return capture_names[mode];
}
