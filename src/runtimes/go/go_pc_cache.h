/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A cache of what a walk needs to know about each address in Go code. */
#pragma once

#include "base/table.h"
#include "symbols/image.h"

/* The functions whose frames are special. */
enum go_role {
	GO_ROLE_NONE, /* the address is not in Go code */
	GO_ROLE_ORDINARY,
	GO_ROLE_THREAD_ROOT,
	GO_ROLE_GOEXIT,
	GO_ROLE_INJECTED,	    /* a signal handler made it look called by the interrupted instruction */
	GO_ROLE_SCHEDULER,	    /* the goroutine that entered the scheduler has left the thread */
	GO_ROLE_ASMCGOCALL,	    /* moves to g0, if it is not there */
	GO_ROLE_CALLED_BY_C,	    /* saves the registers that C expects back */
	GO_ROLE_CGOCALLBACK,	    /* moves from g0 to the goroutine */
	GO_ROLE_SYSTEMSTACK,	    /* calls a function on g0, and returns */
	GO_ROLE_MORESTACK,	    /* moves to g0 for good, and resumes the goroutine from there */
	GO_ROLE_MCALL,		    /* moves to g0 for good, to let another goroutine run */
	GO_ROLE_GOGO,		    /* moves from g0 to a goroutine for good */
	GO_ROLE_SYSTEMSTACK_SWITCH, /* never runs: its address marks a goroutine that is on g0 */
	GO_ROLE_CALLS_VDSO,	    /* calls the vdso, on g0 or in place */
	GO_ROLE_CLONE,		    /* a new thread begins in its middle */
	GO_ROLE_VFORK,		    /* has taken its return address off the stack, which the child will use */
	GO_ROLE_WRITES_SP,	    /* changes SP in some other way */
};

struct go_pc_info {
	enum go_role role;
	uint32_t frame_size;	/* without what the call pushed */
	uint32_t return_offset; /* how far below the frame's top the return address is; 0: in a register */
	uint32_t fp_offset;	/* the same for the caller's FP */
	uint64_t entry, end;	/* of the function, in the image */
	bool assembly;
	bool in_runtime; /* a function of the runtime, other than the one that runs the program */
};

void go_pc_cache_init(struct table *cache);

/* `image` may be NULL, or hold no Go: the role is then GO_ROLE_NONE. */
struct go_pc_info go_pc_cache_find(struct table *cache, const struct image *image, uint64_t address);

/* For an image whose table cannot be read: the role that a function's ELF symbol suggests. */
enum go_role go_pc_cache_role_of_symbol(const char *name);
