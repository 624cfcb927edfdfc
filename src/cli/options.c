/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/option_rules.h"
#include "cli/option_table.h"
#include "cli/values.h"
#include "profile/run_labels.h"

enum { DEFAULT_RATE_HZ = 99, MAX_RATE_HZ = 10000 };
enum { MAX_KEEP = 1000000 };
enum { DEFAULT_PERCENT = 50, MAX_PERCENT = 99 };
enum { FIRST_LONG_CODE = UCHAR_MAX + 1 };

#define DEFAULT_PUSH_NS (10 * NS_PER_S)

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
		[LABELS] = ("KEY=VALUE, as in env=prod: a key of letters, digits, _ and . that is not "
			    "thread, tid, process, pid, state, call or resource, "
			    "and a value of at most 255 bytes"),
		[TIME] = "a time such as 10, 2.5, 500ms, 5m or 1h",
		[PERIOD] = "a time above zero, such as 10, 2.5, 500ms, 5m or 1h",
		[CONDITION] = "deadlock, hung or stall=TIME, as in stall=500ms",
	};
	char list[OPTION_LIST_SIZE], letter[8] = "";
	const char *what = *option_table_values(entry, list) ? list : wanted[entry->kind];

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
		return &option_table[code - FIRST_LONG_CODE];
	for (size_t i = 0; code > 0 && i < option_count; i++)
		if (strchr(option_table[i].letters, code))
			return &option_table[i];
	return NULL;
}

/* Says why getopt_long refused `word`. */
static bool refuse_option(const char *word, struct error *error)
{
	const struct option_spec *entry = entry_by_code(optopt);
	int length = (int)strcspn(word, "=");
	text_list meant = { 0 };
	char list[OPTION_LIST_SIZE];

	if (entry && entry->value)
		return refuse_value(entry, "", error);
	if (entry)
		return error_set(error, "--%s takes no value", entry->name);
	if (optopt)
		return error_set(error, "unknown option '-%c': see wprof --help", optopt);
	for (size_t i = 0; i < option_count; i++)
		if (length > 2 && strncmp(option_table[i].name, word + 2, (size_t)length - 2) == 0)
			array_push(&meant, option_table[i].name);
	if (*option_table_join(&meant, "--", "", list))
		return error_set(error, "'%.*s' could be %s: spell it out", length, word, list);
	return error_set(error, "unknown option '%.*s': see wprof --help", length, word);
}

/* Fills getopt_long's two tables.  `names` must be zeroed. */
static void fill_getopt_tables(char *letters, struct option *names)
{
	/* The "+" leaves a command's own options to it. */
	*letters++ = '+';
	for (int i = 0; i < (int)option_count; i++) {
		const struct option_spec *entry = &option_table[i];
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
	AUTO_FREE struct option *first_names = xcalloc(option_count + 1, sizeof(*first_names));
	int code = getopt_long(argc, argv, letters, names, NULL);

	if (code != '?' || optopt)
		return code;
	for (size_t i = 0, count = 0; i < option_count; i++)
		if (!option_table[i].is_later)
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
	AUTO_FREE char *letters = xcalloc(option_count, sizeof("a:b:"));
	AUTO_FREE struct option *names = xcalloc(option_count + 1, sizeof(*names));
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
		options->query.frames_chosen |= entry->field == offsetof(struct options, query.frames);
		options->unit_chosen |= entry->field == offsetof(struct options, unit);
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
	for (size_t i = 0; i < option_count; i++)
		if (option_table[i].kind == TEXTS || option_table[i].kind == DIRECTORIES ||
		    option_table[i].kind == LABELS)
			array_deinit((text_list *)((char *)options + option_table[i].field));
}
