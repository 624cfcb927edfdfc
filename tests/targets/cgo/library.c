/* SPDX-License-Identifier: GPL-3.0-or-later */
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

void onDataset(void); /* NOLINT(readability-identifier-naming): Go exports it */
int list_datasets(void);
void visit_datasets(void);

__attribute__((noinline)) static int query_pool(int fd)
{
	struct epoll_event event;
	sigset_t go_signals;
	sigemptyset(&go_signals);
	sigaddset(&go_signals, SIGURG); /* so that only a profiler can interrupt the call */
	return epoll_pwait(fd, &event, 1, 50, &go_signals) < 0;
}

int list_datasets(void)
{
	int fd = epoll_create1(0), interrupted = query_pool(fd);
	close(fd);
	return interrupted;
}

void visit_datasets(void)
{
	onDataset();
	__asm__ volatile(""); /* no tail call */
}
