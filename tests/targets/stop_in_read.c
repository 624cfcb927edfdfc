/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Preloaded into wprof, this stops it in the middle of a tick once the file stop-now appears. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	if (unlink("stop-now") == 0)
		raise(SIGSTOP);
	return syscall(SYS_pread64, fd, buf, nbytes, offset);
}
