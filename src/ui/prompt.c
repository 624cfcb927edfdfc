/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/prompt.h"

#include <string.h>

#include "ui/input.h"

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

void prompt_draw(const struct prompt *prompt, struct pen pen, const char *question, const char *advice)
{
	int advice_width = (int)text_width(advice);

	pen_printf(&pen, STYLE_ACCENT | STYLE_BOLD, "%s: ", question);
	pen.end--;
	if (pen_room(&pen) > 0)
		pen_fit(&pen, STYLE_PLAIN, prompt->text, TEXT_CUT_START);
	pen.end++;
	pen_put(&pen, STYLE_REVERSE, " ");
	if (advice_width < pen_room(&pen)) {
		pen = pen_take_right(&pen, advice_width);
		pen_put(&pen, STYLE_FAINT, advice);
	}
}
