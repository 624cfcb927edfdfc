/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Untrusted text within JSON and markup.  What text_decode rejects becomes '?'. */
#pragma once

#include <stdio.h>

/* A JSON string with its quotes, which is also safe within a script element of HTML or XML. */
void quote_json(FILE *out, const char *text);

/* The content of an element or of a quoted attribute, in HTML or XML. */
void quote_markup(FILE *out, const char *text);
