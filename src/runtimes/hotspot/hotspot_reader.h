/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reading a JVM's memory, on either the sampler thread or the collector thread.  A number that cannot be read
 * is 0, as is any member of a null pointer, so a chain of pointers needs a check only at its end.
 */
#pragma once

#include "process/late_read.h"
#include "runtimes/hotspot/hotspot_vm.h"

enum { HOTSPOT_MAX_SYMBOL_BYTES = 512 };

struct hotspot_reader {
	const struct hotspot_vm *vm;
	bool (*read)(const struct hotspot_reader *reader, uint64_t address, void *buffer, size_t size);
	void (*read_scattered)(const struct hotspot_reader *reader, struct scatter_read *reads, size_t count);
	void *context;
	pid_t tid;
	struct hotspot_stamp *stamp; /* if not NULL, each read is added to it */
};

struct hotspot_reader hotspot_reader_for_sampler(const struct hotspot_vm *vm, pid_t tid);
struct hotspot_reader hotspot_reader_for_collector(const struct hotspot_vm *vm, struct late_reader *late);

bool hotspot_read(const struct hotspot_reader *reader, uint64_t address, void *buffer, size_t size);
uint64_t hotspot_read_number(const struct hotspot_reader *reader, uint64_t address, size_t size);

static inline uint64_t hotspot_read_word(const struct hotspot_reader *reader, uint64_t address)
{
	return hotspot_read_number(reader, address, sizeof(uint64_t));
}

/* A member of the struct at `base`, and a static variable.  They are 0 in a version that lacks them. */
uint64_t hotspot_get(const struct hotspot_reader *reader, uint64_t base, enum hotspot_field field);
uint64_t hotspot_get_static(const struct hotspot_reader *reader, enum hotspot_field field);

/* These two read a C string and a Symbol, and cut them to fit. */
bool hotspot_read_text(const struct hotspot_reader *reader, uint64_t address, char *text, size_t size);
bool hotspot_read_symbol(const struct hotspot_reader *reader, uint64_t symbol, char *text, size_t size);

/* The Symbol at an index of a constant pool. */
uint64_t hotspot_pool_symbol(const struct hotspot_reader *reader, uint64_t pool, uint64_t index);

/* Turns "shop/Cart" into "shop.Cart", and drops what sets a generated class apart from run to run. */
void hotspot_tidy_class_name(char *name);

/* Bytes that hold numbers in HotSpot's encoding, of one to five bytes each. */
struct hotspot_stream {
	const unsigned char *next, *end;
	unsigned version;
	bool failed; /* it ran out, and has given zeros since */
};

uint8_t hotspot_stream_byte(struct hotspot_stream *stream);
uint32_t hotspot_stream_number(struct hotspot_stream *stream);
