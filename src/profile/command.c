/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/command.h"

#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "profile/glob.h"

enum { COMMAND_WIDTH = 80 };

typedef ARRAY(const char *) word_list;

static const char *const shells[] = { "sh", "ash", "bash", "dash", "ksh", "mksh", "zsh", "fish", NULL };
static const char *const interpreters[] = { "python*", "perl*", "ruby*", "node*", "php*", "lua*", NULL };
static const char *const compilers[] = {
	"cc", "c++",  "cc1*", "f951",	  "*gcc*", "*g++*",   "clang*", "gfortran*", "as",     "*-as",
	"ld", "ld.*", "*-ld", "collect2", "lto1",  "compile", "link",	"javac",     "ccache", NULL,
};
static const char *const sources[] = {
	"*.c", "*.cc", "*.cpp", "*.cxx", "*.C",	 "*.m",	   "*.mm",
	"*.S", "*.s",  "*.f",	"*.f90", "*.go", "*.java", NULL,
};

/* What follows one of these names the job. */
static const char *const naming_options[] = { "--crate-name", "-jar", NULL };

static bool is_option(const char *word)
{
	return word[0] == '-';
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static const char *value_of(const word_list *words, const char *option)
{
	for (size_t i = 1; i + 1 < words->count; i++)
		if (strcmp(words->items[i], option) == 0)
			return words->items[i + 1];
	return NULL;
}

/* The first word that is not an option, an option's number or a setting. */
static const char *first_operand(const word_list *words)
{
	for (size_t i = 1; i < words->count; i++) {
		const char *word = words->items[i];
		bool number = !word[strspn(word, "0123456789")];

		if (!is_option(word) && !strchr(word, '=') && !(number && is_option(words->items[i - 1])))
			return word;
	}
	return NULL;
}

/* The source file, or else the output.  A driver's temporary files would tell no one anything. */
static const char *compiled_file(const word_list *words)
{
	for (size_t i = 1; i < words->count; i++) {
		const char *word = words->items[i];

		if (!is_option(word) && glob_any(sources, word) && !text_glob("*/cc??????.s", word) &&
		    strcmp(words->items[i - 1], "-o") != 0)
			return word;
	}
	return value_of(words, "-o");
}

static const char *subject_of(const char *program, const word_list *words)
{
	for (const char *const *option = naming_options; *option; option++)
		if (value_of(words, *option))
			return value_of(words, *option);
	return glob_any(compilers, program) ? compiled_file(words) : first_operand(words);
}

/* Whether the subject is a program's text, as in `sh -ec TEXT`. */
static bool runs_text(const char *program, const word_list *words)
{
	const char *option = words->count > 1 ? words->items[1] : "";

	if (glob_any(shells, program))
		return option[0] == '-' && option[1] != '-' && strchr(option, 'c');
	return glob_any(interpreters, program) && (strcmp(option, "-c") == 0 || strcmp(option, "-e") == 0);
}

static char *describe(const word_list *words)
{
	const char *program = base_name(words->items[0]);
	const char *subject = subject_of(program, words);

	if (!subject)
		return xstrdup(program);
	if (runs_text(program, words))
		return xasprintf("%s %s %s", program, words->items[1], base_name(subject));
	return xasprintf("%s %s", program, base_name(subject));
}

char *command_shorten(const char *cmdline)
{
	AUTO_FREE char *copy = xstrdup(cmdline);
	word_list words = { 0 };
	char *rest;

	for (char *word = strtok_r(copy, " \t\n", &rest); word; word = strtok_r(NULL, " \t\n", &rest))
		array_push(&words, word);

	/* "postgres: checkpointer" is a title that the process wrote for people. */
	bool title = !words.count || text_glob("*:", words.items[0]);
	AUTO_FREE char *text = title ? xstrdup(cmdline) : describe(&words);

	array_deinit(&words);
	return text_shorten(text, COMMAND_WIDTH, TEXT_CUT_END);
}
