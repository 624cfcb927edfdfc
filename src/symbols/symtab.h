/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An image's symbols, from all of its tables and sorted by address.  An index is built at its first use. */
#pragma once

#include "symbols/image.h"

enum { SYMTAB_MAX_UNSIZED_BYTES = 4096, SYMTAB_MAX_AT_ADDRESS = 256 };

struct symbol {
	uint64_t address;
	const char *name; /* still mangled */
	uint32_t size;	  /* 0 if unknown, as is common in assembly code */
	bool local, weak;
};

struct symbol_span {
	const struct symbol *items;
	size_t count;
};

/* The function that contains `address`, under its most public name, or NULL.  Never just the nearest. */
const struct symbol *symtab_find_function(struct image *image, uint64_t address);

/* The functions that start where this one does, itself included, up to SYMTAB_MAX_AT_ADDRESS. */
struct symbol_span symtab_at_same_address(struct image *image, const struct symbol *function);

/* The variable that contains `address`, or NULL. */
const struct symbol *symtab_find_variable(struct image *image, uint64_t address);

/* Whether the symbol has this name, ignoring any "@VERSION" on either. */
bool symtab_is_named(const struct symbol *symbol, const char *name);

/* Whether other files can call a function of that name in the image.  It searches all the symbols. */
bool symtab_exports(struct image *image, const char *name);

/* Whether the image has more than its exported symbols. */
bool symtab_is_full(struct image *image);

/* Accepts NULL. */
void symtab_destroy(struct symtab *symtab);
