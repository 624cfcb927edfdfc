/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns the locations of a pprof sample into the words of a stack.  Each location is decoded once. */
#pragma once

#include "formats/pprof_index.h"
#include "formats/stack_parser.h"

/* Zeroed but for the first two members, it is ready. */
struct pprof_stacks {
	struct pprof_index *index;
	struct stack_parser *parser;
	ARRAY(struct stack_word) words; /* of the locations decoded so far, each innermost first */
};

/* Appends to the parser's words those of a sample's packed location ids, innermost first. */
void pprof_stacks_add_locations(struct pprof_stacks *stacks, struct proto_bytes ids);

void pprof_stacks_deinit(struct pprof_stacks *stacks);
