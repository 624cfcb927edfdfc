/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Fits a function's name into a narrow column. */
#pragma once

#include "ui/canvas.h"

/*
 * A name that is too long loses its template arguments, then its outer qualifiers, and then characters.  A
 * name like "[libfoo.so+0x1234]" is cut at its start, to keep the offset.
 */
void short_name_draw(struct line *line, uint32_t style, const char *name);
