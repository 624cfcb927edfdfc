/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The Go runtime of a live process, in its own terms: a `g` is a goroutine and an
 * `m` is a thread.  Each m has a g0, whose stack is the thread's own.  C code and
 * the scheduler run there, and goroutines each on a stack of theirs.
 *
 * The functions that take a `tid` read memory through it, and can block.
 */
#pragma once

#include "process/snapshot.h"
#include "runtimes/go/go_layout.h"

/* Holds no pointers, so a job can take a copy.  It never changes once it has been published. */
struct go_runtime {
	struct go_layout layout;
	uint64_t bias;
	uint64_t text, text_end; /* in the process */
	uint64_t all_m, all_g;	 /* the variables runtime.allm and runtime.allgs; 0 until located */
	uint64_t inode;
	bool nested; /* in another PID namespace, whose thread ids it uses */
};

enum go_status {
	GO_IDLE = 0,
	GO_RUNNABLE = 1,
	GO_DEAD = 6,
	GO_COPYSTACK = 8, /* its stack is being copied */
	GO_PREEMPTED = 9,
	GO_DEAD_EXTRA = 11,
};

/* Holds no padding, so that two readings can be compared. */
struct go_g {
	uint64_t address; /* 0: there is none */
	uint64_t stack_low, stack_high;
	uint64_t saved_sp, saved_pc; /* where it left its stack */
	uint64_t saved_lr;	     /* any link register then, if it had no frame; or 0 */
	uint64_t call_sp, call_pc;   /* where it entered a system call or C, or 0 */
	uint64_t start_pc;	     /* 0 in one that carries the callbacks of a thread made by C */
	uint64_t m;		     /* the thread that it is on, or 0 */
	uint64_t locked_m;	     /* the only thread that may run it, or 0 */
	uint32_t status, reason;
};

struct go_m {
	uint64_t g0, current_g, locked_g;
	uint64_t next;
	uint64_t vdso_sp, vdso_pc; /* of the caller of a function that is in the vdso, or 0 */
	uint64_t tid;
	uint64_t c_calls; /* in progress */
	uint64_t c_calls_made;
};

/*
 * What links the several stacks of a Go thread.  It changes as soon as the thread runs on, so it is
 * attached to the snapshot.
 */
struct go_state {
	uint64_t text, text_end; /* of the runtime that this state belongs to */
	struct go_g goroutine;	 /* the one on the thread, or else the one that is locked to it, or none */
	struct go_g g0;		 /* none if the walk cannot reach its stack */
	uint64_t vdso_sp, vdso_pc;
	bool late; /* read after the sample, so it only says which call of C the thread was in */
};

void go_state_store(const struct go_state *state, struct snapshot *snapshot);
bool go_state_load(struct go_state *state, const struct snapshot *snapshot);

/* How many bytes of g0's stack lie above an address in it. */
size_t go_state_g0_bytes(const struct go_state *state, const struct maps *maps, uint64_t from);

/* Finds all_m and all_g.  False if they cannot be found, as before the runtime has started. */
bool go_runtime_locate(struct go_runtime *runtime, pid_t tid);

/* Finds all_m alone, without changing the runtime.  0 before the runtime has started. */
uint64_t go_runtime_find_all_m(const struct go_runtime *runtime, pid_t tid);

/* Whether the runtime's code is still mapped, which it is not after an exec. */
bool go_runtime_is_mapped(const struct go_runtime *runtime, const struct maps *maps);

/* A thread's id as the runtime knows it, or 0. */
pid_t go_runtime_tid(const struct go_runtime *runtime, pid_t pid, pid_t tid);

bool go_read_word(pid_t tid, uint64_t address, uint64_t *word);
bool go_read_m(const struct go_runtime *runtime, pid_t tid, uint64_t address, struct go_m *m);
bool go_read_g(const struct go_runtime *runtime, pid_t tid, uint64_t address, struct go_g *g);

/* Decodes a g from a copy of its first layout.g_bytes. */
struct go_g go_parse_g(const struct go_runtime *runtime, uint64_t address, const void *copy);

static inline bool go_g_is_dead(const struct go_g *g)
{
	return g->status == GO_IDLE || g->status == GO_DEAD || g->status == GO_DEAD_EXTRA;
}

static inline bool go_g_holds(const struct go_g *g, uint64_t sp)
{
	return sp >= g->stack_low && sp < g->stack_high;
}

/* Adds the link register that a goroutine saved as it left its stack, if it did. */
static inline void go_g_restore_link(const struct go_g *g, const struct arch *arch,
				     struct registers *registers)
{
	if (g->saved_lr && arch_has_link_register(arch))
		registers_set(registers, arch->return_column, g->saved_lr);
}

static inline bool go_g_is_foreign(const struct go_g *g)
{
	return g->address && !g->start_pc;
}
