/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Built with -rdynamic, it claims to hold V8 99.1.  It prints a line and waits for one. */
#include <stdio.h>

int v8_major __asm__("_ZN2v88internal7Version6major_E") = 99;
int v8_minor __asm__("_ZN2v88internal7Version6minor_E") = 1;

int main(void)
{
	puts("ready");
	fflush(stdout);
	return getchar() == EOF;
}
