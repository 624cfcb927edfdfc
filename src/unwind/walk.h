/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A walk up one snapshot's stack, as the code that takes its steps sees it.
 *
 * At each frame the walk looks up PC, records the frame, and offers it to the runtimes and then to the
 * native rules.  The first that knows the frame replaces the registers by the caller's.
 */
#pragma once

#include "base/macros.h"
#include "process/late_read.h"
#include "symbols/address_space.h"
#include "unwind/pc_cache.h"
#include "unwind/script_frames.h"

typedef ARRAY(struct unwind_frame) frame_list;

/* Where a frame lies.  It ends where the next one that has a higher SP begins.  A gap has zeros. */
struct frame_place {
	uint64_t sp, pc;
};

struct unwinder {
	struct symbols *symbols;
	enum unwind_engine engine;
	struct libunwind *libunwind;
	const struct runtime_ops *const *runtimes;
	uint32_t cookie_serial; /* a runtime counts this up to get a number that is unique in the run */
	struct pc_cache pc_cache;

	struct script_frames script_frames;
	struct late_reader reader; /* set to the thread of each walk, before the runtimes' begin_walk */
	struct strings notes;
	uint32_t notes_taken;

	frame_list frames; /* of the walk in progress, or the last; innermost first */
	struct frame_place places[UNWIND_MAX_FRAMES]; /* of each of those */
	size_t search_budget; /* in words: what that walk may still spend on searching for callers */
};

struct unwind_process {
	struct unwinder *unwinder;
	pid_t pid;
	struct address_space *space; /* for the collector thread alone */
	runtime_list runtimes;
};

enum { STACK_HINTS_OTHERS = 8 };

/* What the collector thread has learnt of a thread's stack, so that the sampler thread copies enough. */
struct stack_hints {
	_Atomic uint64_t top;	      /* no root has been seen above this, or 0 */
	_Atomic uint32_t reach_bytes; /* how much to copy of a stack whose end is unknown */

	/* Where walks went on in other stacks, or 0s. */
	_Atomic uint64_t others[STACK_HINTS_OTHERS];
	unsigned next_other, walks_without_others; /* for the collector thread alone */
};

struct unwind_thread {
	struct unwind_process *process;
	struct stack_hints hints;
	void *runtime_threads[]; /* in the order of the process's runtimes */
};

struct walk {
	struct unwinder *unwinder;
	struct unwind_thread *thread;
	const struct snapshot *snapshot;
	const struct arch *arch;
	struct address_space *space;
	uint64_t generation; /* see pc_cache_find */

	struct registers registers;    /* of the current frame; SP and PC are always known */
	bool pc_is_exact;	       /* PC is the next instruction to run, and not a return address */
	struct code_location location; /* of PC */
	struct pc_info *pc_info;
	size_t depth;				/* how many frames lie below the current one */
	bool met_generated_code;		/* in this frame or one below */
	void *runtime_process, *runtime_thread; /* the state of the runtime that is taking a step */

	unsigned switches;	   /* how often the walk has moved to a stack at a lower address */
	unsigned validation_depth; /* above 0 the walk only validates a candidate, and records nothing */
	bool fp_chain_validated;   /* the frame pointers from here to the root have been validated */

	bool complete; /* for name_frames: the last frame is a real root */
	enum retry_hint retry;
	uint64_t unmapped_pc; /* a return address that lay in no code, or 0 */
	uint64_t missed;      /* the last address that was wanted and is not in the snapshot, or 0 */
	bool missed_state;    /* a runtime wanted its record of the thread, which the snapshot lacks */
	bool outran_snapshot; /* some step lost frames after one of those two misses */
};

static inline uint64_t walk_pc(const struct walk *walk)
{
	return walk->registers.value[walk->arch->pc];
}

static inline uint64_t walk_sp(const struct walk *walk)
{
	return walk->registers.value[walk->arch->sp];
}

/* The current frame's address in its image: for a caller, within the call instruction. */
static inline uint64_t walk_address(const struct walk *walk)
{
	return walk_pc(walk) - walk->location.bias - !walk->pc_is_exact;
}

/* Moves to a caller of which only PC and SP are known.  Set any other registers afterwards. */
static inline void walk_move(struct walk *walk, uint64_t pc, uint64_t sp)
{
	walk->registers.known = 0;
	registers_set(&walk->registers, walk->arch->pc, pc);
	registers_set(&walk->registers, walk->arch->sp, sp);
	walk->pc_is_exact = false;
}

static inline bool walk_has_word(const struct walk *walk, uint64_t address)
{
	return snapshot_peek(walk->snapshot, address, walk->arch->word_size);
}

/* Reads a word of the snapshot.  If it is not there, sets `missed`. */
bool walk_word(struct walk *walk, uint64_t address, uint64_t *word);

/* Makes the frame with these registers the current one, unless its PC cannot be that of a frame. */
bool walk_enter(struct walk *walk, const struct registers *registers, bool pc_is_exact);

/* Whether the current frame is certainly a runtime's own, so that native rules must not be applied. */
bool walk_in_runtime(const struct walk *walk);

/* Asks for a better snapshot.  Only the first hint of a walk is kept. */
void walk_set_retry(struct walk *walk, enum retry_hint retry);

/* Records that frames are missing above the last one recorded. */
void walk_add_gap(struct walk *walk);

/*
 * For name_frames: replaces `removed` frames, from `index` on, by `count` others, innermost first.  They get
 * the place of the frame that was at `index`, or of the last.  One without an image is a gap; gaps that
 * meet are merged after the walk.  Past UNWIND_MAX_FRAMES the outermost frames are dropped, and the stack
 * is truncated.
 */
void walk_splice(struct walk *walk, size_t index, size_t removed, const struct unwind_frame *frames,
		 size_t count);

/* Adds a sentence to the run's notes, unless it is there.  It should not vary by process. */
void unwinder_note(struct unwinder *unwinder, const char *format, ...) PRINTF_LIKE(2);
