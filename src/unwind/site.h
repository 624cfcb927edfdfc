/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What is known of one address at which threads are found, or to which they return.
 * Each fact is worked out at its first use, and is then a lookup away for all processes.
 */
#pragma once

#include "base/table.h"
#include "symbols/address_space.h"
#include "unwind/insn_analysis.h"

enum site_kind {
	SITE_NO_CALL, /* nothing can return here */
	SITE_INTERRUPTED,
	SITE_DIRECT_CALL,
	SITE_INDIRECT_CALL, /* or any in generated code */
	SITE_SIGNAL_RETURN,
	SITE_FIBER_EXIT, /* where makecontext has a fiber's function return to */
};

struct site {
	struct image *image;
	uint64_t address; /* of PC in the image; for generated code, in the process */
	enum site_kind kind;
	uint64_t call_target;
	unsigned context_offset; /* of a signal's context, from SP */

	bool cfi_sought, has_cfi;
	struct cfi_row cfi;

	bool trace_sought;
	struct cfi_row *traced; /* or NULL */

	bool frame_sought;
	bool has_fp, fixed; /* as in struct insn_analysis_frame */
	int32_t fp_distance;
};

enum { SITES_RECENT = 2048 };

/* An address of one process, and its site. */
struct sighting {
	uint64_t pc, generation, bias;
	struct site *site; /* NULL: there is no code at the address */
};

struct sites {
	struct sighting recent[SITES_RECENT]; /* most frames are found here, with one probe */
	struct table by_address;
	struct table links;
	size_t trace_count; /* how often code has been traced, which is slow, since the last trim */
};

/* Whether a frame at one site can have been called from another. */
enum site_link { SITE_LINK_PROVEN, SITE_LINK_POSSIBLE, SITE_LINK_IMPOSSIBLE };

void sites_init(struct sites *sites);
void sites_deinit(struct sites *sites);

/* Before each walk.  Forgets all sites if there are too many.  Until then they stay where they are. */
void sites_trim(struct sites *sites);

/* A `generation` is not 0, and stands for a space while its code stays.  The result lasts one call. */
const struct sighting *sites_find(struct sites *sites, struct address_space *space, uint64_t generation,
				  uint64_t pc, bool interrupted);

/* Where the callee's function is unknown, a proof includes that its CFA lies `frame_bytes` above its SP. */
enum site_link sites_link(struct sites *sites, const struct site *callee, const struct site *caller,
			  uint64_t frame_bytes);

/* The row of the file's CFI, or NULL. */
const struct cfi_row *site_cfi_row(struct site *site);

/* A row made by tracing the code, or NULL.  Generated code is read from the thread's process. */
const struct cfi_row *site_traced_row(struct sites *sites, struct site *site, const struct arch *arch,
				      pid_t tid);

/* Sets `has_fp`, `fixed` and `fp_distance`. */
void site_seek_frame(struct site *site);

/* Whether this is the code with which a program or a thread starts, going by its instructions. */
bool site_is_start(const struct site *site);
