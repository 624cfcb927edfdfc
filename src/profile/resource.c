/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/resource.h"

#include "base/macros.h"
#include "base/text.h"

enum resource_kind resource_kind_from_label(const char *label)
{
	static const struct {
		const char *glob;
		enum resource_kind kind;
	} labels[] = {
		{ "", RESOURCE_NONE },
		{ "/*", RESOURCE_FILE },
		{ "any of *", RESOURCE_SET },
		{ "futex*", RESOURCE_FUTEX },
		{ "mutex*", RESOURCE_MUTEX },
		{ "rwlock*", RESOURCE_RWLOCK },
		{ "stdio*", RESOURCE_STDIO_LOCK },
		{ "condvar*", RESOURCE_CONDVAR },
		{ "semaphore*", RESOURCE_SEMAPHORE },
		{ "barrier*", RESOURCE_BARRIER },
		{ "join*", RESOURCE_JOIN },
		{ "child*", RESOURCE_CHILD },
		{ "flock*", RESOURCE_FILE_LOCK },
		{ "file*", RESOURCE_FILE },
		{ "pipe*", RESOURCE_PIPE },
		{ "queue*", RESOURCE_MESSAGE_QUEUE },
		{ "* listen *", RESOURCE_LISTENER },
		{ "tcp*", RESOURCE_SOCKET },
		{ "udp*", RESOURCE_SOCKET },
		{ "unix*", RESOURCE_SOCKET },
	};

	for (size_t i = 0; i < COUNT_OF(labels); i++)
		if (text_glob(labels[i].glob, label))
			return labels[i].kind;
	return RESOURCE_OTHER;
}
