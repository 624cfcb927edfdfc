/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_locks.h"

#include "base/text.h"

enum {
	ANONYMOUS_OWNER = 1,
	LAST_SPECIAL_OWNER = 2,
	MARK_HAS_MONITOR = 2,
	STATUS_BLOCKED = 0x401, /* of a java.lang.Thread: it waits to enter a monitor */
	MAX_LOCK_STACK = 8,
	MAX_ASKED = 32,
	MAX_ANSWERS = 4,
	MAX_REMEMBERED = 1 << 16,
};

/* What a runtime_wait keeps in its `data`. */
enum { LOCK_KLASS, LAST_OWNER };

/* An entry of `parked` or of `owners`. */
struct pair {
	uint64_t key, value;
};

void hotspot_locks_init(struct hotspot_locks *locks)
{
	*locks = (struct hotspot_locks){ 0 };
	table_init(&locks->parked, sizeof(uint64_t), sizeof(struct pair));
	table_init(&locks->owners, sizeof(uint64_t), sizeof(struct pair));
}

void hotspot_locks_deinit(struct hotspot_locks *locks)
{
	hotspot_threads_deinit(&locks->threads);
	table_deinit(&locks->parked);
	table_deinit(&locks->owners);
}

static void remember(struct table *table, uint64_t key, uint64_t value)
{
	if (table->count == MAX_REMEMBERED)
		table_clear(table);
	((struct pair *)table_put(table, &key, NULL))->value = value;
}

/* The java.lang.Thread that a JavaThread is running, which may be a virtual one. */
static uint64_t current_thread_object(const struct hotspot_heap *heap, uint64_t thread)
{
	return hotspot_heap_root(heap, thread, HS_THREAD_VIRTUAL) ?:
		       hotspot_heap_root(heap, thread, HS_THREAD_OBJECT);
}

/* How a monitor names its owner.  It uses one of three ways. */
struct owner_name {
	uint64_t id;		  /* from JDK 24 */
	uint64_t address;	  /* of the JavaThread, or of a slot of its stack */
	uint64_t monitor, object; /* the owner has the object on its lock stack */
};

/* In bytes from the JavaThread, as the stack's top is. */
static uint64_t lock_stack_start(const struct hotspot_vm *vm)
{
	return vm->members[HS_THREAD_LOCK_STACK].offset + vm->members[HS_LOCK_STACK_BASE].offset;
}

static bool has_locked(const struct hotspot_reader *reader, uint64_t thread, const struct owner_name *name)
{
	uint64_t stack = thread + reader->vm->members[HS_THREAD_LOCK_STACK].offset, objects[MAX_LOCK_STACK];
	uint64_t start = thread + lock_stack_start(reader->vm);
	uint64_t count = (thread + hotspot_get(reader, stack, HS_LOCK_STACK_TOP) - start) / sizeof(*objects);

	if (!count || count > MAX_LOCK_STACK ||
	    !hotspot_read(reader, start, objects, count * sizeof(*objects)))
		return false;
	for (size_t i = 0; i < count; i++)
		if (objects[i] == name->object ||
		    hotspot_read_word(reader, objects[i]) == (name->monitor | MARK_HAS_MONITOR))
			return true;
	return false;
}

static bool is_owner(const struct hotspot_reader *reader, uint64_t thread, const struct owner_name *name)
{
	if (name->id)
		return hotspot_get(reader, thread, HS_THREAD_OWNER_ID) == name->id;
	if (name->monitor)
		return has_locked(reader, thread, name);
	return thread == name->address || hotspot_get(reader, thread, HS_THREAD_STACK_BASE) - name->address <
						  hotspot_get(reader, thread, HS_THREAD_STACK_SIZE);
}

/* Goes by what the thread was when it was listed, which saves reading each. */
static bool may_be_owner(const struct hotspot_vm *vm, const struct hotspot_listed_thread *thread,
			 const struct owner_name *name)
{
	if (name->id)
		return thread->owner_id == name->id;
	if (name->monitor)
		return thread->lock_stack_top > lock_stack_start(vm);
	return thread->address == name->address || thread->stack_base - name->address < thread->stack_size;
}

static uint64_t find_listed_owner(const struct hotspot_locks *locks, const struct owner_name *name)
{
	const struct hotspot_reader *reader = &locks->heap.reader;

	array_each(thread, &locks->threads.list)
		if (may_be_owner(reader->vm, thread, name) && is_owner(reader, thread->address, name))
			return thread->address;
	return 0;
}

static uint64_t find_owner(struct hotspot_locks *locks, uint64_t monitor, const struct owner_name *name)
{
	const struct pair *last = table_find(&locks->owners, &monitor);
	uint64_t thread = last ? last->value : 0;

	if (thread && is_owner(&locks->heap.reader, thread, name))
		return thread;
	thread = find_listed_owner(locks, name);
	if (!thread && hotspot_threads_refresh(&locks->threads, &locks->heap.reader))
		thread = find_listed_owner(locks, name);
	remember(&locks->owners, monitor, thread);
	return thread;
}

/* A thread that took the lock before it had a monitor is not named in it, until it lets go. */
static pid_t monitor_owner(struct hotspot_locks *locks, uint64_t monitor)
{
	const struct hotspot_reader *reader = &locks->heap.reader;
	uint64_t owner = hotspot_get(reader, monitor, HS_MONITOR_OWNER);
	struct owner_name name = { 0 };

	if (owner == ANONYMOUS_OWNER) {
		name.address = hotspot_get(reader, monitor, HS_MONITOR_STACK_LOCKER);
		name.monitor = name.address ? 0 : monitor;
		name.object = hotspot_heap_root(&locks->heap, monitor, HS_MONITOR_OBJECT);
	} else if ((int64_t)owner <= LAST_SPECIAL_OWNER) {
		return 0;
	} else if (hotspot_vm_has(reader->vm, HS_THREAD_OWNER_ID)) {
		name.id = owner;
	} else {
		name.address = owner;
	}
	return hotspot_threads_read_tid(reader, find_owner(locks, monitor, &name));
}

static pid_t lock_owner(struct hotspot_heap *heap, uint64_t lock)
{
	uint64_t owner = hotspot_heap_get(heap, lock, JAVA_LOCK_OWNER);
	uint64_t thread = hotspot_heap_get(heap, owner, JAVA_THREAD_ADDRESS) ?:
				  hotspot_heap_get(heap, hotspot_heap_get(heap, owner, JAVA_VIRTUAL_CARRIER),
						   JAVA_THREAD_ADDRESS);

	return hotspot_threads_read_tid(&heap->reader, thread);
}

static uint64_t blocker_of(struct hotspot_heap *heap, uint64_t thread)
{
	return hotspot_heap_get(heap, current_thread_object(heap, thread), JAVA_THREAD_BLOCKER);
}

/*
 * The lock may have been moved since, so this asks the threads that were parked on it.  One that has gone on
 * may be parked on another lock of the class, so an answer with the old address wins.
 */
static uint64_t find_lock(struct hotspot_locks *locks, uint64_t old_address, uint64_t klass)
{
	unsigned asked = 0, answers = 0;
	uint64_t moved = 0;

	for (uint32_t i = locks->parked.count; i-- > 0 && asked < MAX_ASKED && answers < MAX_ANSWERS;) {
		struct pair parked = *(struct pair *)table_at(&locks->parked, i);

		if (parked.value != old_address)
			continue;

		uint64_t blocker = blocker_of(&locks->heap, parked.key);

		if (blocker == old_address)
			return blocker;
		asked++;
		if (hotspot_heap_klass(&locks->heap, blocker) == klass) {
			moved = blocker;
			answers++;
		}
	}
	return moved;
}

static bool is_in_pause(const struct hotspot_reader *reader)
{
	return hotspot_get(reader, hotspot_get_static(reader, HS_JAVA_HEAP), HS_IN_PAUSE);
}

/* While a collection has the program paused, references may lead nowhere, but no lock changes owners. */
pid_t hotspot_locks_owner(struct hotspot_locks *locks, struct runtime_wait *wait)
{
	bool paused = is_in_pause(&locks->heap.reader);

	if (paused && wait->data[LAST_OWNER])
		return (pid_t)wait->data[LAST_OWNER];

	pid_t owner =
		wait->kind == RESOURCE_MONITOR ?
			monitor_owner(locks, wait->object) :
			lock_owner(&locks->heap, find_lock(locks, wait->object, wait->data[LOCK_KLASS]));

	if (owner || !is_in_pause(&locks->heap.reader))
		wait->data[LAST_OWNER] = (uint64_t)owner;
	return (pid_t)wait->data[LAST_OWNER];
}

/* Whether a thread in Object.wait has been notified, and now waits to get the monitor back. */
static bool is_reentering(struct hotspot_heap *heap, uint64_t thread)
{
	uint64_t object = hotspot_heap_root(heap, thread, HS_THREAD_OBJECT);

	if (heap->reader.vm->version < 19)
		return hotspot_heap_get(heap, object, JAVA_THREAD_STATUS) == STATUS_BLOCKED;
	return hotspot_heap_get(heap, hotspot_heap_get(heap, object, JAVA_THREAD_HOLDER),
				JAVA_HOLDER_STATUS) == STATUS_BLOCKED;
}

static bool explain_monitor(struct hotspot_heap *heap, uint64_t thread, struct runtime_wait *wait)
{
	const struct hotspot_reader *reader = &heap->reader;
	uint64_t pending = hotspot_get(reader, thread, HS_THREAD_PENDING_MONITOR);
	uint64_t monitor = pending ?: hotspot_get(reader, thread, HS_THREAD_WAITING_MONITOR);
	uint64_t object = hotspot_heap_root(heap, monitor, HS_MONITOR_OBJECT);

	if (!monitor)
		return false;
	wait->object = monitor;
	wait->kind = pending || is_reentering(heap, thread) ? RESOURCE_MONITOR : RESOURCE_CONDVAR;
	/* The JVM's own timeouts only make it look at the monitor again. */
	wait->timed &= wait->kind != RESOURCE_MONITOR;
	if (reader->vm->flags[HS_MONITOR_TABLE] ||
	    hotspot_read_word(reader, object) == (monitor | MARK_HAS_MONITOR))
		hotspot_heap_class_name(heap, object, wait->name, sizeof(wait->name));
	return true;
}

/* A thread parks on the private part of a lock, whose class is named after the public one. */
static void drop_private_class(char *name)
{
	char *inner = strrchr(name, '$');

	if (inner &&
	    (!strcmp(inner, "$Sync") || !strcmp(inner, "$FairSync") || !strcmp(inner, "$NonfairSync")))
		*inner = '\0';
}

static enum resource_kind kind_of_blocker(struct hotspot_heap *heap, uint64_t blocker, const char *name)
{
	static const struct {
		const char *name;
		enum resource_kind kind;
	} kinds[] = {
		{ "java.util.concurrent.locks.ReentrantLock", RESOURCE_RUNTIME_LOCK },
		{ "java.util.concurrent.locks.ReentrantReadWriteLock", RESOURCE_RWLOCK },
		{ "java.util.concurrent.locks.StampedLock", RESOURCE_RWLOCK },
		{ "java.util.concurrent.Semaphore", RESOURCE_SEMAPHORE },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (strcmp(name, kinds[i].name) == 0)
			return kinds[i].kind;
	return hotspot_heap_get(heap, blocker, JAVA_LOCK_OWNER) ? RESOURCE_RUNTIME_LOCK : RESOURCE_CONDVAR;
}

static bool explain_park(struct hotspot_heap *heap, uint64_t thread, struct runtime_wait *wait)
{
	uint64_t blocker = blocker_of(heap, thread);

	if (!hotspot_heap_class_name(heap, blocker, wait->name, sizeof(wait->name)))
		return false;
	drop_private_class(wait->name);
	wait->kind = kind_of_blocker(heap, blocker, wait->name);
	wait->object = blocker;
	wait->data[LOCK_KLASS] = hotspot_heap_klass(heap, blocker);
	/* ZGC updates a reference to a moved object only at its next use.  Any object may lie there. */
	return !heap->reader.vm->flags[HS_ZGC] || wait->kind != RESOURCE_CONDVAR ||
	       text_starts_with(wait->name, "java.util.concurrent.");
}

bool hotspot_locks_explain(struct hotspot_locks *locks, uint64_t thread, bool timed,
			   struct runtime_wait *wait)
{
	table_remove(&locks->parked, &thread);
	wait->timed = timed;
	if (!explain_monitor(&locks->heap, thread, wait) && !explain_park(&locks->heap, thread, wait))
		return false;
	if (!hotspot_locks_can_be_owned(wait))
		return true;
	if (wait->kind == RESOURCE_MONITOR) {
		wait->owner = monitor_owner(locks, wait->object);
	} else {
		remember(&locks->parked, thread, wait->object);
		wait->owner = lock_owner(&locks->heap, wait->object);
	}
	wait->data[LAST_OWNER] = (uint64_t)wait->owner;
	return true;
}

bool hotspot_locks_was_moving(struct hotspot_locks *locks, uint64_t thread, const struct runtime_wait *wait)
{
	struct hotspot_heap *heap = &locks->heap;
	uint64_t object = hotspot_heap_root(heap, thread, HS_THREAD_OBJECT);

	if (wait->name[0] || heap->reader.vm->flags[HS_ZGC])
		return false;
	return wait->object || (object && (hotspot_heap_get(heap, object, JAVA_THREAD_ADDRESS) != thread ||
					   blocker_of(heap, thread)));
}
