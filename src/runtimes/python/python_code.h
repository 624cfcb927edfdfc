/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Names and lines for frames, through a cache of code objects.  A new code object often gets the address of
 * a freed one, and its strings the addresses of the old strings.  So each use of an entry compares the
 * characters of its name and file.  One thread at a time uses a cache, which stays sound if that thread is
 * abandoned in a read.
 */
#pragma once

#include "base/table.h"
#include "runtimes/python/python_frame.h"

enum { PYTHON_CODE_PARTS = 3 };

struct python_code {
	char *function; /* "cart.Cart.total"; NULL until the entry is whole */
	char *file;
	bool is_coroutine;
	uint32_t mark; /* for the caller of python_codes_describe, which zeroes it */

	char *name; /* as the code object has it */
	int32_t first_line;
	uint64_t parts[PYTHON_CODE_PARTS]; /* where its name, file and table of lines last were */
	uint32_t lines_bytes;		   /* the size of that table */
	uint64_t lines_hash;
	unsigned matches;	   /* readings that have found the same name, file and lines again */
	bool replaced;		   /* a reading has found others */
	uint64_t checked;	   /* python_codes.serial when it last matched the target */
	uint64_t last_instruction; /* of a frame in that call, so that recursion costs little */
	unsigned last_line;
};

struct python_codes {
	struct table table;
	size_t bytes;
	uint64_t serial;
	ARRAY(uint8_t) lines; /* room for one table */
};

void python_codes_init(struct python_codes *codes);
void python_codes_deinit(struct python_codes *codes);

/*
 * Whether the frames may be described after their thread has been let go.  That holds if several readings
 * have found each code object the same, and none has found another at its address.
 */
bool python_codes_are_settled(const struct python_codes *codes, const struct python_reader *reader,
			      const python_frame_list *frames);

/*
 * Gives each frame its code, which lasts until the next call, and its line.  It removes the frames that
 * Python itself does not show.  At one that is no frame it cuts the list short, and returns false.
 * If the call is `late`, it does so too at a code object that has changed.
 */
bool python_codes_describe(struct python_codes *codes, struct python_reader *reader,
			   python_frame_list *frames, bool late);
