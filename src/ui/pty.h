/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A launched command's pseudo-terminal.  While the view has the screen, a thread
 * spools all that the command writes, so that it never waits for the view.
 * Afterwards the spool is replayed, and both directions are passed through.
 */
#pragma once

#include <poll.h>
#include <stdint.h>

#include "base/error.h"

/* Takes the modes and size of `terminal_fd`. */
struct pty *pty_create(int terminal_fd, struct error *error);

/* The command's side. */
int pty_slave(const struct pty *pty);

/* First writes to the terminal whatever has not been there yet.  Accepts NULL. */
void pty_destroy(struct pty *pty);

/* Follows a change in the terminal's size. */
void pty_resize(const struct pty *pty);

/* As if typed on the command's terminal.  Never waits. */
void pty_type(struct pty *pty, char byte);

/* Stops the command's job, or lets it go on. */
void pty_stop(struct pty *pty, bool stop);

/* The spooled output that no call has returned yet, or the latest `size` bytes of it. */
size_t pty_read_new(struct pty *pty, char *buffer, size_t size);

/* Whether the spool has run out of room.  The command then waits until its output is replayed. */
bool pty_full(const struct pty *pty);

/* Writes what has been spooled to the terminal, and ends its last line.  Spooling goes on. */
void pty_replay(struct pty *pty);

/* Ends the spooling, and sets two descriptors to poll.  `with_keys` says whether to read the terminal. */
void pty_begin_relay(struct pty *pty, bool with_keys, struct pollfd fds[2]);

/* Passes on what the poll has found. */
void pty_relay(struct pty *pty, const struct pollfd fds[2]);
