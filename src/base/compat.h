/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What glibc 2.28 and the headers of Linux 4.18 lack.  Since Linux 5.1 a call has one number on all CPUs. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif

#if !__GLIBC_PREREQ(2, 30)
static inline pid_t gettid(void)
{
	return (pid_t)syscall(SYS_gettid);
}
#endif

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#else
#include <linux/types.h>

struct open_how {
	__u64 flags, mode, resolve;
};

enum { RESOLVE_NO_MAGICLINKS = 0x02, RESOLVE_NO_SYMLINKS = 0x04, RESOLVE_IN_ROOT = 0x10 };
#endif
