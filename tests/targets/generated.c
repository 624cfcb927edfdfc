/* SPDX-License-Identifier: GPL-3.0-or-later */
/* generated: prints the address of a function made at run time, and waits under it; a new one per line. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { SLOT_BYTES = 16, ALL_BYTES = 4096 };

static int await_line(void *function)
{
	int byte;

	printf("%lx\n", (unsigned long)function);
	fflush(stdout);
	while ((byte = getchar()) > '\n')
		;
	return byte;
}

int main(void)
{
	/* sub $8, %rsp; call *%rsi; add $8, %rsp; ret: no frame pointer, as in Python's trampolines. */
	static const unsigned char code[] = { 0x48, 0x83, 0xec, 8, 0xff, 0xd6, 0x48, 0x83, 0xc4, 8, 0xc3 };
	char *all =
		mmap(NULL, ALL_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (char *slot = all; slot < all + ALL_BYTES; slot += SLOT_BYTES)
		memcpy(slot, code, sizeof(code));
	for (char *slot = all; slot < all + ALL_BYTES; slot += SLOT_BYTES) {
		if (((int (*)(void *, int (*)(void *)))slot)(slot, await_line) == EOF)
			break;
	}
	return 0;
}
