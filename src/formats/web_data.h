/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the HTML and SVG formats embed: the files of formats/web/, and a flat tree as JSON for them. */
#pragma once

#include "formats/flat_tree.h"

/* The build joins the files into these strings: see web/embed.sh. */
extern const char web_page_markup[], web_page_style[], web_page_script[];
extern const char web_picture_style[], web_picture_script[];

/* Writes a script element with the data that web/data.js describes.  `timeline` may be NULL. */
void web_data_write(FILE *out, const struct flat_tree *tree, const struct timeline *timeline);
