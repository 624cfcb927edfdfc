/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stands in for libFuzzer in the ordinary suite: gives a harness each file that is named. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool replay(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat file;

	if (fd < 0 || fstat(fd, &file) < 0)
		return false;

	/* Of the exact size, so that a sanitizer sees a read past the end. */
	size_t size = (size_t)file.st_size;
	AUTO_FREE uint8_t *data = xmalloc(size);

	if (read(fd, data, size) != file.st_size)
		return false;
	LLVMFuzzerTestOneInput(data, size);
	return true;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		fprintf(stderr, "%s\n", argv[i]);
		if (!replay(argv[i])) {
			perror("cannot read it");
			return 1;
		}
	}
	return 0;
}
