/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The labels of a wait's descriptors, in sorted order and each once. */
#pragma once

#include "waits/thread_wait.h"

enum { LABEL_SET_CAPACITY = 8 };

/* The count goes one past the capacity if some did not fit. */
struct label_set {
	size_t count;
	char labels[LABEL_SET_CAPACITY][WAIT_LABEL_SIZE / 2];
};

void label_set_add(struct label_set *set, const char *label);

/* Writes `lead` and the labels, with commas between them, and ", ..." if some did not fit. */
void label_set_join(const struct label_set *set, const char *lead, char text[WAIT_LABEL_SIZE]);
