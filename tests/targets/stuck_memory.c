/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * stuck_memory: until a line is read, any read of one thread's stack blocks, as reads do while
 * a process holds its mmap lock.  Prints "unsupported" where userfaultfd cannot arrange that.
 */
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "target.h"

enum { PAGE = 4096, STACK_SIZE = 32 * PAGE };

static sem_t trapped;
static int fault_fd;
static void *stack;

FRAME void *trap(void *unused)
{
	char pages[3 * PAGE];
	char *page = pages + PAGE - (uintptr_t)pages % PAGE;
	struct uffdio_register range = { { (uintptr_t)stack, STACK_SIZE }, UFFDIO_REGISTER_MODE_MISSING, 0 };

	madvise(page, PAGE, MADV_DONTNEED);
	require(ioctl(fault_fd, UFFDIO_REGISTER, &range) == 0, "UFFDIO_REGISTER");
	sem_post(&trapped);
	while (!finishing)
		pause();
	return unused;
}

int main(void)
{
	pthread_attr_t own_stack;
	pthread_t thread;

	fault_fd = (int)syscall(SYS_userfaultfd, 0);
	if (fault_fd < 0 || ioctl(fault_fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API })) {
		say("unsupported");
		return 0;
	}
	sem_init(&trapped, 0, 0);
	stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
		     0);
	pthread_attr_init(&own_stack);
	pthread_attr_setstack(&own_stack, stack, STACK_SIZE);
	pthread_create(&thread, &own_stack, trap, NULL);
	sem_wait(&trapped);
	say("ready");
	await_line();
	close(fault_fd);
	say("freed");
	await_line();
	return 0;
}
