/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The C side of calls from other languages, and back into them. */
#include <stdio.h>
#include <unistd.h>

void c_wait(void);
int c_visit(void (*callback)(void));

void c_wait(void)
{
	puts("ready");
	fflush(stdout);
	for (;;)
		pause();
}

int c_visit(void (*callback)(void))
{
	callback();
	return 1;
}

/* The native method Main.enter, which needs nothing of jni.h. */
int enter(void) __asm__("Java_Main_enter");

int enter(void)
{
	return c_visit(c_wait) + 1;
}
