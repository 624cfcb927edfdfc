/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Linked into a program, this replaces its code by an anonymous copy, as those do that want huge pages. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "target.h"

__attribute__((constructor)) static void move_text(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	uintptr_t start = 0, end = 0;

	/* NOLINTNEXTLINE(cert-err34-c) */
	while (end <= (uintptr_t)move_text && maps && fscanf(maps, "%lx-%lx%*[^\n]", &start, &end) == 2)
		continue;
	require(maps && fclose(maps) == 0, "maps");

	size_t size = end - start;
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(copy != MAP_FAILED, "mmap");
	memcpy(copy, (void *)start, size);
	require(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0 &&
			mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)start) != MAP_FAILED,
		"mremap");
}
