/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The one table of options, which drives both their parsing and the help. */
#pragma once

#include "cli/options.h"

enum { OPTION_LIST_SIZE = 256 };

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

/* In the order of the help. */
extern const struct option_spec option_table[];
extern const size_t option_count;

/* Writes "a, b or c", with a `prefix` before each name and a `remark` after the first.  Frees the names. */
const char *option_table_join(text_list *names, const char *prefix, const char *remark,
			      char list[OPTION_LIST_SIZE]);

/* The names that an option's value may have.  Empty if it is not a name. */
const char *option_table_values(const struct option_spec *entry, char list[OPTION_LIST_SIZE]);
