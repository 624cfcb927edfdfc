/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/quote.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static void quote(FILE *out, const char *text, const char *special, void (*escape)(FILE *, uint32_t))
{
	const char *unwritten = text;

	for (size_t length; *text; text += length) {
		uint32_t character;

		length = text_decode(text, &character);

		bool unfit = character == '?';

		if (!unfit && !strchr(special, *text))
			continue;
		fwrite(unwritten, 1, (size_t)(text - unwritten), out);
		unwritten = text + length;
		if (unfit)
			fputc('?', out);
		else
			escape(out, character);
	}
	fputs(unwritten, out);
}

static void escape_json(FILE *out, uint32_t character)
{
	fprintf(out, "\\u%04" PRIx32, character);
}

static void escape_markup(FILE *out, uint32_t character)
{
	fprintf(out, "&#%" PRIu32 ";", character);
}

void quote_json(FILE *out, const char *text)
{
	fputc('"', out);
	quote(out, text, "\"\\<>&", escape_json);
	fputc('"', out);
}

void quote_markup(FILE *out, const char *text)
{
	quote(out, text, "\"'<>&", escape_markup);
}
