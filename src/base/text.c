/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/text.h"

#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

#include "base/clock.h"

#define ELLIPSIS "..."

static bool is_harmful(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) || character == 0x61c ||
	       character == 0x200e || character == 0x200f || (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069) || character == 0xfffe ||
	       character == 0xffff; /* U+FFFE and U+FFFF make an XML document invalid */
}

/* The length of the well-formed sequence at `bytes`, or 0. */
static size_t decode_sequence(const unsigned char *bytes, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7fU >> length);

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*character = value;
	return length;
}

size_t text_decode(const char *text, uint32_t *character)
{
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = 1;

	*character = bytes[0];
	if (bytes[0] >= 0x80)
		length = decode_sequence(bytes, character);
	if (!length || is_harmful(*character))
		*character = '?';
	return MAX(length, 1);
}

void text_make_safe(char *text)
{
	char *out = text;

	while (*text) {
		uint32_t character;
		size_t length = text_decode(text, &character);

		if (character < 0x80)
			*out++ = (char)character;
		else
			out = (char *)memmove(out, text, length) + length;
		text += length;
	}
	*out = '\0';
}

char *text_encode(char *out, uint32_t character)
{
	static const unsigned char first_marks[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*out++ = (char)(first_marks[more] | character >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return out;
}

void text_from_utf16(const uint16_t *units, size_t count, char *text, size_t size)
{
	char *out = text;

	for (size_t i = 0; i < count && out + 4 < text + size; i++) {
		uint32_t character = units[i];

		if (character >> 10 == 0xd800 >> 10 && i + 1 < count && units[i + 1] >> 10 == 0xdc00 >> 10)
			character = 0x10000 + ((character & 0x3ff) << 10 | (units[++i] & 0x3ff));
		out = text_encode(out, character ?: '?');
	}
	*out = '\0';
}

static locale_t utf8_locale;

static void find_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!utf8_locale)
		utf8_locale = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", NULL);
}

/* Uses wcwidth, as curses does, so that the two agree. */
size_t text_character_width(uint32_t character)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (character < 0x80)
		return 1;
	pthread_once(&once, find_utf8_locale);

	locale_t own = uselocale(utf8_locale);
	int width = wcwidth((wchar_t)character);

	uselocale(own);
	return width < 0 ? 1 : (size_t)width;
}

/* Steps over one character, and returns its width. */
static size_t advance(const char **text)
{
	uint32_t character;

	*text += text_decode(*text, &character);
	return text_character_width(character);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += advance(&text);
	return width;
}

size_t text_fit(const char *text, size_t width)
{
	const char *end = text;

	for (const char *next = text; *next; end = next) {
		size_t columns = advance(&next);

		if (columns > width)
			break;
		width -= columns;
	}
	return (size_t)(end - text);
}

/* The longest end of the text that fits in `width` columns. */
static const char *fit_tail(const char *text, size_t width)
{
	for (size_t left = text_width(text); left > width;)
		left -= advance(&text);
	return text;
}

static char *cut_to_width(const char *text, size_t width, enum text_cut cut)
{
	if (!text[text_fit(text, width)])
		return xstrdup(text);
	if (width <= strlen(ELLIPSIS))
		return xasprintf("%.*s", (int)text_fit(text, width), text);

	size_t room = width - strlen(ELLIPSIS);
	size_t tail = cut == TEXT_CUT_START ? room : cut == TEXT_CUT_MIDDLE ? room / 2 : 0;

	return xasprintf("%.*s" ELLIPSIS "%s", (int)text_fit(text, room - tail), text,
			 tail ? fit_tail(text, tail) : "");
}

char *text_shorten(const char *text, size_t width, enum text_cut cut)
{
	char *copy = cut_to_width(text, width, cut);

	text_make_safe(copy);
	return copy;
}

#define FIGURE(...) \
	({ \
		struct text_figure figure_; \
		snprintf(figure_.text, sizeof(figure_.text), __VA_ARGS__); \
		figure_; \
	})

static struct text_figure three_digits(const char *sign, double value, const char *unit)
{
	return FIGURE("%s%.*f %s", sign, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, unit);
}

struct text_figure text_duration(int64_t us)
{
	const char *sign = us < 0 ? "-" : "";
	uint64_t size_us = us < 0 ? -(uint64_t)us : (uint64_t)us;
	uint64_t seconds = (size_us + US_PER_S / 2) / US_PER_S;
	uint64_t minutes = (seconds + 30) / 60, hours = (minutes + 30) / 60;

	if (!us)
		return FIGURE("0");
	if (size_us < US_PER_MS)
		return FIGURE("%" PRId64 " us", us);
	if (size_us < US_PER_S - US_PER_MS / 2)
		return three_digits(sign, (double)size_us / US_PER_MS, "ms");
	if (seconds < 100)
		return three_digits(sign, (double)size_us / US_PER_S, "s");
	if (minutes < 60)
		return FIGURE("%s%" PRIu64 "m %02" PRIu64 "s", sign, seconds / 60, seconds % 60);
	if (hours < 100)
		return FIGURE("%s%" PRIu64 "h %02" PRIu64 "m", sign, minutes / 60, minutes % 60);
	return FIGURE("%s%" PRIu64 "d %02" PRIu64 "h", sign, hours / 24, hours % 24);
}

struct text_figure text_count(int64_t count)
{
	struct text_figure plain = FIGURE("%" PRId64, count), grouped = { 0 };
	size_t length = strlen(plain.text), out = 0;

	for (size_t i = 0; i < length; i++) {
		if (i && plain.text[i - 1] != '-' && (length - i) % 3 == 0)
			grouped.text[out++] = ',';
		grouped.text[out++] = plain.text[i];
	}
	return grouped;
}

struct text_figure text_counted(int64_t count, const char *noun)
{
	const char *ending = count != 1 && text_glob("*s", noun) ? "es" : text_plural(count);

	return FIGURE("%.26s %.16s%s", text_count(count).text, noun, ending);
}

struct text_figure text_percent(int64_t part, int64_t whole)
{
	if (part <= 0 || whole <= 0)
		return FIGURE("0%%");
	if (part == whole)
		return FIGURE("100%%");

	double percent = 100 * (double)part / (double)whole;

	if (percent < 0.05)
		return FIGURE("<0.1%%");
	return part < whole ? FIGURE("%.1f%%", MIN(percent, 99.9)) : FIGURE("%.0f%%", percent);
}

/* A mismatch backtracks only to the last star, which can absorb whatever an earlier star could. */
bool text_glob(const char *glob, const char *text)
{
	const char *after_star = NULL, *retry = NULL;
	uint32_t character;

	while (*text) {
		if (*glob == '*') {
			after_star = ++glob;
			retry = text;
		} else if (*glob == '?') {
			glob++;
			text += text_decode(text, &character);
		} else if (*glob == *text) {
			glob++;
			text++;
		} else if (after_star) {
			glob = after_star;
			text = retry += text_decode(retry, &character);
		} else {
			return false;
		}
	}
	return !glob[strspn(glob, "*")];
}
