/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/glob.h"

#include <string.h>

#include "base/text.h"

bool glob_any(const char *const *globs, const char *text)
{
	for (; *globs; globs++)
		if (text_glob(*globs, text))
			return true;
	return false;
}

bool glob_list_matches(const glob_list *globs, const char *text)
{
	for (size_t i = 0; i < globs->count; i++)
		if (text_glob(globs->items[i], text))
			return true;
	return false;
}

bool glob_list_matches_path(const glob_list *globs, const char *path)
{
	while (*path) {
		if (glob_list_matches(globs, path))
			return true;
		path = strchrnul(path, '/');
		path += *path == '/';
	}
	return false;
}
