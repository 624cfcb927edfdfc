/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Steps over one Go frame within one stack.  Go's table gives each frame's size, so these need only the code
 * and the stack's copy.  `info` is that of the walk's current frame.
 */
#pragma once

#include "runtimes/go/go_pc_cache.h"
#include "unwind/walk.h"

/* What is known of an address of the process. */
struct go_pc_info go_frame_info_at(const struct walk *walk, uint64_t pc);

/* The frame's top, which is its caller's SP, if its own SP is `sp`. */
uint64_t go_frame_top(const struct walk *walk, const struct go_pc_info *info, uint64_t sp);

/* Moves to a place where the runtime says that Go code was left. */
enum step go_frame_resume(struct walk *walk, uint64_t pc, uint64_t sp);

/* The current frame's return address, if its top is `top`. */
bool go_frame_return_address(const struct walk *walk, const struct go_pc_info *info, uint64_t top,
			     uint64_t *pc);

/* The step from a frame whose top is known, from one whose own SP is, and from the current SP. */
enum step go_frame_leave_by_top(struct walk *walk, const struct go_pc_info *info, uint64_t top);
enum step go_frame_leave_by_sp(struct walk *walk, const struct go_pc_info *info, uint64_t sp);
enum step go_frame_leave(struct walk *walk, const struct go_pc_info *info);

/*
 * For a frame whose SP may have been aligned or replaced: steps only to a return address that follows a
 * direct call of this function.
 */
enum step go_frame_leave_with_proof(struct walk *walk, const struct go_pc_info *info);

/* For a blocked thread whose return address is only in the link register. */
enum step go_frame_leave_without_link(struct walk *walk, const struct go_pc_info *info);

/* For rawVforkSyscall, which keeps its return address in a register. */
enum step go_frame_leave_vfork(struct walk *walk, const struct go_pc_info *info);
