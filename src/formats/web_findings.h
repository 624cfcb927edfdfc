/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The findings and the stalls in the HTML page. */
#pragma once

#include "analysis/findings.h"
#include "formats/flat_tree.h"

/*
 * Writes the findings' card, and a script element with the findings and stalls that web/data.js describes.
 * The findings must be those of the tree's query.
 */
void web_findings_write(FILE *out, const struct flat_tree *tree, const struct findings *findings);
