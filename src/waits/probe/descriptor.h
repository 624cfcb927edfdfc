/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A target's file descriptors, seen through /proc.  Nothing here opens the file itself: that could wake the
 * other side of a FIFO, or rewind a tape.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { DESCRIPTOR_SYMLINK_SIZE = PATH_MAX };

/* Which side of a pipe.  Sockets and files are ENDPOINT_WHOLE. */
enum endpoint_side { ENDPOINT_WHOLE, ENDPOINT_READ, ENDPOINT_WRITE };

/* The file, socket or pipe side that a descriptor refers to, in whichever process.  A hash key. */
struct endpoint {
	uint64_t inode;	 /* 0: none */
	uint32_t device; /* 0 for sockets and for pipes without a name */
	uint32_t side;
};

/* A descriptor that a thread waits on. */
struct descriptor {
	int fd;
	enum endpoint_side side; /* ENDPOINT_READ or ENDPOINT_WRITE */
};

enum symlink_kind { SYMLINK_PATH, SYMLINK_PIPE, SYMLINK_SOCKET, SYMLINK_OTHER };

struct fd_symlink {
	enum symlink_kind kind;
	uint64_t inode; /* of a pipe or a socket */
	char name[32];	/* in lower case: "pipe", "tcp", "unix", "eventfd"; "file" for a path */
};

/*
 * Reads /proc/PID/fd/FD, with a socket's protocol in place of "socket", as in "TCPv6:[1234]".  Empty if the
 * descriptor is closed.  It does not touch the file's own file system.
 */
void descriptor_read_symlink(pid_t pid, pid_t tid, int fd, char text[DESCRIPTOR_SYMLINK_SIZE]);

/* Parses the result of descriptor_read_symlink.  Any other text is safe too. */
struct fd_symlink descriptor_parse_symlink(const char *text);

/* The descriptor's `fdinfo`, which the caller frees, or NULL. */
char *descriptor_read_info(pid_t pid, pid_t tid, int fd);

/* The last number on the line of the `fdinfo` that has this key, such as "pos:", or -1. */
int64_t descriptor_read_number(pid_t pid, pid_t tid, int fd, const char *key);

/* The identity of a file or a socket, for struct resource. */
static inline uint64_t descriptor_identity(struct endpoint endpoint)
{
	return endpoint.inode ^ (uint64_t)endpoint.device << 32;
}

/* A device's numbers, packed as the kernel packs them. */
static inline uint32_t descriptor_device(uint32_t major, uint32_t minor)
{
	return major << 20 | minor;
}
