/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The list of language runtimes.  unwind/runtime.h says what one is. */
#pragma once

#include "unwind/runtime.h"

/* For unwinder_create.  It ends with NULL. */
extern const struct runtime_ops *const runtimes_all[];

/* For symbols_options: asks each runtime in turn. */
struct name_table *runtimes_open_name_table(const struct image *image);
