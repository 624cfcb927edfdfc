/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The reading of a system call's arguments, and of the memory that they point to.  The input is that memory,
 * and starts with a struct header.  Each input is tried on every system call that has a resource.
 */
#include "waits/probe/probe.h"

#include "fake_target.h"

struct header {
	uint64_t args[SYSCALL_ARGS];
	struct fake_change change;
	uint8_t is_compat, is_interrupted;
} __attribute__((packed));

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_wait(const struct probed_wait *wait)
{
	const char *text = probe_text(wait), *end = (const char *)wait + wait->size;
	bool has_symlinks = wait->kind != PROBED_EPOLL && wait->descriptor_count <= PROBE_MAX_SYMLINKS;
	size_t text_count = wait->kind == PROBED_NAMED ? 1 : has_symlinks ? wait->descriptor_count : 0;

	assert(wait->kind != PROBED_NOTHING && wait->descriptor_count <= PROBE_MAX_DESCRIPTORS);
	for (unsigned i = 0; i < wait->descriptor_count; i++)
		assert(wait->descriptors[i].fd >= 0);
	for (; text_count; text_count--)
		text += strlen(text) + 1;
	assert(text <= end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static unsigned char bytes[SNAPSHOT_MAX_BYTES];
	struct header header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));
	fake_begin(data, size, header.change);

	const struct arch *arch = header.is_compat & 1 && arch_compat() ? arch_compat() : arch_native();
	struct snapshot snapshot = { FAKE_PID, FAKE_PID,
				     header.is_interrupted & 1 ? SNAPSHOT_INTERRUPTED : SNAPSHOT_BLOCKED,
				     arch, .bytes = bytes };

	registers_set(&snapshot.registers, arch->sp, FAKE_BASE);
	snapshot_add(&snapshot, FAKE_BASE, data, size);
	for (const struct syscall_traits *traits = syscall_table; traits->name; traits++) {
		snapshot.syscall = (struct syscall){ arch, .name = traits->name, .traits = traits };
		for (size_t i = 0; i < SYSCALL_ARGS; i++)
			snapshot.syscall.args[i] = header.args[i];
		fake_allow_reads();

		AUTO_FREE struct probed_wait *wait = probe_wait(&snapshot);

		if (wait)
			check_wait(wait);
	}
	fake_end();
	return 0;
}
