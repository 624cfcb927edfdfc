/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Matching a text against several globs, each as text_glob reads it. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

typedef ARRAY(const char *) glob_list;

/* Whether any glob matches.  `globs` ends with NULL. */
bool glob_any(const char *const *globs, const char *text);

bool glob_list_matches(const glob_list *globs, const char *text);

/* Matches a path or what follows any slash in it: "app.c" and "src/a*" match "/home/ann/src/app.c". */
bool glob_list_matches_path(const glob_list *globs, const char *path);
