/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_reader.h"

#include <string.h>

#include "base/macros.h"
#include "runtimes/hotspot/hotspot_stamp.h"

enum { TEXT_STEP_BYTES = 64, MAX_NUMBER_BYTES = 5, FIRST_HIGH_BYTE = 192, BITS_PER_HIGH_BYTE = 6 };

static bool read_now(const struct hotspot_reader *reader, uint64_t address, void *buffer, size_t size)
{
	return memory_read(reader->tid, address, buffer, size) == size;
}

static void read_scattered_now(const struct hotspot_reader *reader, struct scatter_read *reads, size_t count)
{
	memory_read_scattered(reader->tid, reads, count);
}

struct hotspot_reader hotspot_reader_for_sampler(const struct hotspot_vm *vm, pid_t tid)
{
	return (struct hotspot_reader){ vm, read_now, read_scattered_now, .tid = tid };
}

static bool read_late(const struct hotspot_reader *reader, uint64_t address, void *buffer, size_t size)
{
	return late_read(reader->context, address, buffer, size);
}

static void read_scattered_late(const struct hotspot_reader *reader, struct scatter_read *reads, size_t count)
{
	late_read_scattered(reader->context, reads, count);
}

struct hotspot_reader hotspot_reader_for_collector(const struct hotspot_vm *vm, struct late_reader *late)
{
	return (struct hotspot_reader){ vm, read_late, read_scattered_late, .context = late };
}

bool hotspot_read(const struct hotspot_reader *reader, uint64_t address, void *buffer, size_t size)
{
	if (!address || !reader->read(reader, address, buffer, size))
		return false;
	if (reader->stamp)
		hotspot_stamp_add(reader->stamp, address, buffer, size);
	return true;
}

uint64_t hotspot_read_number(const struct hotspot_reader *reader, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return hotspot_read(reader, address, &number, size) ? number : 0;
}

uint64_t hotspot_get(const struct hotspot_reader *reader, uint64_t base, enum hotspot_field field)
{
	const struct hotspot_member *member = &reader->vm->members[field];

	return base && member->size ? hotspot_read_number(reader, base + member->offset, member->size) : 0;
}

uint64_t hotspot_get_static(const struct hotspot_reader *reader, enum hotspot_field field)
{
	const struct hotspot_member *member = &reader->vm->members[field];

	return member->is_static ? hotspot_read_number(reader, member->offset, member->size) : 0;
}

/* No step crosses into another page, which may be unreadable. */
bool hotspot_read_text(const struct hotspot_reader *reader, uint64_t address, char *text, size_t size)
{
	for (size_t done = 0, step; done < size - 1; done += step) {
		step = MIN(size - 1 - done, TEXT_STEP_BYTES - (address + done) % TEXT_STEP_BYTES);
		if (!hotspot_read(reader, address + done, text + done, step))
			return false;
		if (memchr(text + done, '\0', step))
			return true;
	}
	text[size - 1] = '\0';
	return true;
}

bool hotspot_read_symbol(const struct hotspot_reader *reader, uint64_t symbol, char *text, size_t size)
{
	size_t length = hotspot_get(reader, symbol, HS_SYMBOL_LENGTH);

	length = MIN(length, size - 1);
	text[length] = '\0';
	return length &&
	       hotspot_read(reader, symbol + reader->vm->members[HS_SYMBOL_BODY].offset, text, length) &&
	       strlen(text) == length;
}

uint64_t hotspot_pool_symbol(const struct hotspot_reader *reader, uint64_t pool, uint64_t index)
{
	uint64_t slots = pool + reader->vm->sizes[HS_TYPE_POOL];

	return pool && index ? hotspot_read_word(reader, slots + index * sizeof(uint64_t)) : 0;
}

void hotspot_tidy_class_name(char *name)
{
	static const char lambda[] = "$$Lambda";
	char *address = strstr(name, "+0x"), *serial = strstr(name, "$$Lambda$");

	if (address)
		*address = '\0';
	if (serial)
		serial[sizeof(lambda) - 1] = '\0';
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
}

uint8_t hotspot_stream_byte(struct hotspot_stream *stream)
{
	stream->failed |= stream->next == stream->end;
	return stream->failed ? 0 : *stream->next++;
}

/* From JDK 20 no byte of a number is 0: each is stored plus one. */
uint32_t hotspot_stream_number(struct hotspot_stream *stream)
{
	uint32_t number = 0, excess = stream->version >= 20;

	for (unsigned i = 0; i < MAX_NUMBER_BYTES; i++) {
		uint32_t byte = hotspot_stream_byte(stream);

		number += (byte - excess) << i * BITS_PER_HIGH_BYTE;
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return stream->failed ? 0 : number;
}
