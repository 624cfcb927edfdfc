/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whatever a command writes, its transcript holds bounded lines without control characters. */
#include "ui/transcript.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct transcript *transcript = transcript_create();
	const char *line;

	transcript_add(transcript, (const char *)data, size);
	for (size_t number = transcript_count(transcript) - 1; (line = transcript_line(transcript, number));
	     number--)
		if (strlen(line) > TRANSCRIPT_LINE_BYTES || strpbrk(line, "\033\a\b\t\n\r\177"))
			abort();
	transcript_destroy(transcript);
	return 0;
}
