/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Following machine code to learn the shape of its frame: for code without CFI, and to
 * find a frame pointer that no register gave.  A trace takes both sides of each branch
 * and steps over calls.  It can be misled, so what it finds is checked against the stack.
 */
#pragma once

#include "arch/code.h"
#include "symbols/cfi.h"

struct insn_analysis_function {
	const struct arch *arch;
	struct code code;
	uint64_t start, end; /* both 0 if unknown */
};

/* A function's frame at one address. */
struct insn_analysis_frame {
	struct cfi_row row;
	bool has_fp;	     /* FP points into the frame, */
	int32_t fp_distance; /* at least so far above SP */
	bool fixed;	     /* SP moves only by amounts that the code states, so the distance is exact */
};

enum insn_analysis_reach { INSN_ANALYSIS_REACHES, INSN_ANALYSIS_MAY_REACH, INSN_ANALYSIS_CANNOT_REACH };

/* From the function's start to an address in it. */
bool insn_analysis_from_start(const struct insn_analysis_function *function, uint64_t address,
			      struct insn_analysis_frame *frame);

/* From an address to a return.  `calling`: the address follows a call that is in progress. */
bool insn_analysis_to_return(const struct insn_analysis_function *function, uint64_t address, bool calling,
			     struct cfi_row *row);

/* For a call in a function whose start is unknown: from the nearest thing before it that acts like one. */
bool insn_analysis_from_likely_start(const struct insn_analysis_function *function, uint64_t address,
				     struct cfi_row *row);

/*
 * Whether a call of the function leads to an address, by tail calls too.  If it does,
 * `frame_bytes` is how far above SP the CFA is there, or 0 if that is unknown.
 */
enum insn_analysis_reach insn_analysis_reach(const struct insn_analysis_function *function, uint64_t address,
					     uint64_t *frame_bytes);
