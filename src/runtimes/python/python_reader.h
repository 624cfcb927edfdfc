/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reads a Python process's memory through a cache of pages.  A system call costs far more than a further page
 * in the same call, so callers say what they will want, and the next miss fetches all of that at once.  Of a
 * page that is wanted, only that part is copied.  A page that is missed is copied whole.
 *
 * Any read may block, as memory_read does.  Each of wprof's threads has a reader of its own, so a thread that
 * is abandoned in a read leaves nothing half written.  A reader has a budget, and so ends any loop over a
 * target's pointers.
 */
#pragma once

#include "runtimes/python/python_runtime.h"

enum { PYTHON_WORD = 8, PYTHON_PAGE_BYTES = 4096, PYTHON_CACHED_PAGES = 256 };

/* Offsets in a page.  It is empty if `end` is 0. */
struct python_range {
	uint16_t start, end;
};

/* What one reading used without having asked for it, as a guess at what the next will. */
struct python_guess {
	uint32_t count;
	uint64_t pages[PYTHON_CACHED_PAGES / 2];
	struct python_range ranges[PYTHON_CACHED_PAGES / 2];
};

struct python_reader {
	const struct python_runtime *runtime;
	const uint32_t *at; /* the layout's offsets */
	unsigned minor;
	pid_t tid;
	int64_t budget; /* in bytes copied or examined */

	uint32_t count;
	uint16_t slots[2 * PYTHON_CACHED_PAGES]; /* a hash table of indexes of `pages`, plus one */
	struct python_page {
		uint64_t address;
		struct python_range range; /* what is in `bytes`, or is wanted there */
		struct python_range guess; /* what was guessed or has been used */
		enum { PAGE_WANTED, PAGE_FETCHED, PAGE_UNREADABLE } state;
		bool used, unforeseen; /* the second if it was guessed or missed */
	} pages[PYTHON_CACHED_PAGES];
	unsigned char bytes[PYTHON_CACHED_PAGES][PYTHON_PAGE_BYTES];
};

/* The calling thread's reader, empty and with a whole budget.  It reads through the thread `tid`. */
struct python_reader *python_reader_open(const struct python_runtime *runtime, pid_t tid);

/* Forgets what has been read, and renews the budget. */
void python_reader_restart(struct python_reader *reader);

void python_reader_renew_budget(struct python_reader *reader);

/* Takes from the budget.  False once that is spent. */
static inline bool python_reader_charge(struct python_reader *reader, size_t bytes)
{
	return (reader->budget -= (int64_t)bytes) >= 0;
}

void python_reader_want(struct python_reader *reader, uint64_t address, size_t size);
void python_reader_use_guess(struct python_reader *reader, const struct python_guess *guess);

/* Makes a guess from what has been read since the last. */
void python_reader_make_guess(struct python_reader *reader, struct python_guess *guess);

/* Reads all of a range, or fails. */
bool python_read(struct python_reader *reader, uint64_t address, void *buffer, size_t size);

/* A number of 1 to 8 bytes, without its sign; 0 if it cannot be read. */
uint64_t python_read_number(struct python_reader *reader, uint64_t address, size_t size);

static inline uint64_t python_word(struct python_reader *reader, uint64_t address)
{
	return python_read_number(reader, address, sizeof(uint64_t));
}

static inline uint64_t python_member(struct python_reader *reader, uint64_t object, enum python_field field)
{
	return python_word(reader, object + reader->at[field]);
}

static inline int32_t python_int_member(struct python_reader *reader, uint64_t object,
					enum python_field field)
{
	return (int32_t)python_read_number(reader, object + reader->at[field], sizeof(int32_t));
}

/* The word at an index after an object's header. */
static inline uint64_t python_body(struct python_reader *reader, uint64_t object, uint64_t index)
{
	return python_word(reader, object + reader->at[PY_OBJECT_BODY] + index * sizeof(uint64_t));
}

/* A reference in a frame, which from 3.14 has tags in its low bits. */
static inline uint64_t python_reference(struct python_reader *reader, uint64_t address)
{
	return python_word(reader, address) & ~(uint64_t)3;
}
