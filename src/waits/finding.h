/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What has been found out about one wait. */
#pragma once

#include "waits/descriptor.h"
#include "waits/roster.h"

enum { FINDING_LABEL_SIZE = 1024 };

struct finding {
	char label[FINDING_LABEL_SIZE]; /* "" if there is nothing to say */
	enum roster_post post;
	struct roster_thread *behind;
	pid_t outsider;	    /* instead of that: a process that is not part of the run */
	bool firm;	    /* the wait can end only through `behind`, so it may be part of a deadlock */
	bool own_pipe;	    /* it is on one pipe, whose other end its process holds too */
	struct end far_end; /* whoever comes to wait on this is behind the wait */
	int64_t life_ns;    /* the longest that all this may stand unchecked; 0 for good */
};
