/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/pty.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
	CHUNK_BYTES = 16 << 10,
	MAX_SPOOL_BYTES = 256 << 20,
	MAX_LAST_CHUNKS = 256, /* more than a pseudo-terminal holds; a daemon could write for ever */
};

struct pty {
	int terminal, master;
	int slave; /* kept open, so that the master never reports a hangup */
	bool terminal_gone;
	pid_t stopped_job;
	char typed[4096]; /* what the command's terminal had no room for */
	size_t typed_size;

	int spool, stop_event;
	pthread_t spooler;
	bool spooling;
	_Atomic off_t spooled;
	off_t read_up_to, replayed;
	atomic_bool full;
	char chunk[CHUNK_BYTES]; /* belongs to the spooler thread while that runs */
	size_t unspooled_size;	 /* bytes in `chunk` that the spool had no room for */
};

/* The spool is on a disk if possible, since a command's output may be large. */
static int open_spool(void)
{
	int fd = open(getenv("TMPDIR") ?: "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	return fd >= 0 ? fd : memfd_create("wprof-output", MFD_CLOEXEC);
}

static void *spool_output(void *context)
{
	struct pty *pty = context;
	struct pollfd fds[] = { { pty->master, POLLIN, 0 }, { pty->stop_event, POLLIN, 0 } };

	while (!fds[1].revents) {
		if (poll(fds, COUNT_OF(fds), -1) <= 0 || !fds[0].revents)
			continue;

		ssize_t size = read(pty->master, pty->chunk, CHUNK_BYTES);

		if (size <= 0) {
			/* The master fails only after a vhangup, since the slave is kept open. */
			if (size == 0 || errno != EAGAIN)
				break;
		} else if (pty->spooled < MAX_SPOOL_BYTES &&
			   pwrite(pty->spool, pty->chunk, (size_t)size, pty->spooled) == size) {
			pty->spooled += size;
		} else {
			pty->unspooled_size = (size_t)size;
			pty->full = true;
			break;
		}
	}
	return NULL;
}

static bool open_pair(struct pty *pty)
{
	struct termios modes;
	char path[64];

	pty->master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (pty->master < 0 || grantpt(pty->master) || unlockpt(pty->master) ||
	    ptsname_r(pty->master, path, sizeof(path)))
		return false;
	pty->slave = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC);
	pty_resize(pty);
	return pty->slave >= 0 && tcgetattr(pty->terminal, &modes) == 0 &&
	       tcsetattr(pty->slave, TCSANOW, &modes) == 0;
}

static bool start_spooling(struct pty *pty)
{
	sigset_t all, old;

	pty->spool = open_spool();
	pty->stop_event = eventfd(0, EFD_CLOEXEC);
	if (pty->spool < 0 || pty->stop_event < 0)
		return false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	errno = pthread_create(&pty->spooler, NULL, spool_output, pty);
	pty->spooling = errno == 0;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return pty->spooling;
}

static void release(struct pty *pty)
{
	auto_close(&pty->stop_event);
	auto_close(&pty->spool);
	auto_close(&pty->slave);
	auto_close(&pty->master);
	free(pty);
}

struct pty *pty_create(int terminal_fd, struct error *error)
{
	struct pty *pty = xcalloc(1, sizeof(*pty));

	pty->terminal = terminal_fd;
	pty->slave = pty->spool = pty->stop_event = -1;
	if (!open_pair(pty) || !start_spooling(pty)) {
		error_errno(error, "cannot give the command a terminal of its own (--no-live needs none)");
		release(pty);
		return NULL;
	}
	return pty;
}

int pty_slave(const struct pty *pty)
{
	return pty->slave;
}

/* The command's terminal has processed this output already, so the real one must not. */
static void show(const struct pty *pty, const char *bytes, size_t size)
{
	struct termios modes, raw;
	bool ours = tcgetpgrp(pty->terminal) == getpgrp() && tcgetattr(pty->terminal, &modes) == 0;

	if (ours) {
		raw = modes;
		raw.c_oflag &= ~(tcflag_t)OPOST;
		tcsetattr(pty->terminal, TCSANOW, &raw);
	}
	while (size > 0) {
		ssize_t written = TEMP_FAILURE_RETRY(write(pty->terminal, bytes, size));

		if (written <= 0)
			break;
		bytes += written;
		size -= (size_t)written;
	}
	if (ours)
		tcsetattr(pty->terminal, TCSANOW, &modes);
}

/* Returns whether the output left the cursor within a line. */
static bool replay(struct pty *pty)
{
	char chunk[CHUNK_BYTES], last = '\n';

	for (off_t end = pty->spooled; pty->replayed < end;) {
		ssize_t size = pread(pty->spool, chunk, MIN(sizeof(chunk), (size_t)(end - pty->replayed)),
				     pty->replayed);

		if (size <= 0)
			break;
		show(pty, chunk, (size_t)size);
		pty->replayed += size;
		last = chunk[size - 1];
	}
	return last != '\n';
}

void pty_replay(struct pty *pty)
{
	if (replay(pty) && !pty->full)
		show(pty, "\r\n", 2);
}

static void end_spooling(struct pty *pty)
{
	if (!pty->spooling)
		return;
	eventfd_write(pty->stop_event, 1);
	pthread_join(pty->spooler, NULL);
	pty->spooling = false;
	replay(pty);
	show(pty, pty->chunk, pty->unspooled_size);
}

/* False if the command has written nothing new. */
static bool relay_output(struct pty *pty)
{
	ssize_t size = read(pty->master, pty->chunk, CHUNK_BYTES);

	if (size > 0)
		show(pty, pty->chunk, (size_t)size);
	return size > 0;
}

void pty_destroy(struct pty *pty)
{
	if (!pty)
		return;
	end_spooling(pty);
	for (int chunks = 0; chunks < MAX_LAST_CHUNKS && relay_output(pty);)
		chunks++;
	release(pty);
}

void pty_resize(const struct pty *pty)
{
	struct winsize size;

	if (ioctl(pty->terminal, TIOCGWINSZ, &size) == 0)
		ioctl(pty->master, TIOCSWINSZ, &size);
}

static void send_typed(struct pty *pty)
{
	ssize_t written = write(pty->master, pty->typed, pty->typed_size);

	if (written > 0) {
		pty->typed_size -= (size_t)written;
		memmove(pty->typed, pty->typed + written, pty->typed_size);
	}
}

void pty_type(struct pty *pty, char byte)
{
	if (pty->typed_size < sizeof(pty->typed))
		pty->typed[pty->typed_size++] = byte;
	send_typed(pty);
}

/* The job is in a session of its own and so counts as orphaned.  The kernel would drop a SIGTSTP. */
void pty_stop(struct pty *pty, bool stop)
{
	if (stop)
		pty->stopped_job = tcgetpgrp(pty->master);
	if (pty->stopped_job > 1)
		kill(-pty->stopped_job, stop ? SIGSTOP : SIGCONT);
	if (!stop)
		pty->stopped_job = 0;
}

size_t pty_read_new(struct pty *pty, char *buffer, size_t size)
{
	off_t end = pty->spooled, start = MAX(pty->read_up_to, end - (off_t)size);
	ssize_t got = start < end ? pread(pty->spool, buffer, (size_t)(end - start), start) : 0;

	pty->read_up_to = end;
	return (size_t)MAX(got, 0);
}

bool pty_full(const struct pty *pty)
{
	return pty->full;
}

void pty_begin_relay(struct pty *pty, bool with_keys, struct pollfd fds[2])
{
	bool reads_keys = with_keys && !pty->terminal_gone && !pty->typed_size;

	end_spooling(pty);
	fds[0] = (struct pollfd){ pty->master, pty->typed_size ? POLLIN | POLLOUT : POLLIN, 0 };
	fds[1] = (struct pollfd){ reads_keys ? pty->terminal : -1, POLLIN, 0 };
}

/* Ctrl-Z stops wprof's job, and the command with it, unless the command is a shell with jobs of its own. */
static bool asks_to_suspend(const struct pty *pty)
{
	struct termios modes;

	return tcgetattr(pty->slave, &modes) == 0 && modes.c_lflag & ISIG &&
	       modes.c_cc[VSUSP] != _POSIX_VDISABLE &&
	       memchr(pty->typed, modes.c_cc[VSUSP], pty->typed_size) &&
	       tcgetpgrp(pty->master) == tcgetsid(pty->master);
}

static void relay_keys(struct pty *pty)
{
	ssize_t size = read(pty->terminal, pty->typed, sizeof(pty->typed));

	pty->terminal_gone = size <= 0;
	pty->typed_size = (size_t)MAX(size, 0);
	if (asks_to_suspend(pty))
		kill(0, SIGTSTP);
}

void pty_relay(struct pty *pty, const struct pollfd fds[2])
{
	if (fds[0].revents)
		relay_output(pty);
	if (fds[1].revents)
		relay_keys(pty);
	if (pty->typed_size)
		send_typed(pty);
}
