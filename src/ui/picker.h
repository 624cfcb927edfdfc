/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The list from which the user picks a process. */
#pragma once

#include <sys/types.h>

#include "ui/keys.h"

struct picker_process {
	pid_t pid;
	unsigned threads;
	int cpu_percent;
	uint64_t start; /* in any unit: of two equally busy processes, the younger comes first */
	char user[32], name[16], command[256];
};

struct picker *picker_create(void);
void picker_destroy(struct picker *picker);

/* Replaces the list with a copy of `processes`. */
void picker_fill(struct picker *picker, const struct picker_process *processes, size_t count);

/* Handles a key.  Returns false once the user has finished: `*pid` is then the chosen process, or 0. */
bool picker_press(struct picker *picker, struct input input, pid_t *pid);

void picker_draw(struct picker *picker, struct canvas *canvas);
