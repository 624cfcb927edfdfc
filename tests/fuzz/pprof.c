/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The reader of pprof files and the parser of labels, without the slow formats and views of profile_file.c.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "formats/pprof_reader.h"
#include "profile/run_labels.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	struct query_options shown = { 0 };
	struct run_labels labels = { 0 };
	struct error error;

	if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();

	struct infile *file = infile_create(fd, "input");
	struct profile *profile = profile_create();
	AUTO_FREE char *text = xasprintf("%.*s", (int)size, size ? (const char *)data : "");

	pprof_read(file, profile, size % 2 ? 1 : 1000, &shown, &error);
	run_labels_parse(&labels, text);
	run_labels_intern(&labels, profile);
	profile_destroy(profile);
	infile_destroy(file);
	return 0;
}
