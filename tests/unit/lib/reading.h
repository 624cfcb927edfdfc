/* SPDX-License-Identifier: GPL-3.0-or-later */
/* For the tests of the text report: one profile made from a few words, and its report read line by line. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "formats/format.h"

extern struct profile *profile;
extern struct query_options options;
extern char *shown;

/* Around each test: an empty profile of ten seconds. */
int begin(void **state);
int end(void **state);

/* Outermost first, between semicolons. */
stack_id stack_of(const char *frames);

thread_id add_thread(struct thread thread, const char *name);
thread_id thread_named(const char *name);
thread_id process_of(const char *name, const char *cmdline, const char *ancestors);

activity_id in_state(const char *frames, enum thread_state state);
activity_id running(const char *frames);
activity_id blocked(const char *frames, const char *call, const char *resource);
activity_id behind(activity_id wait, thread_id thread, activity_id cause);

/* Appends so many stretches, each a wait of its own, to the thread's time. */
void spend(thread_id thread, activity_id activity, int times, int64_t ms);
void skip_time(thread_id thread, int64_t ms);

/* Both leave the text in `shown`.  `base` may be NULL. */
void show_against(const struct format *format, const struct profile *base, double base_scale);
void show(const struct format *format);

/* The number, from 1, of the first line that matches after runs of spaces are made one; or 0. */
size_t find_line(const char *glob);

/* The same, but it fails the test if there is none. */
size_t line_of(const char *glob);

void assert_on_first_screen(const char *glob);

/* How often the text occurs. */
size_t count_of(const char *text);
