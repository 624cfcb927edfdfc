/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/futex_caller.h"

#include <string.h>

#include "base/macros.h"

static enum futex_kind kind_of_function(const char *function)
{
	static const struct {
		const char *part;
		enum futex_kind kind;
	} names[] = {
		{ "pthread_mutex_", FUTEX_KIND_MUTEX },	   { "::Mutex::lock", FUTEX_KIND_MUTEX },
		{ "pthread_rwlock_", FUTEX_KIND_RWLOCK },  { "::RwLock::", FUTEX_KIND_RWLOCK },
		{ "pthread_cond_", FUTEX_KIND_CONDVAR },   { "::Condvar::wait", FUTEX_KIND_CONDVAR },
		{ "sem_wait", FUTEX_KIND_SEMAPHORE },	   { "sem_timedwait", FUTEX_KIND_SEMAPHORE },
		{ "sem_clockwait", FUTEX_KIND_SEMAPHORE }, { "pthread_barrier_wait", FUTEX_KIND_BARRIER },
		{ "pthread_join", FUTEX_KIND_JOIN },	   { "pthread_timedjoin", FUTEX_KIND_JOIN },
		{ "pthread_clockjoin", FUTEX_KIND_JOIN },  { "::Mutex>::lock", FUTEX_KIND_MUTEX },
		{ "::RwLock>::", FUTEX_KIND_RWLOCK },	   { "::Condvar>::wait", FUTEX_KIND_CONDVAR },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strstr(function, names[i].part))
			return names[i].kind;
	return FUTEX_KIND_PLAIN;
}

static bool is_c_library(const char *module)
{
	static const char *const names[] = { "/libc.so", "/libc-2.", "/libpthread", "/ld-musl-" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strstr(module, names[i]))
			return true;
	return false;
}

struct futex_caller futex_caller_judge(const struct futex_frame *frames, size_t count)
{
	enum { NEAR_FRAMES = 8 };
	struct futex_caller caller = { 0 };

	/* i386 programs call through the vdso. */
	for (; count && strstr(frames->module, "vdso"); count--)
		frames++;
	if (!count)
		return caller;

	bool from_library = is_c_library(frames->module);

	caller.hand_made = strcmp(frames->function, "syscall") == 0;
	for (size_t i = 1; i < count && !from_library; i++)
		caller.hand_made |= is_c_library(frames[i].module);
	for (size_t i = 0; i < MIN(count, NEAR_FRAMES) && !caller.kind; i++) {
		if (from_library && !caller.hand_made && !is_c_library(frames[i].module))
			break;
		caller.kind = kind_of_function(frames[i].function);
	}
	return caller;
}

static bool layout_stands(const struct futex *futex, struct futex_caller caller)
{
	if (futex->proof == FUTEX_PROOF_KERNEL)
		return true;
	if (caller.hand_made)
		return false;
	if (caller.kind == futex->kind)
		return true;
	/* A condition variable's waiter ends by taking the mutex. */
	if (caller.kind == FUTEX_KIND_CONDVAR)
		return futex->kind == FUTEX_KIND_MUTEX && futex->proof == FUTEX_PROOF_LAYOUT;
	return caller.kind == FUTEX_KIND_PLAIN && futex->proof != FUTEX_PROOF_CALLER;
}

void futex_caller_reconcile(struct futex *futex, struct futex_caller caller)
{
	if (!layout_stands(futex, caller))
		*futex = (struct futex){ .kind = caller.kind, .word = futex->word, .object = futex->word };
	else if (futex->proof == FUTEX_PROOF_VACANT && caller.kind == FUTEX_KIND_MUTEX)
		futex->proof = FUTEX_PROOF_LAYOUT;
}
