/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The latest lines that a command wrote to its terminal, as plain text.  Carriage
 * returns, backspaces, tabs and erasing within a line take effect, so that progress
 * lines and prompts read rightly; other escape sequences are dropped.
 */
#pragma once

#include <stddef.h>

enum { TRANSCRIPT_LINES = 2000, TRANSCRIPT_LINE_BYTES = 2000 };

struct transcript;

struct transcript *transcript_create(void);
void transcript_destroy(struct transcript *transcript);

/* Any bytes, cut anywhere. */
void transcript_add(struct transcript *transcript, const char *bytes, size_t size);

/* The lines so far, the unfinished last one included. */
size_t transcript_count(const struct transcript *transcript);

/* NULL for a line that has been forgotten or is yet to come.  The text lasts until the next addition. */
const char *transcript_line(const struct transcript *transcript, size_t number);
