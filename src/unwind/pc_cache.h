/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What is known of one address at which threads are found, or to which they return.
 * Each fact is worked out at its first use, and is then a lookup away for all processes.
 */
#pragma once

#include "base/table.h"
#include "symbols/address_space.h"
#include "unwind/insn_analysis.h"

enum pc_kind {
	PC_AFTER_NO_CALL, /* nothing can return here */
	PC_EXACT,
	PC_AFTER_DIRECT_CALL,
	PC_AFTER_INDIRECT_CALL, /* or any in generated code */
	PC_SIGNAL_RETURN,
	PC_FIBER_EXIT, /* where makecontext has a fiber's function return to */
};

struct pc_info {
	struct image *image;
	uint64_t address; /* of PC in the image; for generated code, in the process */
	enum pc_kind kind;
	uint64_t call_target;
	unsigned context_offset; /* of a signal's context, from SP */

	bool cfi_looked_up, has_cfi;
	struct cfi_row cfi;

	bool analysis_done;
	struct cfi_row *analyzed; /* or NULL */

	bool frame_analyzed;
	bool has_fp, fixed; /* as in struct insn_analysis_frame */
	int32_t fp_distance;
};

enum { PC_CACHE_RECENT = 2048 };

/* An address of one process, and its site. */
struct pc_cache_entry {
	uint64_t pc, generation, bias;
	struct pc_info *info; /* NULL: there is no code at the address */
};

struct pc_cache {
	struct pc_cache_entry recent[PC_CACHE_RECENT]; /* most frames are found here, with one probe */
	struct table by_address;
	struct table links;
	size_t analysis_count; /* how often code has been traced, which is slow, since the last trim */
};

/* Whether a frame at one site can have been called from another. */
enum call_link { CALL_LINK_PROVEN, CALL_LINK_POSSIBLE, CALL_LINK_IMPOSSIBLE };

void pc_cache_init(struct pc_cache *cache);
void pc_cache_deinit(struct pc_cache *cache);

/* Before each walk.  Forgets all sites if there are too many.  Until then they stay where they are. */
void pc_cache_trim(struct pc_cache *cache);

/* A `generation` is not 0, and stands for a space while its code stays.  The result lasts one call. */
const struct pc_cache_entry *pc_cache_find(struct pc_cache *cache, struct address_space *space,
					   uint64_t generation, uint64_t pc, bool pc_is_exact);

/* Where the callee's function is unknown, a proof includes that its CFA lies `frame_bytes` above its SP. */
enum call_link pc_cache_link(struct pc_cache *cache, const struct pc_info *callee,
			     const struct pc_info *caller, uint64_t frame_bytes);

/* The row of the file's CFI, or NULL. */
const struct cfi_row *pc_cache_cfi_row(struct pc_info *info);

/* A row made by tracing the code, or NULL.  Generated code is read from the thread's process. */
const struct cfi_row *pc_cache_analyzed_row(struct pc_cache *cache, struct pc_info *info,
					    const struct arch *arch, pid_t tid);

/* Sets `has_fp`, `fixed` and `fp_distance`. */
void pc_cache_analyze_frame(struct pc_info *info);

/* Whether this is the code with which a program or a thread starts, going by its instructions. */
bool pc_cache_is_start(const struct pc_info *info);
