/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What analysis/findings.h says about the period shown, copied so that it can be drawn while the profile
 * grows: the findings, the stalls, and which threads are idle.  Zeroed, it is empty.
 */
#pragma once

#include "analysis/findings.h"
#include "ui/history.h"

struct conclusion {
	char *text;
	enum conclusion_kind { CONCLUSION_REMARK, CONCLUSION_FINDING, CONCLUSION_DEADLOCK } kind;
	thread_id thread; /* of a finding: its typical thread and activity */
	activity_id activity;
};

struct conclusions {
	ARRAY(struct conclusion) list; /* the findings, best first, or else the verdict; then any advice */
	stall_list stalls;
	ARRAY(bool) idle; /* indexed like history_data.threads, which may have grown since */
	bool recent;	  /* they are about the last few seconds */
	int64_t end_us;	  /* the history's, when they were drawn */
};

/* Analyses the history's last seconds if `recent`, or else all of it. */
void conclusions_update(struct conclusions *conclusions, struct query *query, const struct history_data *data,
			bool recent);

void conclusions_deinit(struct conclusions *conclusions);
