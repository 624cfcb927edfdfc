/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which image lies where in a process.  An image is loaded when an address first falls in it. */
#pragma once

#include "process/maps.h"
#include "symbols/image.h"

struct address_space;

/* Any thread may call this, since it changes nothing in `symbols`. */
struct address_space *address_space_create(struct symbols *symbols, pid_t pid);
void address_space_destroy(struct address_space *space);

/* Sets the maps that lookups use from now on, and a thread through which to reach the process. */
void address_space_update(struct address_space *space, struct maps *maps, pid_t tid);

/* The latest maps, or NULL before the first. */
struct maps *address_space_maps(const struct address_space *space);

/* A number that no other space has, and that changes whenever the executable mappings do. */
uint64_t address_space_version(const struct address_space *space);

struct code_location address_space_find_code(struct address_space *space, uint64_t address);

/* Says where a runtime's generated code can grow to, which the maps show only some time later. */
void address_space_reserve_generated(struct address_space *space, struct image_range range);

/* The name of the variable that holds an address, or NULL; and the offset into it.  The caller frees it. */
char *address_space_find_variable(struct address_space *space, uint64_t address, uint64_t *offset);

/* The root directories that all spaces share, to pass to fs_context_update. */
struct roots *address_space_roots(const struct address_space *space);
