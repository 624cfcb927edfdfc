/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/quote.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* XML has no way to write these two. */
static bool is_noncharacter(uint32_t character)
{
	return character == 0xfffe || character == 0xffff;
}

static void quote(FILE *out, const char *text, const char *special, void (*escape)(FILE *, uint32_t))
{
	while (*text) {
		uint32_t character;
		size_t length = text_decode(text, &character);

		if (character == '?' || is_noncharacter(character))
			fputc('?', out);
		else if (strchr(special, *text))
			escape(out, character);
		else
			fwrite(text, 1, length, out);
		text += length;
	}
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
