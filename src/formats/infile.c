/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/infile.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/array.h"

enum { READ_SIZE = 64 << 10 };

struct infile {
	gzFile stream;
	char *name;
	ARRAY(char) buffer;
	size_t next; /* in the buffer */
	uint64_t offset;
	bool ended, held;
};

struct infile *infile_create(int fd, const char *name)
{
	struct infile *file = xcalloc(1, sizeof(*file));

	file->stream = gzdopen(fd, "rb");
	file->name = xstrdup(name);
	array_reserve(&file->buffer, READ_SIZE);
	return file;
}

struct infile *infile_open(const char *path, struct error *error)
{
	bool standard = strcmp(path, "-") == 0;
	const char *name = standard ? "standard input" : path;

	if (standard && isatty(STDIN_FILENO)) {
		error_set(error, "standard input is a terminal: pipe a profile into wprof, or name a file");
		return NULL;
	}

	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0) {
		error_errno(error, "cannot read %s", name);
		return NULL;
	}
	return infile_create(fd, name);
}

void infile_destroy(struct infile *file)
{
	if (!file)
		return;
	gzclose(file->stream);
	array_deinit(&file->buffer);
	free(file->name);
	free(file);
}

const char *infile_name(const struct infile *file)
{
	return file->name;
}

uint64_t infile_offset(const struct infile *file)
{
	return file->offset;
}

static bool read_more(struct infile *file, struct error *error)
{
	array_reserve(&file->buffer, file->buffer.count + READ_SIZE);

	int count = gzread(file->stream, file->buffer.items + file->buffer.count, READ_SIZE);
	int status = Z_OK;

	if (count > 0) {
		file->buffer.count += (size_t)count;
		return true;
	}
	gzerror(file->stream, &status);
	file->ended = status == Z_OK;
	if (status == Z_ERRNO)
		return error_errno(error, "cannot read %s", file->name);
	if (status != Z_OK)
		return error_set(error, "%s: its gzip data is %s after %" PRIu64 " unpacked bytes",
				 file->name, status == Z_BUF_ERROR ? "cut short" : "damaged",
				 file->offset + file->buffer.count - file->next);
	return true;
}

const char *infile_peek(struct infile *file, size_t wanted, size_t *count, struct error *error)
{
	if (file->buffer.count - file->next < wanted) {
		size_t done = file->held ? 0 : file->next;

		file->buffer.count -= done;
		memmove(file->buffer.items, file->buffer.items + done, file->buffer.count);
		file->next -= done;
		while (file->buffer.count - file->next < wanted && !file->ended)
			if (!read_more(file, error))
				return NULL;
	}
	*count = file->buffer.count - file->next;
	return file->buffer.items + file->next;
}

void infile_hold(struct infile *file)
{
	file->held = true;
}

void infile_rewind(struct infile *file)
{
	file->held = false;
	file->offset = file->next = 0;
}

void infile_skip(struct infile *file, size_t count)
{
	file->next += count;
	file->offset += count;
}
