/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A session profiles live processes: it owns a sampler, and the collector thread that turns the sampler's
 * events into a profile.  These functions are for the main thread, which must block SIGCHLD first.
 * Warnings are added to the profile as notes.
 */
#pragma once

#include "collect/config.h"
#include "profile/profile.h"
#include "sampler/sampler.h"

/* Samples nothing yet.  Fails if the capture mode cannot work here.  The session borrows the profile. */
struct session *session_create(const struct collect_config *config, struct profile *profile,
			       struct error *error);

/* Not if session_finish has returned false.  Accepts NULL. */
void session_destroy(struct session *session);

/* Returns the time at which the run began, or -1.  From then on, only the session writes the profile. */
int64_t session_start(struct session *session, const struct sampler_targets *targets, struct error *error);

/* One of them is readable once the time is up, every target has gone, or a dump is complete. */
void session_end_fds(const struct session *session, int fds[2]);

/* Around a stop of wprof itself.  session_pause returns when no thread is traced. */
void session_pause(struct session *session);
void session_resume(struct session *session);

/* Turns on the config's `wakers`, in a session that has `waits`. */
void session_seek_wakers(struct session *session);

/* Ends the sampling, and never waits long.  Returns whether it had ended because every target had gone. */
bool session_stop(struct session *session);

/*
 * After session_stop: waits until the last event is in the profile, and completes its summary with the CPU
 * time of the children that wprof has reaped.  Once `interrupted` has returned true, the stacks that are
 * left count as lost.  False if the collector thread is stuck, as on a dead mount: the profile then has
 * what there was, and that thread may yet wake and write to it.
 */
bool session_finish(struct session *session, int64_t reaped_cpu_us, bool (*interrupted)(void *context),
		    void *context);

/* The launched command's wait status if it died while traced, so that the sampler had to reap it; else -1. */
int session_command_status(void);
