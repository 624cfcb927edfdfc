/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text as a tracepoint's `format` file. */
#include "wakers/tracefs.h"
#include "base/alloc.h"

enum { LIMIT = 48 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xasprintf("%.*s", (int)size, (const char *)data);
	size_t offset;
	uint16_t id;

	tracefs_parse_id(text, &id);
	if (tracefs_parse_offset(text, "pid", sizeof(int), LIMIT, &offset) && offset > LIMIT - sizeof(int))
		abort();
	return 0;
}
