/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/array.h"

enum { READ_SIZE = 64 << 10 };

struct source {
	gzFile file;
	char *name;
	ARRAY(char) buffer;
	size_t next; /* in the buffer */
	uint64_t offset;
	bool ended;
};

struct source *source_create(int fd, const char *name)
{
	struct source *source = xcalloc(1, sizeof(*source));

	source->file = gzdopen(fd, "rb");
	source->name = xstrdup(name);
	array_reserve(&source->buffer, READ_SIZE);
	return source;
}

struct source *source_open(const char *path, struct error *error)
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
	return source_create(fd, name);
}

void source_destroy(struct source *source)
{
	if (!source)
		return;
	gzclose(source->file);
	array_deinit(&source->buffer);
	free(source->name);
	free(source);
}

const char *source_name(const struct source *source)
{
	return source->name;
}

uint64_t source_offset(const struct source *source)
{
	return source->offset;
}

static bool read_more(struct source *source, struct error *error)
{
	array_reserve(&source->buffer, source->buffer.count + READ_SIZE);

	int count = gzread(source->file, source->buffer.items + source->buffer.count, READ_SIZE);
	int status = Z_OK;

	if (count > 0) {
		source->buffer.count += (size_t)count;
		return true;
	}
	gzerror(source->file, &status);
	source->ended = status == Z_OK;
	if (status == Z_ERRNO)
		return error_errno(error, "cannot read %s", source->name);
	if (status != Z_OK)
		return error_set(error, "%s: its gzip data is %s after %" PRIu64 " unpacked bytes",
				 source->name, status == Z_BUF_ERROR ? "cut short" : "damaged",
				 source->offset + source->buffer.count);
	return true;
}

const char *source_peek(struct source *source, size_t wanted, size_t *count, struct error *error)
{
	if (source->buffer.count - source->next < wanted) {
		source->buffer.count -= source->next;
		memmove(source->buffer.items, source->buffer.items + source->next, source->buffer.count);
		source->next = 0;
		while (source->buffer.count < wanted && !source->ended)
			if (!read_more(source, error))
				return NULL;
	}
	*count = source->buffer.count - source->next;
	return source->buffer.items + source->next;
}

void source_skip(struct source *source, size_t count)
{
	source->next += count;
	source->offset += count;
}
