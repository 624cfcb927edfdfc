/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A key press or a mouse event, independent of curses. */
#pragma once

#define INPUT_CONTROL(letter) ((letter)&0x1f)

/* A key is a byte that was typed, or one of these. */
enum {
	INPUT_TAB = '\t',
	INPUT_ENTER = '\r',
	INPUT_ESCAPE = 0x1b,
	INPUT_BACKSPACE = 0x7f,

	INPUT_UP = 0x100,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACK_TAB,
	INPUT_F1,
	INPUT_CLICK,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
};

struct input {
	int key;
	int x, y; /* of a click */
};
