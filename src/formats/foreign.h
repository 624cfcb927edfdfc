/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Kinds of file that people try to open, and that wprof does not read. */
#pragma once

#include <stddef.h>

struct foreign_kind {
	const char *name;   /* "a core file" */
	const char *advice; /* how to convert it, or what to do instead */
};

/* By the first few thousand bytes of a file that could not be read.  NULL if it is none of them. */
const struct foreign_kind *foreign_recognise(const char *bytes, size_t count);
