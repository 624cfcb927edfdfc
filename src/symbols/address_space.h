/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which image lies where in a process.  An image is loaded when an address first falls in it. */
#pragma once

#include "symbols/image.h"
#include "process/maps.h"

struct space;

struct place {
	struct image *image; /* NULL: there is no code here */
	uint64_t bias;	     /* an address in the process, less the same in the image */
};

/* Touches nothing of `symbols` yet, so any thread may call it. */
struct space *space_create(struct symbols *symbols, pid_t pid);
void space_destroy(struct space *space);

/* Takes the maps that lookups go by from now on, and a thread through which to reach the process. */
void space_update(struct space *space, struct maps *maps, pid_t tid);

/* The latest maps, or NULL before the first. */
struct maps *space_maps(const struct space *space);

/* A number that no other space has, and that changes whenever the executable mappings do. */
uint64_t space_version(const struct space *space);

struct place space_find_code(struct space *space, uint64_t address);

/* The same for an address among a file's variables. */
struct place space_find_data(struct space *space, uint64_t address);

/*
 * Generated code moves and is replaced, so its frames are recorded by name.  This is
 * the address, in the JIT image, of the name that an address of the process has now.
 */
uint64_t space_name_jit_code(struct space *space, uint64_t address);
