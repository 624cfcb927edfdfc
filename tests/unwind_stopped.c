/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * unwind_stopped PID TID...: unwinds threads of a process that SIGSTOP has stopped, for scripts/compare-gdb.
 *
 * Each thread is unwound from the three kinds of snapshot.  A line is "TID KIND" and then the callers,
 * innermost first: each is an address in the process, or "gap".  A stack without its root ends in "gap" too.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>

#include "symbols/address_space.h"
#include "tracee.h"

enum { MAX_ATTEMPTS = 8, PERF_BYTES = 63 << 10 };

static const char *const kinds[] = {
	[SNAPSHOT_BLOCKED] = "blocked", [SNAPSHOT_INTERRUPTED] = "ptrace", [SNAPSHOT_PERF] = "perf"
};

/* Takes from a full snapshot what the other kinds lack. */
static void reduce(struct snapshot *snapshot, enum snapshot_origin origin)
{
	const struct arch *arch = snapshot->arch;

	snapshot->origin = origin;
	if (origin == SNAPSHOT_BLOCKED)
		snapshot->registers.known = REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->pc);
	if (origin == SNAPSHOT_PERF) {
		snapshot->region_count = snapshot->attachment_count = 0;
		snapshot->byte_count = 0;
		snapshot_copy(snapshot, snapshot->registers.value[arch->sp], PERF_BYTES);
	}
}

static uint64_t bias_of(struct address_space *space, const struct image *image)
{
	array_each(mapping, &address_space_maps(space)->mappings) {
		struct code_location location = address_space_find_code(space, mapping->start);

		if (location.image == image)
			return location.bias;
	}
	return 0;
}

static void print_stack(struct unwind_process *process, struct snapshot *snapshot, enum snapshot_origin origin)
{
	struct unwind_thread *thread = unwind_thread_create(process);
	struct unwind_result result = { .retry = RETRY_MEMORY };

	for (int i = 0; i < MAX_ATTEMPTS && result.retry == RETRY_MEMORY && tracee_snapshot(thread, snapshot); i++) {
		reduce(snapshot, origin);
		result = unwind(thread, snapshot);
	}
	printf("%d %s", snapshot->tid, kinds[origin]);
	for (size_t i = 1; i < result.count; i++) {
		const struct unwind_frame *frame = &result.frames[i];

		if (frame->image && !frame->runtime)
			printf(" %" PRIx64, frame->address + bias_of(unwind_process_space(process), frame->image));
		else
			printf(" gap");
	}
	puts(result.complete ? "" : " gap");
	unwind_thread_destroy(thread);
}

static void print_thread(struct unwind_process *process, struct snapshot *snapshot)
{
	if (ptrace(PTRACE_SEIZE, snapshot->tid, NULL, NULL) || waitpid(snapshot->tid, NULL, __WALL) < 0)
		return;
	print_stack(process, snapshot, SNAPSHOT_INTERRUPTED);
	print_stack(process, snapshot, SNAPSHOT_PERF);
	print_stack(process, snapshot, SNAPSHOT_BLOCKED);
	ptrace(PTRACE_DETACH, snapshot->tid, NULL, NULL);
}

int main(int argc, char **argv)
{
	pid_t pid = argc > 1 ? (pid_t)strtol(argv[1], NULL, 10) : 0;
	struct snapshot snapshot = { .pid = pid, .maps = maps_read(pid, 0) };

	if (!snapshot.maps)
		return 1;

	struct symbols *symbols =
		symbols_create(&(struct symbols_options){ .open_name_table = runtimes_open_name_table });
	struct unwinder *unwinder = unwinder_create(symbols, UNWIND_AUTO, runtimes_all);
	struct unwind_process *process = unwind_process_create(unwinder, pid);

	snapshot.bytes = xmalloc(SNAPSHOT_MAX_BYTES);
	for (int i = 2; i < argc; i++) {
		snapshot.tid = (pid_t)strtol(argv[i], NULL, 10);
		print_thread(process, &snapshot);
	}
	free(snapshot.bytes);
	maps_release(snapshot.maps);
	unwind_process_destroy(process);
	unwinder_destroy(unwinder);
	symbols_destroy(symbols);
	return 0;
}
