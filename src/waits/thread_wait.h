/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input and the output of resolver.h: one wait of one thread, and what has been found out about it. */
#pragma once

#include "base/clock.h"
#include "symbols/address_space.h"
#include "waits/probe/probe.h"
#include "waits/rate_limit.h"
#include "waits/registry.h"

enum { WAIT_LABEL_SIZE = 1024 };

/* The usual `valid_ns` of a result that can change while the thread sleeps. */
#define WAIT_VALID_NS NS_PER_S

struct thread_wait {
	struct registry_thread *thread;
	struct address_space *space;
	struct probed_wait *probed; /* NULL if the thread is in no wait that has a resource */
	int64_t since_ns;	    /* when it was first resolved */
	bool fresh;		    /* it has not been resolved yet */
	struct {
		struct rate_limit limit;
		char name[TASK_NAME_SIZE];
	} child; /* an awaited child that is not being sampled */
};

struct resolved_wait {
	char label[WAIT_LABEL_SIZE]; /* "" if the resource is unknown */
	enum resource_kind kind;
	uint64_t identity; /* this and the next two are as in struct resource */
	unsigned sockets;
	char pending[WAIT_LABEL_SIZE];

	struct registry_thread *blocker;
	pid_t external_pid; /* in place of `blocker`: a process that is not being sampled */
	bool exact;	    /* the blocker was read from the target or the kernel, and is no guess */
	struct time_range {
		int64_t from_ns, until_ns;
	} cause_times; /* a stack of the blocker's is the cause only if it was taken then */

	enum server_role role;
	bool own_pipe;	      /* it is on one pipe, whose other end the same process holds */
	struct endpoint peer; /* a thread that later waits on this endpoint becomes the blocker */
	int64_t valid_ns;     /* how long until it must be resolved again; 0 for never */
};
