/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"

enum { OPEN_FLAGS = O_WRONLY | O_CLOEXEC | O_NOCTTY, TEMPORARY_TRIES = 100 };

struct atomic_file {
	char *name;	  /* for messages */
	char *final_path; /* what the temporary file is renamed to; NULL to write in place */
	char *temporary;  /* its path, until it is renamed */
	int fd;
	bool truncate, terminal, published;
	struct stat older; /* zeroed if there was no file */
	FILE *stream;
};

static bool fail(const struct atomic_file *file, struct error *error)
{
	return error_errno(error, "cannot write %s", file->name);
}

static void close_fd(struct atomic_file *file)
{
	auto_close(&file->fd);
	file->fd = -1;
}

static void forget_temporary(struct atomic_file *file)
{
	free(file->temporary);
	file->temporary = NULL;
}

/* mkostemp would not do: it ignores the mode that the umask and the directory's ACL give a new file. */
static int create_temporary(struct atomic_file *file)
{
	const char *slash = strrchr(file->final_path, '/');
	int directory_length = slash ? (int)(slash + 1 - file->final_path) : 0;
	uint64_t seed = (uint64_t)clock_now_ns() ^ (uint64_t)getpid();

	for (int i = 0; i < TEMPORARY_TRIES; i++) {
		file->temporary = xasprintf("%.*s.wprof-%016" PRIx64, directory_length, file->final_path,
					    random_next(&seed));

		int fd = open(file->temporary, OPEN_FLAGS | O_CREAT | O_EXCL,
			      file->older.st_mode ? 0600 : 0666);

		if (fd >= 0)
			return fd;
		forget_temporary(file);
		if (errno != EEXIST)
			break;
	}
	return -1;
}

static void remove_temporary(struct atomic_file *file)
{
	if (file->temporary)
		unlink(file->temporary);
	forget_temporary(file);
}

/* Gives the temporary file the older file's owner and mode.  False if it cannot have them. */
static bool copy_ownership(const struct atomic_file *file, int fd)
{
	return !file->older.st_mode || (fchown(fd, file->older.st_uid, file->older.st_gid) == 0 &&
					fchmod(fd, file->older.st_mode & 0777) == 0);
}

/* The trial file is removed at once, so that no target sees it and kill -9 does not leave it behind. */
static bool can_create_temporary(struct atomic_file *file, struct stat *status)
{
	AUTO_CLOSE int fd = create_temporary(file);

	if (fd < 0)
		return false;

	bool fits = copy_ownership(file, fd) && fstat(fd, status) == 0;

	remove_temporary(file);
	return fits;
}

/* The open file's own path.  NULL if it was named through a descriptor, as /dev/stdout does. */
static char *resolve(const struct atomic_file *file)
{
	struct stat status;
	bool by_descriptor = strncmp(file->name, "/proc/", 6) == 0 ||
			     strncmp(file->name, "/dev/fd/", 8) == 0 ||
			     strncmp(file->name, "/dev/std", 8) == 0;
	char *path = by_descriptor ? NULL : realpath(file->name, NULL);

	if (path && lstat(path, &status) == 0 && status.st_dev == file->older.st_dev &&
	    status.st_ino == file->older.st_ino)
		return path;
	free(path);
	return NULL;
}

/* A rename must lose nothing that a rewrite would keep: hard links, the owner, the mode or a bind mount. */
static void choose_replace_or_rewrite(struct atomic_file *file)
{
	struct stat temporary;

	if (S_ISREG(file->older.st_mode) && file->older.st_nlink == 1)
		file->final_path = resolve(file);
	if (file->final_path && can_create_temporary(file, &temporary) &&
	    temporary.st_dev == file->older.st_dev) {
		close_fd(file);
		return;
	}
	free(file->final_path);
	file->final_path = NULL;
	file->truncate = S_ISREG(file->older.st_mode);
}

static bool examine(struct atomic_file *file)
{
	struct stat status;
	bool exists = stat(file->name, &status) == 0;

	if (!exists && lstat(file->name, &status) != 0) {
		file->final_path = xstrdup(file->name);
		return errno == ENOENT && *file->name && can_create_temporary(file, &status);
	}
	/* open follows any link itself, so that the kernel's protections for shared directories apply. */
	file->fd = open(file->name, OPEN_FLAGS | O_CREAT, 0666);
	if (file->fd < 0 || fstat(file->fd, &file->older) != 0)
		return false;
	file->terminal = isatty(file->fd);
	choose_replace_or_rewrite(file);
	if (!exists && file->final_path)
		unlink(file->final_path);
	return true;
}

static struct atomic_file *create(const char *name)
{
	struct atomic_file *file = xcalloc(1, sizeof(*file));

	file->name = xstrdup(name);
	file->fd = -1;
	return file;
}

static struct atomic_file *fail_and_destroy(struct atomic_file *file, struct error *error)
{
	fail(file, error);
	atomic_file_destroy(file);
	return NULL;
}

struct atomic_file *atomic_file_open(const char *path, struct error *error)
{
	if (strcmp(path, "-") == 0)
		return atomic_file_open_standard(STDOUT_FILENO, error);

	struct atomic_file *file = create(path);

	return examine(file) ? file : fail_and_destroy(file, error);
}

struct atomic_file *atomic_file_open_standard(int fd, struct error *error)
{
	struct atomic_file *file = create(fd == STDOUT_FILENO ? "standard output" : "standard error");

	file->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	file->terminal = isatty(fd);
	if (file->fd >= 0 && (fcntl(file->fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return file;
	errno = file->fd < 0 ? errno : EBADF;
	return fail_and_destroy(file, error);
}

bool atomic_file_is_terminal(const struct atomic_file *file)
{
	return file->terminal;
}

bool atomic_file_was_published(const struct atomic_file *file)
{
	return file->published;
}

bool atomic_file_lost_its_reader(const struct atomic_file *file)
{
	struct pollfd poller = { file->stream ? fileno(file->stream) : -1, POLLOUT, 0 };

	return poll(&poller, 1, 0) > 0 && poller.revents & (POLLERR | POLLHUP);
}

FILE *atomic_file_begin(struct atomic_file *file, struct error *error)
{
	if (file->stream)
		return file->stream;
	if (file->final_path)
		file->fd = create_temporary(file);
	if (file->fd >= 0 && (!file->final_path || copy_ownership(file, file->fd)) &&
	    (!file->truncate || ftruncate(file->fd, 0) == 0))
		file->stream = fdopen(file->fd, "w");
	if (!file->stream) {
		fail(file, error);
		return NULL;
	}
	file->fd = -1;
	return file->stream;
}

/* A terminal that has hung up is no longer a tty.  Nobody is left to read it, so its output is not missed. */
static bool flush(struct atomic_file *file)
{
	return (fflush(file->stream) == 0 && !ferror(file->stream)) ||
	       (file->terminal && !isatty(fileno(file->stream)));
}

static bool rename_temporary(struct atomic_file *file)
{
	if (file->temporary && rename(file->temporary, file->final_path) != 0)
		return false;
	forget_temporary(file);
	file->published = true;
	return true;
}

bool atomic_file_publish(struct atomic_file *file, struct error *error)
{
	return (flush(file) && rename_temporary(file)) || fail(file, error);
}

bool atomic_file_close(struct atomic_file *file, struct error *error)
{
	if (!flush(file))
		return fail(file, error);

	/* A network file system may report a full disk only now. */
	bool closed = fclose(file->stream) == 0;

	file->stream = NULL;
	return (closed && rename_temporary(file)) || fail(file, error);
}

void atomic_file_destroy(struct atomic_file *file)
{
	if (!file)
		return;
	if (file->stream)
		fclose(file->stream);
	close_fd(file);
	remove_temporary(file);
	free(file->final_path);
	free(file->name);
	free(file);
}
