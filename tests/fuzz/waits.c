/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The parsers of waits/, and its reading of the memory around a futex. */
#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "symbols/kallsyms.h"
#include "waits/file_locks.h"
#include "waits/poll_sets.h"
#include "waits/probe/kernel_stack.h"
#include "waits/socket_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_sockets(const char *text, void (*parse)(struct socket_list *, char *))
{
	AUTO_FREE char *copy = xstrdup(text);
	struct socket_list list;

	socket_list_init(&list);
	parse(&list, copy);
	table_each(struct socket_entry, entry, &list.entries) {
		const struct socket_entry *peer = socket_list_peer(&list, entry);

		assert(entry->inode && entry->name < strings_count(&list.names));
		assert(!peer || peer->inode);
	}
	socket_list_deinit(&list);
}

static void try_descriptors(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct fd_symlink symlink = descriptor_parse_symlink(text);
	poll_member_list members = { 0 };
	file_lock_list locks = { 0 };

	assert(memchr(symlink.name, '\0', sizeof(symlink.name)));
	poll_sets_parse_epoll(text, &members);
	array_each(member, &members)
		assert(member->descriptor.fd >= 0);
	array_deinit(&members);
	file_locks_parse(copy, &locks);
	array_deinit(&locks);
}

static void try_kernel(const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	struct kallsyms *symbols = kallsyms_parse(xstrdup(text));
	const char *functions[KERNEL_STACK_MAX_FRAMES];
	const char *name = kallsyms_find(symbols, strtoull(text, NULL, 16) + 1);

	assert(!name || strstr(text, name));
	kallsyms_destroy(symbols);
	for (size_t i = kernel_stack_parse(copy, functions); i-- > 0;)
		assert(functions[i][0]);
}

static void try_futex(const uint8_t *data, size_t size)
{
	uint32_t words[32] = { 0 };
	struct futex futex;

	memcpy(words, data, MIN(size, sizeof(words)));

	struct syscall call = { .args = { (uintptr_t)&words[16], words[0], words[16], words[1] } };

	if (futex_inspect(&futex, getpid(), &call,
			  words[2] & 1 && arch_compat() ? arch_compat() : arch_native()))
		assert(futex.owner >= 0 && futex.word - futex.object <= sizeof(words) / 2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = memcpy(xcalloc(size + 1, 1), data, size);

	try_sockets(text, socket_list_parse_inet);
	try_sockets(text, socket_list_parse_unix);
	try_descriptors(text);
	try_kernel(text);
	try_futex(data, size);
	return 0;
}
