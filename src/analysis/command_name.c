/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/command_name.h"

#include <string.h>

#include "base/array.h"
#include "base/glob.h"
#include "base/text.h"

enum { COMMAND_WIDTH = 80 };

typedef ARRAY(const char *) word_list;

static const char *const shells[] = { "sh", "ash", "bash", "dash", "ksh", "mksh", "zsh", "fish", NULL };
static const char *const compilers[] = {
	"cc", "c++",  "cc1*", "f951",	  "*gcc*", "*g++*",   "clang*", "gfortran*", "as",     "*-as",
	"ld", "ld.*", "*-ld", "collect2", "lto1",  "compile", "link",	"javac",     "ccache", NULL,
};
static const char *const sources[] = {
	"*.c", "*.cc", "*.cpp", "*.cxx", "*.C",	 "*.m",	   "*.mm",
	"*.S", "*.s",  "*.f",	"*.f90", "*.go", "*.java", NULL,
};

/* In a shell script: words that come before a command, and commands that only prepare for the work. */
static const char *const command_prefixes[] = { "*=*",	 "if",	  "then", "else", "elif", "do",
						"while", "until", "!",	  "exec", NULL };
static const char *const setup_commands[] = {
	"echo",	 "printf", "cd",  "set",  "export", "test", "[",    ":",  "true", "false", "exit",
	"mkdir", "rm",	   "for", "case", "fi",	    "done", "esac", "$*", "-*",	  NULL,
};

/* Options whose value names the job. */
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

/* The source file, or else the output.  A compiler driver's temporary files are skipped. */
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

static char *describe_program(const word_list *words)
{
	const char *program = base_name(words->items[0]);
	const char *subject = subject_of(program, words);

	/* An operand with shell punctuation is a pattern or a script, and not a name. */
	if (!subject || strpbrk(subject, "|&;$<>()[]{}*^\\'\"`"))
		return xstrdup(program);
	return xasprintf("%s %s", program, base_name(subject));
}

static void split(char *text, const char *separators, word_list *words)
{
	char *rest;

	words->count = 0;
	for (char *word = strtok_r(text, separators, &rest); word; word = strtok_r(NULL, separators, &rest))
		if (words->count || !glob_any(command_prefixes, word))
			array_push(words, word);
}

/* Describes a script's first compiler, or else its first command that does any work.  May be NULL. */
static char *describe_script(char *text)
{
	word_list words = { 0 };
	char *best = NULL;
	bool compiles = false;

	for (char *command; !compiles && (command = strsep(&text, ";&|\n`(){}"));) {
		split(command, " \t\\'\"", &words);
		if (!words.count || glob_any(setup_commands, words.items[0]))
			continue;
		compiles = glob_any(compilers, base_name(words.items[0]));
		if (compiles || !best) {
			free(best);
			best = describe_program(&words);
		}
	}
	array_deinit(&words);
	return best;
}

/* Whether this is a shell that is given its script as an argument, as in `sh -ec TEXT`. */
static bool runs_text(const word_list *words)
{
	const char *option = words->count > 2 ? words->items[1] : "";

	return glob_any(shells, base_name(words->items[0])) && option[0] == '-' && option[1] != '-' &&
	       strchr(option, 'c');
}

/* `text` is where the third word starts in the whole command line. */
static char *describe_shell(const word_list *words, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	AUTO_FREE char *command = describe_script(copy);

	return xasprintf("%s %s%s%s", base_name(words->items[0]), words->items[1], command ? " " : "",
			 command ? command : "");
}

char *command_name_shorten(const char *cmdline)
{
	AUTO_FREE char *copy = xstrdup(cmdline);
	AUTO_FREE char *text = NULL;
	word_list words = { 0 };

	split(copy, " \t\n", &words);
	/* "postgres: checkpointer" is a title that the process wrote for people. */
	if (!words.count || text_glob("*:", words.items[0]))
		text = xstrdup(cmdline);
	else if (runs_text(&words))
		text = describe_shell(&words, cmdline + (words.items[2] - copy));
	else
		text = describe_program(&words);
	array_deinit(&words);
	return text_shorten(text, COMMAND_WIDTH, TEXT_CUT_END);
}
