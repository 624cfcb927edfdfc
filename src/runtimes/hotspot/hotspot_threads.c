/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_threads.h"

#include "base/clock.h"

enum { MAX_THREADS = 1 << 16, BATCH = 64, PARTS = 5 };

#define TIME_SHARE 0.01
#define BURST_NS (10 * NS_PER_MS)

void hotspot_threads_deinit(struct hotspot_threads *threads)
{
	array_deinit(&threads->list);
}

static struct scatter_read plan(const struct hotspot_vm *vm, uint64_t base, enum hotspot_field field,
				void *into)
{
	return (struct scatter_read){ base + vm->members[field].offset, into, vm->members[field].size };
}

/* It reads into its own stack, as process/guard.h requires. */
static void add_batch(struct hotspot_threads *threads, const struct hotspot_reader *reader,
		      const uint64_t *addresses, size_t count)
{
	const struct hotspot_vm *vm = reader->vm;
	struct hotspot_listed_thread batch[BATCH] = { 0 };
	struct scatter_read reads[BATCH * PARTS], *next = reads;

	for (size_t i = 0; i < count; i++) {
		batch[i].address = addresses[i];
		*next++ = plan(vm, addresses[i], HS_THREAD_OS, &batch[i].os_thread);
		*next++ = plan(vm, addresses[i], HS_THREAD_STACK_BASE, &batch[i].stack_base);
		*next++ = plan(vm, addresses[i], HS_THREAD_STACK_SIZE, &batch[i].stack_size);
		if (hotspot_vm_has(vm, HS_THREAD_OWNER_ID))
			*next++ = plan(vm, addresses[i], HS_THREAD_OWNER_ID, &batch[i].owner_id);
		if (hotspot_vm_has(vm, HS_THREAD_LOCK_STACK))
			*next++ = plan(vm, addresses[i] + vm->members[HS_THREAD_LOCK_STACK].offset,
				       HS_LOCK_STACK_TOP, &batch[i].lock_stack_top);
	}
	reader->read_scattered(reader, reads, (size_t)(next - reads));
	for (size_t i = 0; i < count; i++)
		reads[i] = plan(vm, batch[i].os_thread, HS_OS_THREAD_ID, &batch[i].tid);
	reader->read_scattered(reader, reads, count);
	for (size_t i = 0; i < count; i++)
		if (reads[i].done && batch[i].tid > 0)
			array_push(&threads->list, batch[i]);
}

static void read_array(struct hotspot_threads *threads, const struct hotspot_reader *reader)
{
	uint64_t list = hotspot_get_static(reader, HS_THREADS), addresses[BATCH];
	uint64_t items = hotspot_get(reader, list, HS_THREADS_ITEMS);
	size_t total = hotspot_get(reader, list, HS_THREADS_LENGTH);

	for (size_t done = 0; done < MIN(total, MAX_THREADS); done += BATCH) {
		size_t count = MIN(total - done, BATCH);

		if (!hotspot_read(reader, items + done * sizeof(*addresses), addresses,
				  count * sizeof(*addresses)))
			return;
		add_batch(threads, reader, addresses, count);
	}
}

static void read_chain(struct hotspot_threads *threads, const struct hotspot_reader *reader)
{
	uint64_t next = hotspot_get_static(reader, HS_FIRST_THREAD), addresses[BATCH];

	for (size_t done = 0; next && done < MAX_THREADS; done += BATCH) {
		size_t count = 0;

		for (; next && count < BATCH; next = hotspot_get(reader, next, HS_THREAD_NEXT))
			addresses[count++] = next;
		add_batch(threads, reader, addresses, count);
	}
}

static int compare_tids(const void *left, const void *right)
{
	const struct hotspot_listed_thread *a = left, *b = right;

	return COMPARE(a->tid, b->tid);
}

bool hotspot_threads_refresh(struct hotspot_threads *threads, const struct hotspot_reader *reader)
{
	int64_t now_ns = clock_now_ns(), cpu_ns = clock_thread_cpu_ns();

	threads->limit.rate = TIME_SHARE;
	threads->limit.capacity_ns = BURST_NS;
	if (token_bucket_left(&threads->limit, now_ns) <= 0)
		return false;
	threads->list.count = 0;
	threads->listed_ns = now_ns;
	if (hotspot_vm_has(reader->vm, HS_THREADS))
		read_array(threads, reader);
	else
		read_chain(threads, reader);
	array_sort(&threads->list, compare_tids);
	/* Another thread may have made the reads, so each is paid for as well. */
	token_bucket_spend(&threads->limit,
			   clock_thread_cpu_ns() - cpu_ns + (int64_t)threads->list.count * NS_PER_US);
	return threads->list.count;
}

uint64_t hotspot_threads_find(const struct hotspot_threads *threads, pid_t tid)
{
	struct hotspot_listed_thread key = { .tid = tid };
	const struct hotspot_listed_thread *found =
		threads->list.count ?
			bsearch(&key, threads->list.items, threads->list.count, sizeof(key), compare_tids) :
			NULL;

	return found ? found->address : 0;
}

pid_t hotspot_threads_read_tid(const struct hotspot_reader *reader, uint64_t address)
{
	return (pid_t)hotspot_get(reader, hotspot_get(reader, address, HS_THREAD_OS), HS_OS_THREAD_ID);
}
