/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/demangle.h"

#include <stddef.h>

/* Keeps out the rest of libiberty, which has an xmemdup and a basename of its own. */
#define LIBIBERTY_H
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "base/text.h"
#include "symbols/mangling.h"

/* Bounds the demangler's use of the stack, which is about 100 bytes for each byte of a name. */
enum { MAX_MANGLED_LENGTH = 4096 };

typedef int demangler(const char *mangled, int options, demangle_callbackref emit, void *context);

struct output {
	char text[DEMANGLE_MAX_LENGTH + 1];
	size_t length;
	jmp_buf full;
};

bool demangle_is_mangled(const char *symbol)
{
	return text_starts_with(symbol, "_Z") || text_starts_with(symbol, "_R");
}

/* False once the output is full. */
static bool append(struct output *output, const char *text, size_t length)
{
	size_t taken = MIN(length, DEMANGLE_MAX_LENGTH - output->length);

	memcpy(output->text + output->length, text, taken);
	output->length += taken;
	output->text[output->length] = '\0';
	if (taken < length)
		memset(output->text + DEMANGLE_MAX_LENGTH - 3, '.', 3);
	return taken == length;
}

/* Back references let a short name expand exponentially.  Only longjmp can stop the demangler early. */
static void emit(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (!append(output, text, length))
		longjmp(output->full, 1);
}

static bool run(demangler *function, const char *mangled, int options, struct output *output)
{
	output->length = 0;
	if (setjmp(output->full))
		return true;
	return function(mangled, options, emit, output) && output->length;
}

/* For a C++ name that is too new for libiberty, or too long. */
static bool run_simplified(const char *symbol, struct output *output)
{
	AUTO_FREE char *simpler = mangling_simplify(symbol);

	return simpler && strlen(simpler) <= MAX_MANGLED_LENGTH &&
	       run(cplus_demangle_v3_callback, simpler, DMGL_NO_RECURSE_LIMIT, output);
}

static bool is_clone_suffix(const char *dot)
{
	static const char *const kinds[] = { "cold",	   "part", "isra",   "constprop",   "lto_priv",
					     "localalias", "llvm", "__uniq", "specialized", "clone",
					     "__part",	   "eh",   "warm",   "argprom",	    "argelim" };
	size_t length = strcspn(dot + 1, ".");

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		if (length == strlen(kinds[i]) && text_starts_with(dot + 1, kinds[i]))
			return true;
	}
	return length && strspn(dot + 1, "0123456789") == length;
}

static void cut_suffixes(char *name)
{
	*strchrnul(name, '@') = '\0';
	for (char *dot = name; *dot && (dot = strchr(dot + 1, '.'));) {
		/* Rust's older names spell "::" as "..", as in core..clone..Clone. */
		if (dot[-1] != '.' && is_clone_suffix(dot))
			*dot = '\0';
	}
}

char *demangle(const char *symbol)
{
	/* glibc's alias for calls from within itself. */
	static const char internal[] = "__GI_";
	char name[MAX_MANGLED_LENGTH + 1] = "";
	struct output output;

	strncat(name, symbol + (text_starts_with(symbol, internal) ? strlen(internal) : 0),
		MAX_MANGLED_LENGTH);
	cut_suffixes(name);

	/* Rust goes first, since its older names are also valid C++. */
	if (!demangle_is_mangled(name) ||
	    !(run(rust_demangle_callback, name, 0, &output) ||
	      run(cplus_demangle_v3_callback, name, DMGL_NO_RECURSE_LIMIT, &output) ||
	      run_simplified(symbol, &output))) {
		output.length = 0;
		append(&output, name, strlen(name));
	}
	return xstrdup(output.text);
}
