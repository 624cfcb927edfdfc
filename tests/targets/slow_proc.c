/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Preloaded into wprof, this makes each read of an open proc file take 2 ms, as on a starved machine. */
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	usleep(2000);
	return syscall(SYS_pread64, fd, buf, nbytes, offset);
}
