/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Any symbol gives a name of bounded length. */
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"
#include "symbols/demangle.h"
#include "symbols/mangling.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *symbol = xasprintf("%.*s", (int)size, (const char *)data);
	AUTO_FREE char *name = demangle(symbol);

	free(mangling_simplify(symbol));
	if (strlen(name) > DEMANGLE_MAX_LENGTH)
		abort();
	return 0;
}
