/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Following machine code to learn the shape of its frame: for code without CFI, and to
 * find a frame pointer that no register gave.  The analysis takes both sides of each branch
 * and steps over calls.  It can be misled, so callers check its results against the stack.
 */
#pragma once

#include "symbols/cfi.h"
#include "unwind/symbolic.h"

struct insn_analysis_function {
	const struct arch *arch;
	struct code code;
	uint64_t start, end; /* both 0 if unknown */
};

/* A function's frame at one address. */
struct insn_analysis_frame {
	struct cfi_row row;  /* its CFA is CFI_UNKNOWN if the code has moved SP and kept no copy in sight */
	bool keeps_fp;	     /* FP is a frame pointer of the usual kind */
	bool has_fp;	     /* FP points into the frame */
	int32_t fp_distance; /* FP is at least this far above SP */
	uint32_t slack;	     /* and at most this much further: 0 for a frame of fixed size */
};

enum insn_analysis_reach { INSN_ANALYSIS_REACHES, INSN_ANALYSIS_MAY_REACH, INSN_ANALYSIS_CANNOT_REACH };

/* Finds the frame at `address` by following the code from the function's start. */
bool insn_analysis_from_start(const struct insn_analysis_function *function, uint64_t address,
			      struct insn_analysis_frame *frame);

/* Finds the row by following the code on to a return.  `calling`: `address` is a return address. */
bool insn_analysis_to_return(const struct insn_analysis_function *function, uint64_t address, bool calling,
			     struct cfi_row *row);

/* The same past a jump through a table, on the guess that the next instruction is one of its targets. */
bool insn_analysis_past_jump(const struct insn_analysis_function *function, uint64_t address, bool calling,
			     struct cfi_row *row);

/* Finds the row at a call in a function of unknown start, by trying the likely starts before it. */
bool insn_analysis_from_likely_start(const struct insn_analysis_function *function, uint64_t address,
				     struct cfi_row *row);

/*
 * Whether a call of the function leads to an address, by tail calls too.  If it does,
 * `frame_bytes` is how far above SP the CFA is there, or 0 if that is unknown.
 */
enum insn_analysis_reach insn_analysis_reach(const struct insn_analysis_function *function, uint64_t address,
					     uint64_t *frame_bytes);
