/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A target's file descriptors, seen through /proc.  Nothing here opens the file
 * behind one: that could wake a FIFO's other side, or rewind a tape.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { DESCRIPTOR_LINK_SIZE = PATH_MAX };

/* Which side of a pipe.  Sockets and files have but one, END_WHOLE. */
enum end_side { END_WHOLE, END_READ, END_WRITE };

/* What a descriptor leads to, in whichever process.  A hash key. */
struct end {
	uint64_t inode;	 /* 0: none */
	uint32_t device; /* 0 for sockets and for pipes without a name */
	uint32_t side;
};

/* A descriptor that a thread waits on. */
struct descriptor {
	int fd;
	enum end_side side; /* END_READ or END_WRITE */
};

enum link_kind { LINK_PATH, LINK_PIPE, LINK_SOCKET, LINK_OTHER };

struct link {
	enum link_kind kind;
	uint64_t inode; /* of a pipe or a socket */
	char name[32];	/* in lower case: "pipe", "tcp", "unix", "eventfd"; "file" for a path */
};

/*
 * The text of a descriptor's link, with a socket's protocol in place of "socket", as in
 * "TCPv6:[1234]".  Empty if the descriptor is closed.  Asks no file system.
 */
void descriptor_read_link(pid_t pid, pid_t tid, int fd, char text[DESCRIPTOR_LINK_SIZE]);

/* Takes any text. */
struct link descriptor_parse_link(const char *text);

/* The descriptor's `fdinfo`, which the caller frees, or NULL. */
char *descriptor_read_info(pid_t pid, pid_t tid, int fd);

/* The last number on the line of the `fdinfo` that has this key, such as "pos:", or -1. */
int64_t descriptor_read_number(pid_t pid, pid_t tid, int fd, const char *key);

/* A device's numbers, packed as the kernel packs them. */
static inline uint32_t descriptor_device(uint32_t major, uint32_t minor)
{
	return major << 20 | minor;
}
