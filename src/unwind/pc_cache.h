/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A cache of what is known about each address at which threads are found, or to which they return.  Each
 * fact is worked out at its first use, and is shared by all processes that map the image.
 */
#pragma once

#include "base/table.h"
#include "symbols/address_space.h"
#include "unwind/insn_analysis.h"

enum pc_kind {
	PC_AFTER_NO_CALL, /* not a valid return address */
	PC_EXACT,
	PC_AFTER_DIRECT_CALL,
	PC_AFTER_INDIRECT_CALL, /* or any return address in generated code */
	PC_SIGNAL_RETURN,
	PC_FIBER_EXIT, /* where makecontext has a fiber's function return to */
};

struct pc_info {
	struct image *image;
	uint64_t address; /* of PC in the image; for generated code, in the process */
	enum pc_kind kind;
	uint64_t call_target;	 /* as in struct instruction */
	unsigned context_offset; /* of a signal's context, from SP */

	bool cfi_looked_up, has_cfi;
	struct cfi_row cfi;

	bool analysis_done;
	struct cfi_row *analyzed; /* or NULL */

	bool frame_analyzed;
	bool frame_reached; /* the analysis found its way here from the function's start */
	bool has_fp;	    /* these three are as in struct insn_analysis_frame */
	int32_t fp_distance;
	uint32_t slack;
};

enum { PC_CACHE_RECENT = 2048 };

/* An address of one process, and what is known of it. */
struct pc_cache_entry {
	uint64_t pc, generation, bias;
	struct pc_info *info; /* NULL: there is no code at the address */
};

struct pc_cache {
	struct pc_cache_entry recent[PC_CACHE_RECENT]; /* most frames are found here, with one probe */
	struct table by_address;
	struct table links, calls;
	size_t analysis_count; /* analyses of machine code, which are slow, since the last trim */
};

/* Whether a frame at one address can have been called from another. */
enum call_link { CALL_LINK_PROVEN, CALL_LINK_POSSIBLE, CALL_LINK_IMPOSSIBLE };

void pc_cache_init(struct pc_cache *cache);
void pc_cache_deinit(struct pc_cache *cache);

/* Call this before each walk.  Empties the cache if it is full; until then a pc_info stays valid. */
void pc_cache_trim(struct pc_cache *cache);

/*
 * `generation` is not 0, and identifies an address space for as long as its code is unchanged.  The entry
 * lasts until the next call.
 */
const struct pc_cache_entry *pc_cache_find(struct pc_cache *cache, struct address_space *space,
					   uint64_t generation, uint64_t pc, bool pc_is_exact);

/* If the callee's function is unknown, a proof also needs its CFA to lie `frame_bytes` above its SP. */
enum call_link pc_cache_link(struct pc_cache *cache, const struct pc_info *callee,
			     const struct pc_info *caller, uint64_t frame_bytes);

/* The return address in its image of the one direct call of the callee by the function at `entry`, or 0. */
uint64_t pc_cache_only_call(struct pc_cache *cache, const struct pc_info *callee,
			    const struct pc_info *entry);

/* The row of the file's CFI; NULL if there is none, or if the code shows it to be wrong. */
const struct cfi_row *pc_cache_cfi_row(struct pc_info *info);

/* A row made by analysing the code, or NULL.  Generated code is read from the process of `tid`. */
const struct cfi_row *pc_cache_analyzed_row(struct pc_cache *cache, struct pc_info *info,
					    const struct arch *arch, pid_t tid);

/* Sets `has_fp`, `fp_distance` and `slack`. */
void pc_cache_analyze_frame(struct pc_info *info);

/*
 * How far FP is above SP, but for `slack`, or false if the function keeps no frame pointer.  Where the code
 * cannot be followed, CFI that saves FP beside the return address is taken to show one.
 */
bool pc_cache_fp_distance(struct pc_info *info, int32_t *distance);

/* Whether this is the code with which a program or a thread starts, going by its instructions. */
bool pc_cache_is_start(const struct pc_info *info);
