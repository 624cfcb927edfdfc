/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Any bytes become safe text that fits, and match themselves as a glob. */
#include <string.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *raw = xasprintf("%.*s", (int)size, (const char *)data);
	AUTO_FREE char *safe = text_shorten(raw, size / 2, (enum text_cut)(size % 3));
	AUTO_FREE char *again = xstrdup(safe);

	text_make_safe(again);
	if (strcmp(safe, again) != 0 || text_width(safe) > size / 2 || !text_glob(raw, raw))
		abort();
	return 0;
}
