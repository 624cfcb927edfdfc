/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/resource.h"

#include <string.h>

#include "base/macros.h"

static const char *const names[RESOURCE_KINDS] = {
	[RESOURCE_FUTEX] = "futex",
	[RESOURCE_MUTEX] = "mutex",
	[RESOURCE_RWLOCK] = "rwlock",
	[RESOURCE_STDIO_LOCK] = "stdio",
	[RESOURCE_CONDVAR] = "condvar",
	[RESOURCE_SEMAPHORE] = "semaphore",
	[RESOURCE_BARRIER] = "barrier",
	[RESOURCE_JOIN] = "join",
	[RESOURCE_CHILD] = "child",
	[RESOURCE_FILE_LOCK] = "flock",
	[RESOURCE_FILE] = "file",
	[RESOURCE_PIPE] = "pipe",
	[RESOURCE_MESSAGE_QUEUE] = "queue",
	[RESOURCE_SET] = "any",
	[RESOURCE_INTERPRETER_LOCK] = "GIL",
	[RESOURCE_MONITOR] = "monitor",
	[RESOURCE_RUNTIME_LOCK] = "lock",
};

const char *resource_kind_name(enum resource_kind kind)
{
	return names[kind];
}

const char *resource_pending_state(const struct resource *resource)
{
	if (resource->sockets & SOCKET_CONNECTING)
		return "connecting";
	if (resource->sockets & SOCKET_AWAITS_REPLY)
		return "awaiting a reply";
	return resource->sockets & SOCKET_SEND_FULL ? "send buffer full" : NULL;
}

static bool starts_with_word(const char *label, const char *word)
{
	return word && strcspn(label, " ") == strlen(word) && strncmp(label, word, strlen(word)) == 0;
}

enum resource_kind resource_kind_from_label(const char *label)
{
	static const char *const protocols[] = { "tcp", "udp", "unix", "netlink", "packet", "raw", "socket" };

	if (label[0] == '/')
		return RESOURCE_FILE;
	for (enum resource_kind kind = 0; kind < RESOURCE_KINDS; kind++)
		if (starts_with_word(label, names[kind]))
			return kind;
	for (size_t i = 0; i < COUNT_OF(protocols); i++)
		if (starts_with_word(label, protocols[i]))
			return strstr(label, " listen ") ? RESOURCE_LISTENER : RESOURCE_SOCKET;
	return label[0] ? RESOURCE_OTHER : RESOURCE_NONE;
}
