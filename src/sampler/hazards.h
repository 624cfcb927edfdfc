/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the sampler has learnt about the harm that an interrupt could do to a thread or its process. */
#pragma once

#include "sampler/sampler_state.h"
#include "sampler/syscall_restart.h"

/* The bits of enum hazard that apply to the thread. */
unsigned hazards_of(const struct sampler_state *sampler, const struct target_thread *thread,
		    const struct task_stat *stat);

/* For a thread that is seen for the first time, or has called exec: forgets what it did before. */
void hazards_begin_program(const struct sampler_state *sampler, struct target_thread *thread);

/* Whether a runnable thread shows signs that an interrupt would do harm just now. */
enum lazy_fact hazards_check_moment(const struct sampler_state *sampler, struct target_thread *thread,
				    const struct task_stat *stat, enum stop_advice advice);

/* A runnable thread was given no stack, so as not to interrupt it.  If that is common, tells the user. */
void hazards_note_spared(struct sampler_state *sampler, const struct target_thread *thread);

/* Before a runnable thread is interrupted despite its hazards: tells the user what may happen. */
void hazards_warn(struct sampler_state *sampler, const struct target_thread *thread, unsigned hazards);

/* Learns from the system call that a thread is blocked in.  The second may read its descriptors. */
void hazards_note_blocked(struct target_thread *thread, const struct task_stat *stat);
void hazards_inspect_blocked(struct sampler_state *sampler, struct target_thread *thread);

/* Learns from what an interrupt did to a system call.  `thread` is NULL if it is no longer watched. */
void hazards_note_restart(struct sampler_state *sampler, struct target_thread *thread,
			  const struct syscall_restart *restart);

/* See syscall_restart_has_own_filter. */
enum lazy_fact hazards_check_seccomp(struct target_thread *thread);

/*
 * A restarted system call that redoes its work would never finish if it were interrupted at each
 * tick, so the thread is left alone until the call returns (canary.sh's copies_whole_blocks).
 */
void hazards_begin_backoff(struct target_thread *thread, const struct syscall_verdict *verdict,
			   int64_t now_ns);
enum lazy_fact hazards_check_backoff(struct target_thread *thread, int64_t now_ns);
