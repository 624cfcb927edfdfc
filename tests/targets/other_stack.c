/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * other_stack spin|block: makes calls on two more stacks, with CFI that leads back from each, as OCaml 5 and
 * libraries that grow stacks do.  One stack is mapped, and one is on the heap.  With no argument it
 * stays on its own stack, for builds with -fsplit-stack.
 */
#include <string.h>
#include <sys/mman.h>

#include "target.h"

enum { STACK_BYTES = 64 << 10 };

void on_stack(void (*function)(void), void *top);
__asm__(".pushsection .text; .type on_stack, @function; on_stack: .cfi_startproc; "
	"push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; "
	"mov %rsp, %rbp; .cfi_def_cfa_register %rbp; "
	"mov %rsi, %rsp; call *%rdi; leave; .cfi_def_cfa %rsp, 8; ret; "
	".cfi_endproc; .size on_stack, . - on_stack; .popsection");

static bool spinning;

FRAME void third(void)
{
	say("ready");
	if (spinning)
		spin_ms(1e6);
	sleep(1000); /* a call that wprof may interrupt, to learn the frame pointer */
}

FRAME void second(void)
{
	char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(stack != MAP_FAILED, "mmap");
	on_stack(third, stack + STACK_BYTES);
}

int main(int argc, char **argv)
{
	char *stack = malloc(STACK_BYTES);

	spinning = argc == 2 && strcmp(argv[1], "spin") == 0;
	if (argc < 2)
		third();
	on_stack(second, stack + STACK_BYTES);
	free(stack);
	return 0;
}
