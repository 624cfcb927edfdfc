/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The output formats.  One table drives --format, the choice by file name, and the help for both.
 *
 * To add a format:
 *  1. write a file here that defines its `struct format` (speedscope.c is a short model);
 *  2. declare that struct at the end of this header, and list it in `formats` in format.c;
 *  3. list the file in formats/local.mk;
 *  4. describe the format in wprof(1), and name it in scripts/completion/ and tests/golden/cases.
 *
 * `write` runs on an output's own thread, and reads the profile through the query, so as to obey the filters.
 * flat_tree.h gives it numbered stacks, tracks.h each thread's time in order, and quote.h safe text.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "analysis/query.h"
#include "base/error.h"

struct timeline;

/* What a format is asked to write. */
struct format_input {
	struct query *query;
	const struct timeline *timeline; /* NULL if the profile has no times, as one from a folded file */
	int64_t us_per_unit;		 /* what a folded value counts */

	struct query *base; /* --diff: the earlier profile, or NULL */
	double base_scale;  /* what its times are multiplied by */
};

struct format {
	const char *name;
	const char *endings[2]; /* the second may be NULL */
	bool binary;
	bool wants_timeline;
	bool shows_waits; /* it needs resources and blockers to be collected even without --waits */
	bool shows_labels;
	bool shows_gains; /* or keeps what --gain needs */
	bool for_people;  /* see struct query_options */
	bool compares;	  /* it can show a --diff */

	/* False if the format cannot show this input.  The caller checks `out` for errors. */
	bool (*write)(FILE *out, const struct format_input *input, struct error *error);
};

/* Ends with NULL. */
extern const struct format *const formats[];

/* Both return NULL if there is none. */
const struct format *format_by_name(const char *name);
const struct format *format_by_ending(const char *path);

/* The length of the format's ending on this path; 0 if it has none. */
size_t format_ending_length(const struct format *format, const char *path);

extern const struct format format_text, format_folded, format_svg, format_html, format_pprof,
	format_speedscope, format_trace, format_json, format_recording;

/* --dump, for a profile with one span for each thread.  It is not in the table, and always shows lines. */
extern const struct format format_dump;

/* --stats, which is not in the table either. */
extern const struct format format_stats;
