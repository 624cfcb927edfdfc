/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * frameless: threads that block in wrappers without a frame, so that on aarch64 their caller is only in the
 * link register.  "once" makes its call in one place, and "twice" in two.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "target.h"

static int never;

FRAME void call_once_only(void)
{
	while (!finishing)
		syscall(SYS_futex, &never, FUTEX_WAIT_PRIVATE, 0, NULL);
}

FRAME void call_twice(void)
{
	syscall(SYS_gettid);
	while (!finishing)
		syscall(SYS_futex, &never, FUTEX_WAIT_PRIVATE, 0, NULL);
}

FRAME void *run_once(void *name)
{
	prctl(PR_SET_NAME, name);
	call_once_only();
	return NULL;
}

FRAME void *run_twice(void *name)
{
	prctl(PR_SET_NAME, name);
	call_twice();
	return NULL;
}

int main(void)
{
	static char once[] = "once", twice[] = "twice";
	pthread_t thread;

	require(!pthread_create(&thread, NULL, run_once, once) &&
			!pthread_create(&thread, NULL, run_twice, twice),
		"pthread_create");
	run_until_line();
	return 0;
}
