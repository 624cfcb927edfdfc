/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/probe/descriptor.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/text.h"
#include "process/guard.h"
#include "process/proc.h"

#define SOCKET_PREFIX "socket:["
#define ANONYMOUS_PREFIX "anon_inode:"

/* Adds a socket's protocol, which is its only label if it is closed before the collector looks it up. */
static void name_protocol(pid_t pid, pid_t tid, int fd, char text[DESCRIPTOR_SYMLINK_SIZE])
{
	uint64_t inode = strtoull(text + strlen(SOCKET_PREFIX), NULL, 10);
	char path[64], protocol[32] = "";

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, fd);
	guard_enter(pid);
	ssize_t length = getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	guard_leave();
	if (length > 0)
		snprintf(text, DESCRIPTOR_SYMLINK_SIZE, "%s:[%" PRIu64 "]", protocol, inode);
}

void descriptor_read_symlink(pid_t pid, pid_t tid, int fd, char text[DESCRIPTOR_SYMLINK_SIZE])
{
	char name[32];

	snprintf(name, sizeof(name), "fd/%d", fd);
	proc_read_link(pid, tid, name, text, DESCRIPTOR_SYMLINK_SIZE);
	if (text_starts_with(text, SOCKET_PREFIX))
		name_protocol(pid, tid, fd, text);
}

static void copy_name(struct fd_symlink *symlink, const char *text, const char *stops)
{
	size_t length = MIN(strcspn(text, stops), sizeof(symlink->name) - 1);

	for (size_t i = 0; i < length; i++)
		symlink->name[i] = (char)tolower((unsigned char)text[i]);
}

struct fd_symlink descriptor_parse_symlink(const char *text)
{
	struct fd_symlink symlink = { .kind = SYMLINK_OTHER };
	const char *number = strstr(text, ":[");

	if (text[0] == '/')
		return (struct fd_symlink){ .kind = SYMLINK_PATH, .name = "file" };
	if (text_starts_with(text, ANONYMOUS_PREFIX)) {
		text += strlen(ANONYMOUS_PREFIX);
		copy_name(&symlink, text + (*text == '['), ":]");
		return symlink;
	}
	copy_name(&symlink, text, ":-v"); /* as in "UNIX-STREAM" and "TCPv6" */
	/* The kernel lists a Multipath TCP socket's subflows among TCP's, under that socket's inode. */
	if (strcmp(symlink.name, "mptcp") == 0)
		strcpy(symlink.name, "tcp");
	if (number) {
		symlink.inode = strtoull(number + 2, NULL, 10);
		if (strcmp(symlink.name, "pipe") == 0)
			symlink.kind = SYMLINK_PIPE;
		else if (isupper((unsigned char)text[0]) || strcmp(symlink.name, "socket") == 0)
			symlink.kind = SYMLINK_SOCKET;
	}
	return symlink;
}

char *descriptor_read_info(pid_t pid, pid_t tid, int fd)
{
	char name[32];

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	return proc_read_all(pid, tid, name);
}

int64_t descriptor_read_number(pid_t pid, pid_t tid, int fd, const char *key)
{
	AUTO_FREE char *text = descriptor_read_info(pid, tid, fd);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (text_starts_with(line, key))
			return strtoll(strrchr(line, '\t') ?: "-1", NULL, 10);
	return -1;
}
