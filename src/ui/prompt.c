/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/prompt.h"

#include <string.h>

#include "ui/keys.h"

static size_t without_last_character(const char *text, size_t length)
{
	while (length > 0 && (text[--length] & 0xc0) == 0x80)
		;
	return length;
}

static size_t without_last_word(const char *text, size_t length)
{
	length = without_last_character(text, length);
	while (length > 0 && !strchr(" ./", text[length - 1]))
		length--;
	return length;
}

enum prompt_result prompt_press(struct prompt *prompt, int key)
{
	size_t length = strlen(prompt->text);

	switch (key) {
	case INPUT_ENTER:
		return PROMPT_ACCEPTED;
	case INPUT_ESCAPE:
	case INPUT_CONTROL('C'):
		prompt->text[0] = '\0';
		return PROMPT_CANCELLED;
	case INPUT_BACKSPACE:
		length = without_last_character(prompt->text, length);
		break;
	case INPUT_CONTROL('W'):
		length = without_last_word(prompt->text, length);
		break;
	case INPUT_CONTROL('U'):
		length = 0;
		break;
	default:
		if (key < ' ' || key >= INPUT_UP)
			return PROMPT_IGNORED;
		if (length + 1 < sizeof(prompt->text))
			prompt->text[length++] = (char)key;
	}
	prompt->text[length] = '\0';
	return PROMPT_EDITED;
}

void prompt_draw(const struct prompt *prompt, struct line line, const char *question, const char *advice)
{
	line_printf(&line, STYLE_EMPHASIS, "%s: ", question);
	line.end--;
	if (line_room(&line) > 0)
		line_fit(&line, STYLE_PLAIN, prompt->text, TEXT_CUT_START);
	line.end++;
	line_put(&line, STYLE_REVERSE, " ");
	if ((int)text_width(advice) < line_room(&line))
		line_put_right(&line, STYLE_FAINT, advice, 0);
}
