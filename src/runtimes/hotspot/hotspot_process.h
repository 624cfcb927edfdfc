/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What is known about a JVM in one process.  The collector thread finds it and its threads, and publishes
 * them for the sampler thread.
 */
#pragma once

#include <stdatomic.h>

#include "runtimes/hotspot/hotspot_frames.h"
#include "runtimes/hotspot/hotspot_locks.h"
#include "unwind/walk.h"

/* A frame that the walk has stepped from, for when the frames get their names. */
struct hotspot_step {
	struct frame_place place;
	string_id blob_name;
	struct hotspot_scope interpreted;  /* or zeros */
	uint32_t first_scope, scope_count; /* of an nmethod */
	bool is_doubtful;
};

/* What the walk in progress remembers between its steps. */
struct hotspot_walk {
	bool begun;		      /* if not, the rest is left over from an earlier walk */
	struct hotspot_anchor anchor; /* of the next Java frames outwards, or zeros */
	struct hotspot_frame next;    /* to which the last step moved, if that is in the code cache */
	uint64_t thread;	      /* the JavaThread that an entry frame names, or 0 */
	ARRAY(struct hotspot_step) steps;
	frame_list named; /* which replace the walk's own, in one splice */
};

/* One JVM.  A process has another after an exec. */
struct hotspot_jvm {
	struct hotspot_vm vm;
	struct hotspot_locks locks; /* for the sampler thread */

	/* For the collector thread: */
	struct hotspot_code code;
	struct hotspot_heap heap;
	struct hotspot_threads threads;
	struct hotspot_walk walk;
	struct hotspot_jvm *previous; /* kept, since the sampler thread may be using it */
};

struct hotspot_process {
	_Atomic(struct hotspot_jvm *) jvm; /* once it has started; else NULL */

	/* For the collector thread: */
	struct unwind_process *unwind;
	uint64_t space_version;
	struct code_location library;
	enum { HOTSPOT_ABSENT, HOTSPOT_LOADED, HOTSPOT_STARTING, HOTSPOT_RUNNING } stage;
	struct hotspot_jvm *latest; /* or NULL */
	unsigned failures;
};

/* These three are operations of unwind/runtime.h. */
void *hotspot_process_create(struct unwind_process *unwind);
void hotspot_process_destroy(void *self);
void hotspot_process_begin_walk(struct walk *walk);

struct hotspot_jvm *hotspot_jvm_create(void);

/* Also destroys the previous ones.  Accepts NULL. */
void hotspot_jvm_destroy(struct hotspot_jvm *jvm);
