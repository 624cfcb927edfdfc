/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Asks the kernel for a list of sockets.  sock_diag(7) is many times faster than /proc/net, and only it
 * tells a Unix socket's peer.  But for another namespace it needs the privilege to enter that.
 */
#pragma once

#include "waits/socket_list.h"

enum socket_protocol { SOCKET_TCP, SOCKET_UDP, SOCKET_UNIX, SOCKET_PROTOCOLS };

/* "tcp", "udp" and "unix". */
extern const char *const socket_query_names[SOCKET_PROTOCOLS];

/* Adds the sockets of a thread's namespace, which is `foreign` unless it is wprof's own. */
void socket_query(struct socket_list *list, enum socket_protocol protocol, pid_t tid, bool foreign);
