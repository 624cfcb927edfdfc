/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Functions' names in little room. */
#pragma once

#include "ui/canvas.h"

/*
 * A name that is too long loses its template arguments, then its outer qualifiers, and then some
 * letters.  An address keeps its offset.
 */
void name_draw(struct pen *pen, uint32_t style, const char *name);
