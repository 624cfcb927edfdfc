/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_thread.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "process/task.h"
#include "runtimes/hotspot/hotspot_state.h"

/* A native thread can attach to the JVM and detach again, and a stamp does not follow a moved object. */
#define RECHECK_NS NS_PER_S

enum { MAX_MISSES = 256 };

bool hotspot_thread_copy(void *process, void *self, struct snapshot *snapshot)
{
	const struct hotspot_jvm *jvm = ((struct hotspot_process *)process)->jvm;
	struct hotspot_thread *thread = self;

	if (jvm)
		hotspot_state_copy(&jvm->vm, thread->address, &thread->collections, snapshot);
	return false;
}

static bool read_owner(struct runtime_wait *wait, pid_t tid, pid_t *owner)
{
	struct hotspot_jvm *jvm = ((struct hotspot_process *)wait->process)->jvm;

	if (!jvm)
		return false;
	jvm->locks.heap.reader = hotspot_reader_for_sampler(&jvm->vm, tid);
	*owner = hotspot_locks_owner(&jvm->locks, wait);
	return *owner || hotspot_get_static(&jvm->locks.heap.reader, HS_INTERPRETER);
}

bool hotspot_thread_explain_wait(void *process, void *self, const struct snapshot *snapshot,
				 UNUSED uint64_t futex, struct runtime_wait *wait)
{
	struct hotspot_jvm *jvm = ((struct hotspot_process *)process)->jvm;
	struct hotspot_thread *thread = self;
	uint64_t address = thread->address;

	if (!jvm || !address)
		return false;
	jvm->locks.heap.reader = hotspot_reader_for_sampler(&jvm->vm, snapshot->tid);

	bool explained =
		hotspot_locks_explain(&jvm->locks, address, syscall_futex_is_timed(&snapshot->syscall), wait);

	thread->misses = hotspot_locks_was_moving(&jvm->locks, address, wait) ? thread->misses + 1 : 0;
	if (hotspot_locks_can_be_owned(wait))
		wait->read_owner = read_owner;
	return explained;
}

/* The garbage collector's threads are in no list, so a missing thread is not always worth a new one. */
static uint64_t find_address(struct hotspot_jvm *jvm, struct walk *walk, int64_t now_ns)
{
	const struct hotspot_thread *thread = walk->runtime_thread;
	const struct hotspot_reader *reader = &jvm->heap.reader;
	uint64_t listed = hotspot_threads_find(&jvm->threads, thread->inner_tid);
	const uint64_t guesses[] = { jvm->walk.thread, thread->address, listed };
	bool runs_java = jvm->walk.steps.count;

	for (size_t i = 0; i < COUNT_OF(guesses); i++)
		if (hotspot_threads_read_tid(reader, guesses[i]) == thread->inner_tid)
			return guesses[i];
	if (!listed && !runs_java && jvm->threads.listed_ns >= thread->first_seen_ns &&
	    now_ns - jvm->threads.listed_ns < RECHECK_NS)
		return 0;
	if (hotspot_threads_refresh(&jvm->threads, reader))
		return hotspot_threads_find(&jvm->threads, thread->inner_tid);
	if (runs_java)
		walk_set_retry(walk, RETRY_MEMORY);
	return 0;
}

/* Under ZGC another string may lie where the name was, so it is checked against the kernel's name. */
static bool is_credible_name(const struct hotspot_vm *vm, const struct snapshot *snapshot, const char *name)
{
	struct task_stat stat;

	if (!vm->flags[HS_ZGC] || strcmp(name, "main") == 0)
		return true;
	if (!task_read_stat(snapshot->pid, snapshot->tid, &stat))
		return false;
	/* The JVM encodes other characters in a way of its own. */
	for (size_t i = 0; stat.name[i] && isascii(name[i]); i++)
		if (stat.name[i] != name[i])
			return false;
	return true;
}

/* If this fails, as it can during a collection, the old name stays and the next walk tries again. */
static void read_name(struct hotspot_jvm *jvm, struct hotspot_thread *thread, const struct snapshot *snapshot)
{
	struct hotspot_heap *heap = &jvm->heap;
	uint64_t object = hotspot_heap_root(heap, thread->address, HS_THREAD_OBJECT);
	struct hotspot_reader stamping = hotspot_stamp_begin(&thread->name_stamp, &jvm->code.methods.checker);
	char name[sizeof(thread->name)];

	hotspot_read_number(&stamping, hotspot_heap_locate(heap, object, JAVA_THREAD_NAME), sizeof(uint32_t));
	if (hotspot_heap_get(heap, object, JAVA_THREAD_ADDRESS) != thread->address ||
	    !hotspot_heap_string(heap, hotspot_heap_get(heap, object, JAVA_THREAD_NAME), name, sizeof(name)))
		thread->name_stamp.broken = true;
	else if (is_credible_name(&jvm->vm, snapshot, name))
		memcpy(thread->name, name, strlen(name) + 1);
}

/* Whether another look at a blocked thread may tell more. */
static bool can_improve(const struct hotspot_thread *thread, const struct snapshot *snapshot)
{
	unsigned misses = thread->misses;

	return hotspot_state_of(snapshot).thread != thread->address ||
	       (misses && misses < MAX_MISSES && snapshot->syscall.abi &&
		strcmp(snapshot->syscall.name, "futex") == 0);
}

void hotspot_thread_identify(struct hotspot_jvm *jvm, struct walk *walk)
{
	struct hotspot_thread *thread = walk->runtime_thread;
	const struct snapshot *snapshot = walk->snapshot;
	int64_t now_ns = clock_now_ns();
	bool was_named = thread->name[0];

	if (!thread->first_seen_ns) {
		thread->first_seen_ns = now_ns;
		thread->inner_tid = task_read_inner_tid(snapshot->pid, snapshot->tid);
	}
	if (jvm->walk.steps.count)
		hotspot_stamp_check(&thread->name_stamp, &jvm->code.methods.checker);
	if (!thread->address || thread->name_stamp.broken || now_ns - thread->checked_ns >= RECHECK_NS) {
		thread->checked_ns = now_ns;
		thread->address = thread->inner_tid ? find_address(jvm, walk, now_ns) : 0;
		if (thread->address)
			read_name(jvm, thread, snapshot);
	}
	/* A sample by perf is given to the thread before its walk, so only the next has the name. */
	if (snapshot->origin == SNAPSHOT_BLOCKED ? can_improve(thread, snapshot) :
						   !was_named && thread->name[0])
		walk_set_retry(walk, RETRY_MEMORY);
}

const char *hotspot_thread_name(void *process, void *self)
{
	const struct hotspot_thread *thread = self;

	return ((struct hotspot_process *)process)->jvm && thread->name[0] ? thread->name : NULL;
}
