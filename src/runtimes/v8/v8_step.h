/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Steps over V8's frames, which all have frame pointers, and lists them for v8_names.h. */
#pragma once

#include "runtimes/v8/v8_amd64.h"
#include "runtimes/v8/v8_process.h"

enum step v8_step(struct walk *walk);

/* Reads code from its image if it has one, and else from the process. */
struct v8_amd64_reader v8_step_reader(struct walk *walk);

bool v8_step_has_type(const struct walk *walk, const struct v8_frame *frame, int type);
