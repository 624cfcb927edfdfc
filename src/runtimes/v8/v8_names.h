/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Puts the frames of JavaScript functions in a walk's list. */
#pragma once

#include "unwind/runtime.h"

/* An operation of unwind/runtime.h. */
void v8_names_add(const struct runtime *runtime, struct walk *walk);
