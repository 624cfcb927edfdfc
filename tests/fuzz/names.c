/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is read out of a target's names: of a command, a function, a resource, and a string in UTF-16. */
#include <assert.h>

#include "analysis/command_name.h"
#include "analysis/cue.h"
#include "analysis/script_name.h"
#include "base/text.h"
#include "profile/resource.h"
#include "ui/describe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_command(const char *text)
{
	AUTO_FREE char *command = command_name_shorten(text);
	AUTO_FREE char *safe = xstrdup(command);

	text_make_safe(safe);
	assert(strcmp(command, safe) == 0);
}

static void try_function(const char *text, int width)
{
	struct script_name name = script_name_parse(text);
	struct canvas canvas = { .unicode = true };
	struct line line = { &canvas, .end = width };

	assert(memchr(name.function, '\0', sizeof(name.function)) && strstr(text, name.file));
	assert(cue_of(text) < CUE_COUNT);
	canvas_reset(&canvas, width, 1);
	describe_name(&line, STYLE_PLAIN, text);
	canvas_deinit(&canvas);
}

static void try_utf16(const uint8_t *data, size_t size)
{
	AUTO_FREE uint16_t *units = xmemdup(data, size);
	AUTO_FREE char *text = xmalloc(size);

	text_from_utf16(units, size / sizeof(*units), text, size);
	assert(strlen(text) < size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;

	AUTO_FREE char *text = xasprintf("%.*s", (int)size, (const char *)data);

	try_command(text);
	try_function(text, 1 + (int)(size % 40));
	try_utf16(data, size);
	assert(resource_kind_from_label(text) < RESOURCE_KINDS);
	return 0;
}
