/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The latest lines that a command wrote to its terminal, as plain text.  Carriage
 * returns, backspaces, tabs and erasing within a line take effect, so that progress
 * lines and prompts read correctly; other escape sequences are dropped.
 */
#pragma once

#include <stddef.h>

enum { TRANSCRIPT_LINES = 2000, TRANSCRIPT_LINE_BYTES = 2000 };

struct transcript *transcript_create(void);
void transcript_destroy(struct transcript *transcript);

/* Accepts any bytes.  A character or an escape sequence may be split between calls. */
void transcript_add(struct transcript *transcript, const char *bytes, size_t size);

/* The number of lines so far, including the unfinished last one. */
size_t transcript_count(const struct transcript *transcript);

/* NULL if the line is too old or does not exist yet.  The text lasts until the next transcript_add. */
const char *transcript_line(const struct transcript *transcript, size_t number);
