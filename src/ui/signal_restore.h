/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Restores the terminal if a signal kills wprof while it is in raw mode or shows a view. */
#pragma once

#include <termios.h>

/*
 * After this call, a fatal signal first writes `sequence` to `fd` and sets its `modes`.  Signals that are
 * ignored or have another handler are left alone.  Call it again to change what is restored.
 */
void signal_restore_arm(int fd, const struct termios *modes, const char *sequence);
void signal_restore_disarm(void);
