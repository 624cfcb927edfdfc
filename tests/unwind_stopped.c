/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * unwind_stopped PID TID: unwinds a thread of a process that SIGSTOP has stopped, for scripts/compare-gdb.
 *
 * The thread is unwound from the three kinds of snapshot.  A line has the kind and then the callers,
 * innermost first: each is ADDRESS:SP, or "gap".  A stack without its root ends in "gap" too.  The SP is 0
 * but for generated code, where many frames may have one address.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "runtimes/go/go_ops.h"
#include "runtimes/perfmap/perfmap.h"
#include "symbols/address_space.h"
#include "tracee.h"
#include "unwind/walk.h"

enum { MAX_ATTEMPTS = 8, PERF_BYTES = 63 << 10 };

static const char *const kinds[] = {
	[SNAPSHOT_BLOCKED] = "blocked", [SNAPSHOT_INTERRUPTED] = "ptrace", [SNAPSHOT_PERF] = "perf"
};

static uint64_t generated_sps[UNWIND_MAX_FRAMES];

static enum step note_sp(struct walk *walk)
{
	generated_sps[walk->unwinder->frames.count - 1] = walk_sp(walk);
	return STEP_DECLINED;
}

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

/* Where a frame is in the process.  V8 maps some of its code twice, so the stack has to say which copy. */
static uint64_t locate(struct address_space *space, const struct snapshot *snapshot,
		       const struct unwind_frame *frame)
{
	uint64_t found = 0;

	array_each(mapping, &snapshot->maps->mappings) {
		struct code_location location = address_space_find_code(space, mapping->start);
		uint64_t address = frame->address + location.bias, next = address + 1;

		if (location.image == frame->image && address >= mapping->start && address < mapping->end &&
		    (!found ||
		     memmem(snapshot->bytes, snapshot->byte_count, &next, snapshot->arch->word_size)))
			found = address;
	}
	return found;
}

static void print_stack(struct unwind_process *process, struct snapshot *snapshot,
			enum snapshot_origin origin)
{
	struct unwind_thread *thread = unwind_thread_create(process);
	struct unwind_result result = { .retry = RETRY_MEMORY };

	for (int i = 0; i < MAX_ATTEMPTS && result.retry == RETRY_MEMORY && tracee_snapshot(thread, snapshot);
	     i++) {
		reduce(snapshot, origin);
		result = unwind(thread, snapshot);
	}
	fputs(kinds[origin], stdout);
	for (size_t i = 1; i < result.count; i++) {
		const struct unwind_frame *frame = &result.frames[i];

		if (frame->image)
			printf(" %" PRIx64 ":%" PRIx64,
			       locate(unwind_process_space(process), snapshot, frame),
			       frame->image->generated ? generated_sps[i] : 0);
		else
			printf(" gap");
	}
	puts(result.complete ? "" : " gap");
	unwind_thread_destroy(thread);
}

int main(int argc, char **argv)
{
	pid_t tid = argc == 3 ? (pid_t)strtol(argv[2], NULL, 10) : 0;

	if (!tid || ptrace(PTRACE_SEIZE, tid, NULL, NULL) || waitpid(tid, NULL, __WALL) < 0)
		return 1;

	/* Naming the frames of generated code would replace their addresses. */
	struct runtime_ops nameless = perfmap_ops;
	const struct runtime_ops *const runtimes[] = { &go_ops, &nameless, NULL };

	nameless.name_frames = NULL;
	nameless.step = note_sp;

	pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
	struct snapshot snapshot = { pid, tid, .maps = maps_read(pid, tid),
				     .bytes = xmalloc(SNAPSHOT_MAX_BYTES) };
	struct symbols *symbols =
		symbols_create(&(struct symbols_options){ .open_name_table = runtimes_open_name_table });
	struct unwinder *unwinder = unwinder_create(symbols, UNWIND_AUTO, runtimes);
	struct unwind_process *process = unwind_process_create(unwinder, pid);

	print_stack(process, &snapshot, SNAPSHOT_INTERRUPTED);
	print_stack(process, &snapshot, SNAPSHOT_PERF);
	print_stack(process, &snapshot, SNAPSHOT_BLOCKED);
	unwind_process_destroy(process);
	unwinder_destroy(unwinder);
	symbols_destroy(symbols);
	maps_release(snapshot.maps);
	free(snapshot.bytes);
	return ptrace(PTRACE_DETACH, tid, NULL, NULL) != 0;
}
