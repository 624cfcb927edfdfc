/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A flat tree as JSON for the scripts in formats/web/, where data.js describes it. */
#pragma once

#include "formats/flat_tree.h"

/* Writes a script element that holds the data, for HTML or XML.  `timeline` may be NULL. */
void web_data_write(FILE *out, const struct flat_tree *tree, const struct timeline *timeline);
