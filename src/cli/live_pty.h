/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A launched command's pseudo-terminal.  While the view has the screen, a thread
 * spools all that the command writes, so that it never waits for the view.
 * Afterwards the spool is replayed, and both directions are passed through.
 */
#pragma once

#include <poll.h>
#include <stdint.h>

#include "process/launch.h"

struct live_pty;

/* Takes the modes and size of `terminal_fd`, and enters itself in the request. */
struct live_pty *live_pty_create(int terminal_fd, struct launch_request *request, struct error *error);

/* First writes to the terminal whatever has not been there yet.  Accepts NULL. */
void live_pty_destroy(struct live_pty *pty);

/* Follows a change in the terminal's size. */
void live_pty_resize(const struct live_pty *pty);

/* As if typed on the command's terminal.  Never waits. */
void live_pty_type(struct live_pty *pty, char byte);

/* Stops the command's job, or lets it go on. */
void live_pty_stop(struct live_pty *pty, bool stop);

/* The spooled output that no call has returned yet, or the latest `size` bytes of it. */
size_t live_pty_read_news(struct live_pty *pty, char *buffer, size_t size);

/* Whether the spool has run out of room.  The command then waits until its output is replayed. */
bool live_pty_full(const struct live_pty *pty);

/* Writes what has been spooled to the terminal, and ends its last line.  Spooling goes on. */
void live_pty_replay(struct live_pty *pty);

/* Ends the spooling, and sets two descriptors to poll.  `with_keys` says whether to read the terminal. */
void live_pty_begin_relay(struct live_pty *pty, bool with_keys, struct pollfd fds[2]);

/* Passes on what the poll has found. */
void live_pty_relay(struct live_pty *pty, const struct pollfd fds[2]);
