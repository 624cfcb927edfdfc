/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/futex_caller.h"

#include <string.h>

#include "base/macros.h"
#include "process/libc.h"

static enum resource_kind kind_of_function(const char *function)
{
	static const struct {
		const char *part;
		enum resource_kind kind;
	} names[] = {
		{ "pthread_mutex_", RESOURCE_MUTEX },	 { "::Mutex::lock", RESOURCE_MUTEX },
		{ "pthread_rwlock_", RESOURCE_RWLOCK },	 { "::RwLock::", RESOURCE_RWLOCK },
		{ "pthread_cond_", RESOURCE_CONDVAR },	 { "::Condvar::wait", RESOURCE_CONDVAR },
		{ "sem_wait", RESOURCE_SEMAPHORE },	 { "sem_timedwait", RESOURCE_SEMAPHORE },
		{ "sem_clockwait", RESOURCE_SEMAPHORE }, { "pthread_barrier_wait", RESOURCE_BARRIER },
		{ "pthread_join", RESOURCE_JOIN },	 { "pthread_timedjoin", RESOURCE_JOIN },
		{ "pthread_clockjoin", RESOURCE_JOIN },	 { "::Mutex>::lock", RESOURCE_MUTEX },
		{ "::RwLock>::", RESOURCE_RWLOCK },	 { "::Condvar>::wait", RESOURCE_CONDVAR },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strstr(function, names[i].part))
			return names[i].kind;
	return RESOURCE_FUTEX;
}

struct futex_caller futex_caller_classify(const struct futex_frame *frames, size_t count)
{
	enum { NEAR_FRAMES = 8 };
	struct futex_caller caller = { .kind = RESOURCE_FUTEX };

	/* i386 programs make system calls through the vdso. */
	for (; count && strstr(frames->module, "vdso"); count--)
		frames++;
	if (!count)
		return caller;

	bool from_library = libc_is_library(frames->module);

	caller.outside_libc = strcmp(frames->function, "syscall") == 0;
	for (size_t i = 1; i < count && !from_library; i++)
		caller.outside_libc |= libc_is_library(frames[i].module);
	for (size_t i = 0; i < MIN(count, NEAR_FRAMES) && caller.kind == RESOURCE_FUTEX; i++) {
		if (from_library && !caller.outside_libc && !libc_is_library(frames[i].module))
			break;
		caller.kind = kind_of_function(frames[i].function);
	}
	return caller;
}

static bool layout_is_credible(const struct futex *futex, struct futex_caller caller)
{
	if (futex->proof == FUTEX_PROOF_KERNEL || futex->proof == FUTEX_PROOF_RUNTIME)
		return true;
	if (caller.outside_libc)
		return false;
	if (caller.kind == futex->kind)
		return true;
	/* pthread_cond_wait ends by taking the mutex, so it can be blocked on either. */
	if (caller.kind == RESOURCE_CONDVAR)
		return futex->kind == RESOURCE_MUTEX && futex->proof == FUTEX_PROOF_LAYOUT;
	return caller.kind == RESOURCE_FUTEX && futex->proof != FUTEX_PROOF_CALLER;
}

bool futex_caller_expects_owner(struct futex_caller caller)
{
	return !caller.outside_libc && (caller.kind == RESOURCE_MUTEX || caller.kind == RESOURCE_RWLOCK ||
					caller.kind == RESOURCE_JOIN);
}

bool futex_caller_reconcile(struct futex *futex, struct futex_caller caller)
{
	bool credible = layout_is_credible(futex, caller);

	if (!credible)
		*futex = (struct futex){ .kind = caller.kind,
					 .word = futex->word,
					 .object = futex->word,
					 .shared = futex->shared };
	else if (futex->proof == FUTEX_PROOF_UNOWNED && caller.kind == RESOURCE_MUTEX)
		futex->proof = FUTEX_PROOF_LAYOUT;
	return credible;
}
