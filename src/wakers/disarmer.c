/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "wakers/disarmer.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"

enum { MOST_EVENTS = 256 };

/* It lies in memory that both processes share. */
struct disarmer {
	struct guarded_event {
		atomic_int fd;
		_Atomic uint64_t id; /* the kernel's; 0 in a free entry */
	} events[MOST_EVENTS];
	_Atomic int64_t deadline_ns;
	atomic_uint phase; /* goes up before and after the process disables the events */

	/* The process does not use these. */
	unsigned seen_phase;
	pid_t pid;
};

struct disarmer *disarmer_create(void)
{
	void *shared = mmap(NULL, sizeof(struct disarmer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);

	return shared == MAP_FAILED ? NULL : shared;
}

void disarmer_destroy(struct disarmer *disarmer)
{
	if (disarmer->pid > 0 && waitpid(disarmer->pid, NULL, __WALL | WNOHANG) == 0) {
		kill(disarmer->pid, SIGKILL);
		waitpid(disarmer->pid, NULL, __WALL);
	}
	munmap(disarmer, sizeof(*disarmer));
}

/*
 * wprof may be running after all, and give the descriptor's number to another event at any moment.  The calls
 * are direct, because a sanitizer's wrappers would go by what the descriptors were when this process began.
 */
static void disable(const struct guarded_event *event)
{
	int fd = event->id ? fcntl(event->fd, F_DUPFD_CLOEXEC, 0) : -1;
	uint64_t id;

	if (fd < 0)
		return;
	if (syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0 && id == event->id)
		syscall(SYS_ioctl, fd, PERF_EVENT_IOC_DISABLE, 0);
	syscall(SYS_close, fd);
}

/* Another thread may have held any lock when this process was made, so it makes only system calls. */
static void run_process(struct disarmer *disarmer, pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, "wprof-disarmer");
	setsid();
	while (getppid() == parent) {
		int64_t now_ns = clock_now_ns(), left_ns = disarmer->deadline_ns - now_ns;
		struct timespec pause = clock_timespec(left_ns > 0 ? left_ns : 2 * DISARMER_CHECK_IN_NS);

		if (left_ns <= 0) {
			disarmer->phase++;
			for (size_t i = 0; i < MOST_EVENTS; i++)
				disable(&disarmer->events[i]);
			disarmer->phase++;
		}
		nanosleep(&pause, NULL);
	}
	_exit(0);
}

/* The sampler tells the process from a target by its lack of an exit signal. */
bool disarmer_start(struct disarmer *disarmer)
{
	if (disarmer->pid > 0)
		return true;

	pid_t parent = getpid();

	disarmer_check_in(disarmer, clock_now_ns());

	pid_t pid = (pid_t)syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);

	if (pid == 0)
		run_process(disarmer, parent);
	disarmer->pid = pid;
	return pid > 0;
}

bool disarmer_add(struct disarmer *disarmer, int fd)
{
	struct guarded_event *event = disarmer->events;
	uint64_t id;

	while (event < disarmer->events + MOST_EVENTS && event->id)
		event++;
	if (event == disarmer->events + MOST_EVENTS || ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return false;
	event->fd = fd;
	event->id = id;
	return true;
}

void disarmer_remove(struct disarmer *disarmer, int fd)
{
	for (size_t i = 0; i < MOST_EVENTS; i++)
		if (disarmer->events[i].fd == fd)
			disarmer->events[i].id = 0;
}

bool disarmer_has_acted(const struct disarmer *disarmer)
{
	return disarmer->phase != disarmer->seen_phase;
}

bool disarmer_check_in(struct disarmer *disarmer, int64_t now_ns)
{
	disarmer->deadline_ns = now_ns + 2 * DISARMER_CHECK_IN_NS;

	unsigned phase = disarmer->phase;
	bool acted = phase != disarmer->seen_phase;

	disarmer->seen_phase = phase & ~1U;
	return acted;
}
