/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text of --help. */
#pragma once

#include <stdio.h>

void help_print(FILE *out);

/* The usage lines alone. */
void help_print_usage(FILE *out);
