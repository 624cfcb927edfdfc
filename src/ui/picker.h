/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The list from which the user picks a process. */
#pragma once

#include <sys/types.h>

#include "ui/canvas.h"
#include "ui/input.h"

struct picker;

struct picker_process {
	pid_t pid;
	unsigned threads;
	int cpu_percent;
	uint64_t start; /* in any unit: among equals the youngest comes first */
	char user[32], name[16], command[256];
};

struct picker *picker_create(void);
void picker_destroy(struct picker *picker);

/* Replaces the list with a copy of these. */
void picker_fill(struct picker *picker, const struct picker_process *processes, size_t count);

/* False once the user is done.  `*pid` is then their choice, or 0. */
bool picker_press(struct picker *picker, struct input input, pid_t *pid);

void picker_draw(struct picker *picker, struct canvas *canvas);
