/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What is wrong with the targets, as a few ranked sentences.  The report, the dump, JSON, the page, the live
 * view and --fail-on all take their conclusions from here.
 */
#pragma once

#include "analysis/finding.h"
#include "analysis/wording.h"

enum { FINDINGS_MOST = 5 };

struct findings {
	ARRAY(struct finding) list; /* best first, and only the few that are worth reading */
	stall_list stalls;	    /* those that held up work, longest first */

	/* These sentences are NULL where they do not apply: */
	const char *verdict; /* for an empty list: that the targets are idle, or why that is not sure */
	const char *advice;  /* how to see what this profile cannot show, as for a Go program */

	/* Whether or not the list had room for the finding.  A deadlock that has lasted is hung too. */
	bool deadlocked, hung;

	struct wording wording; /* holds the sentences; the caller may use it for its own texts too */
};

/* The findings point into the breakdown, which must outlive them.  It is not changed. */
void findings_init(struct findings *findings, const struct breakdown *breakdown);
void findings_deinit(struct findings *findings);
