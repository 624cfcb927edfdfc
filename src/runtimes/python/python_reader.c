/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_reader.h"

#include <pthread.h>
#include <string.h>

#include "base/alloc.h"
#include "process/memory.h"

/* A read is charged at least READ_COST_BYTES, so the budget allows some 4,000 pages or 250,000 reads. */
enum { BUDGET_BYTES = 16 << 20, READ_COST_BYTES = 64, LOWEST_ADDRESS = 0x10000, ADDRESS_BITS = 56 };

static pthread_key_t reader_key;

static void create_key(void)
{
	if (pthread_key_create(&reader_key, free))
		abort();
}

static void empty(struct python_reader *reader)
{
	reader->count = 0;
	memset(reader->slots, 0, sizeof(reader->slots));
}

struct python_reader *python_reader_open(const struct python_runtime *runtime, pid_t tid)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_key);

	struct python_reader *reader = pthread_getspecific(reader_key);

	if (!reader) {
		reader = xmalloc(sizeof(*reader));
		pthread_setspecific(reader_key, reader);
	}
	reader->runtime = runtime;
	reader->at = runtime->layout.at;
	reader->minor = runtime->layout.minor;
	reader->tid = tid;
	python_reader_restart(reader);
	return reader;
}

void python_reader_restart(struct python_reader *reader)
{
	python_reader_renew_budget(reader);
	empty(reader);
}

void python_reader_renew_budget(struct python_reader *reader)
{
	reader->budget = BUDGET_BYTES;
}

static bool is_plausible(uint64_t address)
{
	return address >= LOWEST_ADDRESS && !(address >> ADDRESS_BITS);
}

/* The page that holds an address, which is added if it is new.  NULL if there is no room for it. */
static struct python_page *page_of(struct python_reader *reader, uint64_t address)
{
	uint64_t number = address / PYTHON_PAGE_BYTES;
	size_t slot = (number * 0x9e3779b97f4a7c15 >> 32) % COUNT_OF(reader->slots);

	for (; reader->slots[slot]; slot = (slot + 1) % COUNT_OF(reader->slots))
		if (reader->pages[reader->slots[slot] - 1].address == number * PYTHON_PAGE_BYTES)
			return &reader->pages[reader->slots[slot] - 1];
	if (reader->count == PYTHON_CACHED_PAGES)
		return NULL;
	reader->pages[reader->count] = (struct python_page){ number * PYTHON_PAGE_BYTES };
	reader->slots[slot] = (uint16_t)++reader->count;
	return &reader->pages[reader->count - 1];
}

/* The part of `size` bytes that lies in their first page. */
static struct python_range range_at(uint64_t address, size_t size)
{
	size_t start = address % PYTHON_PAGE_BYTES;

	return (struct python_range){ (uint16_t)start,
				      (uint16_t)(start + MIN(size, PYTHON_PAGE_BYTES - start)) };
}

static bool covers(struct python_range range, struct python_range part)
{
	return range.start <= part.start && part.end <= range.end;
}

static void widen(struct python_range *range, struct python_range more)
{
	*range = (struct python_range){ range->end ? MIN(range->start, more.start) : more.start,
					MAX(range->end, more.end) };
}

static void want_range(struct python_page *page, struct python_range range)
{
	if (page->state == PAGE_UNREADABLE || covers(page->range, range))
		return;
	widen(&page->range, range);
	page->state = PAGE_WANTED;
}

void python_reader_want(struct python_reader *reader, uint64_t address, size_t size)
{
	for (struct python_page *page; size && is_plausible(address) && (page = page_of(reader, address));) {
		struct python_range range = range_at(address, size);

		want_range(page, range);
		address += range.end - range.start;
		size -= range.end - range.start;
	}
}

void python_reader_use_guess(struct python_reader *reader, const struct python_guess *guess)
{
	for (size_t i = 0; i < guess->count; i++) {
		struct python_page *page = page_of(reader, guess->pages[i]);

		if (!page)
			return;
		want_range(page, guess->ranges[i]);
		widen(&page->guess, guess->ranges[i]);
		page->unforeseen = true;
	}
}

void python_reader_make_guess(struct python_reader *reader, struct python_guess *guess)
{
	guess->count = 0;
	for (size_t i = 0; i < reader->count && guess->count < COUNT_OF(guess->pages); i++) {
		struct python_page *page = &reader->pages[i];

		if (page->used && page->unforeseen) {
			guess->pages[guess->count] = page->address;
			guess->ranges[guess->count++] = page->guess;
		}
		page->used = page->unforeseen = false;
	}
}

static void fetch(struct python_reader *reader)
{
	struct scatter_read reads[PYTHON_CACHED_PAGES];
	size_t count = 0;

	for (size_t i = 0; i < reader->count; i++) {
		struct python_range range = reader->pages[i].range;

		if (reader->pages[i].state == PAGE_WANTED)
			reads[count++] = (struct scatter_read){ reader->pages[i].address + range.start,
								reader->bytes[i] + range.start,
								(size_t)(range.end - range.start) };
	}
	memory_read_scattered(reader->tid, reads, count);
	for (size_t i = 0, next = 0; next < count; i++)
		if (reader->pages[i].state == PAGE_WANTED)
			reader->pages[i].state = reads[next++].done ? PAGE_FETCHED : PAGE_UNREADABLE;
	python_reader_charge(reader, count * PYTHON_PAGE_BYTES);
}

/* The bytes of a range of the page that holds an address, or NULL. */
static const unsigned char *bytes_at(struct python_reader *reader, uint64_t address,
				     struct python_range range)
{
	if (!is_plausible(address))
		return NULL;

	struct python_page *page = page_of(reader, address);

	if (!page) {
		empty(reader);
		page = page_of(reader, address);
	}
	if (!covers(page->range, range)) {
		want_range(page, (struct python_range){ 0, PYTHON_PAGE_BYTES });
		page->unforeseen = true;
	}
	if (page->state == PAGE_WANTED)
		fetch(reader);
	if (page->state == PAGE_UNREADABLE)
		return NULL;
	widen(&page->guess, range);
	page->used = true;
	return reader->bytes[page - reader->pages] + range.start;
}

bool python_read(struct python_reader *reader, uint64_t address, void *buffer, size_t size)
{
	if (!python_reader_charge(reader, MAX(size, READ_COST_BYTES)))
		return false;
	if (size > PYTHON_PAGE_BYTES)
		python_reader_want(reader, address, size);
	while (size) {
		struct python_range range = range_at(address, size);
		size_t part = (size_t)(range.end - range.start);
		const unsigned char *bytes = bytes_at(reader, address, range);

		if (!bytes)
			return false;
		buffer = mempcpy(buffer, bytes, part);
		address += part;
		size -= part;
	}
	return true;
}

uint64_t python_read_number(struct python_reader *reader, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return python_read(reader, address, &number, size) ? number : 0;
}
