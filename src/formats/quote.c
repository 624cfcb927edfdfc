/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/quote.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static void quote(FILE *out, const char *text, bool json)
{
	const char *unwritten = text, *special = json ? "\"\\<>&" : "\"'<>&";

	for (size_t length; *text; text += length) {
		uint32_t character;

		length = text_decode(text, &character);
		if (character != '?' && !strchr(special, *text))
			continue;
		fwrite(unwritten, 1, (size_t)(text - unwritten), out);
		unwritten = text + length;
		if (character == '?')
			fputc('?', out);
		else
			fprintf(out, json ? "\\u%04" PRIx32 : "&#%" PRIu32 ";", character);
	}
	fputs(unwritten, out);
}

void quote_json(FILE *out, const char *text)
{
	fputc('"', out);
	quote(out, text, true);
	fputc('"', out);
}

void quote_markup(FILE *out, const char *text)
{
	quote(out, text, false);
}
