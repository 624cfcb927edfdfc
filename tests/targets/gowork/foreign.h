/* SPDX-License-Identifier: GPL-3.0-or-later */
#pragma once

void do_little(void);
void spin_forever(void);
void block_forever(void);
void block_in_handler(void);

/* These call the Go function onCall with the task. */
void call_back(int task);
void call_forever(int task);
void start_thread_calling(int task);
