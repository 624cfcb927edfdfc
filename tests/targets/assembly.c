/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * assembly tour|spin: calls assembly code that manages its stack as codecs and numeric libraries do, without
 * useful CFI.  Each call is through a pointer, and the new frame covers the dead frames of an earlier call.
 * `tour` runs each function once between two breakpoints.  `spin` stays in one whose caller cannot be found.
 */
#include <string.h>

#include "target.h"

#define BREAKPOINT() __asm__ volatile(".byte 0xcd, 3")
#define FUNCTION(name, code) \
	void name(void); \
	__asm__(".pushsection .text; .type " #name ", @function; " #name ": " code "; .size " #name \
		", . - " #name "; .popsection")
#define WORK "mov $20, %ecx; 1: dec %ecx; jnz 1b; call leaf; "

FUNCTION(leaf, "ret");

/* As in OpenBLAS. */
FUNCTION(old_sp_in_register,
	 ".cfi_startproc; sub $96, %rsp; mov %rbx, (%rsp); mov %rsp, %rbx; sub $2048, %rsp; "
	 "and $-256, %rsp; " WORK "mov %rbx, %rsp; mov (%rsp), %rbx; add $96, %rsp; ret; .cfi_endproc");

/* As in x264, FFmpeg and dav1d. */
FUNCTION(old_sp_in_frame,
	 "push %rbx; mov %rsp, %rax; and $-64, %rsp; sub $2048, %rsp; mov %rax, 16(%rsp); " WORK
	 "mov 16(%rsp), %rsp; pop %rbx; ret");

/* As in libjpeg-turbo. */
FUNCTION(old_sp_under_fp,
	 "push %rbp; mov %rsp, %rax; sub $4, %rsp; and $-32, %rsp; mov %rax, (%rsp); mov %rsp, %rbp; "
	 "lea -2048(%rbp), %rsp; " WORK "mov %rbp, %rsp; pop %rsp; pop %rbp; ret");

/* No analysis can follow this one, just as none can follow an interpreter that jumps through a table. */
FUNCTION(old_sp_hidden, "movq %rsp, %xmm0; mov $2048, %eax; sub %rax, %rsp; " WORK
			"mov $20, %ecx; cmpb $0, spinning(%rip); jnz 1b; "
			"movq %xmm0, %rax; add %rax, %rax; shr %rax; mov %rax, %rsp; ret");

static volatile bool spinning __attribute__((used));

FRAME void dead(int depth) /* NOLINT(misc-no-recursion) */
{
	volatile char room[200];

	room[0] = 0;
	if (depth)
		dead(depth - 1);
	(void)room[0];
}

FRAME void litter(void)
{
	dead(12);
}

FRAME void call_each(void (*const *functions)(void))
{
	while (*functions)
		(*functions++)();
}

int main(int argc, char **argv)
{
	spinning = argc == 2 && strcmp(argv[1], "spin") == 0;
	if (spinning)
		say("ready");
	else
		BREAKPOINT();
	call_each((void (*[])(void)){ litter, old_sp_in_register, litter, old_sp_in_frame, litter,
				      old_sp_under_fp, litter, old_sp_hidden, NULL });
	BREAKPOINT();
	return 0;
}
