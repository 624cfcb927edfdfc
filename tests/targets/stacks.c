/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * stacks CASE...: a thread for each case, named after it, that stays under known
 * callers.  `stacks tour` instead runs a few of them once, between two breakpoints.
 * The functions that tests look for start with "s_".
 */
#include <alloca.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* FRAME keeps a function from being inlined or split.  STAY keeps the call before it from becoming a jump. */
#ifdef __clang__
#define FRAME __attribute__((noinline, used)) static
#else
#define FRAME __attribute__((noipa)) static
#endif
#define STAY() __asm__ volatile("" ::: "memory")
#ifdef __aarch64__
#define BREAKPOINT() \
	__asm__ volatile("cbz xzr, 1f; b 2f; 1: brk #0; 2:") /* BRK alone would end the function's code */
#else
#define BREAKPOINT() __asm__ volatile(".byte 0xcd, 3") /* not int3 (0xcc), which also pads dead code */
#endif
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { SPARE_STACK_BYTES = 256 << 10, THREAD_STACK_BYTES = 8 << 20 };

static volatile int lasting = 1, alloca_bytes = 4096;
static sem_t arrived;
static int silent_pipe[2];

FRAME void s_block(void)
{
	char byte;

	sem_post(&arrived);
	if (lasting && read(silent_pipe[0], &byte, 1) < 0)
		abort();
	STAY();
}

FRAME void s_leaf(volatile unsigned *sum)
{
	*sum += 1;
}

FRAME void s_work(void)
{
	volatile unsigned sums[4] = { 0 };

	s_leaf(&sums[0]);
	s_leaf(&sums[1]);
	STAY();
}

static inline __attribute__((always_inline)) void s_inlined(void (*body)(void))
{
	body();
	STAY();
}

FRAME void s_repeat(void (*body)(void))
{
	sem_post(&arrived);
	do
		s_inlined(body);
	while (lasting);
}

FRAME int s_compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

FRAME void s_sort(void)
{
	int numbers[] = { 5, 3, 4, 1, 2 };

	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), s_compare);
	USE(numbers);
}

FRAME void s_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	USE(&now);
}

FRAME void s_format(void)
{
	char text[64];

	snprintf(text, sizeof(text), "%d %s", alloca_bytes, "bytes");
	USE(text);
}

FRAME void s_nothing(void)
{
	STAY();
}

FRAME void s_recurse(int depth, void (*body)(void)) /* NOLINT(misc-no-recursion) */
{
	if (depth > 1)
		s_recurse(depth - 1, body);
	else
		body();
	STAY();
}

/*
 * `decoy` points into the middle of POP R12, where the bytes read as POP RSP.  The code that a fiber returns
 * to also loads SP, so an unwinder that scans the stack could mistake this address for that one.
 */
__asm__(".pushsection .text; .fill 12, 1, 0x90; .byte 0x41; decoy: .byte 0x5c, 0xc3, 0x90; .popsection");
extern const char decoy[] __attribute__((visibility("hidden")));

FRAME void s_alloca(void (*body)(void))
{
	const char *volatile *words = alloca((size_t)alloca_bytes);

	words[alloca_bytes / 16] = decoy;
	USE(words);
	body();
	STAY();
}

/* Leaves stale frames, s_alloca's among them, in the part of the stack that the next alloca skips. */
FRAME void s_litter(void)
{
	alloca_bytes = 16;
	s_alloca(s_nothing);
	s_recurse(8, s_format);
	alloca_bytes = 4096;
}

FRAME void s_huge(void)
{
	char bytes[1 << 20];

	USE(bytes);
	s_block();
	USE(bytes);
}

FRAME void s_handler(int number)
{
	s_block();
	USE(number);
}

FRAME void s_raise(int number, int flags)
{
	stack_t spare = { .ss_sp = malloc(SPARE_STACK_BYTES), .ss_size = SPARE_STACK_BYTES };

	sigaltstack(&spare, NULL);
	sigaction(number, &(struct sigaction){ .sa_handler = s_handler, .sa_flags = flags }, NULL);
	raise(number);
	free(spare.ss_sp);
}

#ifdef __GLIBC__
FRAME void s_fiber(void)
{
	s_block();
	STAY();
}

static void switch_to_fiber(void)
{
	static ucontext_t fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = malloc(SPARE_STACK_BYTES), .ss_size = SPARE_STACK_BYTES };
	makecontext(&fiber, s_fiber, 0);
	setcontext(&fiber);
}
#endif

static void run_case(const char *name)
{
	if (strcmp(name, "spin") == 0)
		s_repeat(s_work);
	if (strcmp(name, "sort") == 0)
		s_repeat(s_sort);
	if (strcmp(name, "clock") == 0)
		s_repeat(s_clock);
	if (strcmp(name, "block") == 0)
		s_recurse(3, s_block);
	if (strcmp(name, "deep") == 0)
		s_recurse(10000, s_block);
	if (strcmp(name, "bottomless") == 0)
		s_recurse(20000, s_block);
	if (strcmp(name, "huge") == 0)
		s_huge();
	if (strcmp(name, "signal") == 0)
		s_raise(SIGUSR1, 0);
	if (strcmp(name, "altstack") == 0)
		s_raise(SIGUSR2, SA_ONSTACK | SA_SIGINFO);
#ifdef __GLIBC__
	if (strcmp(name, "fiber") == 0)
		switch_to_fiber();
#endif
	if (strcmp(name, "alloca") == 0) {
		s_recurse(4, s_litter);
		s_alloca(s_block);
	}
	STAY();
}

FRAME void *s_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	run_case(name);
	abort();
}

FRAME void s_tour(void)
{
	const char *emulated = getenv("WPROF_GUEST");

	lasting = 0;
	BREAKPOINT();
	s_repeat(s_work);
	s_repeat(s_sort);
	/* The vdso reads the clock again if a tick has passed, as it always has when steps are emulated. */
	if (!emulated)
		s_repeat(s_clock);
	s_recurse(4, s_litter);
	s_alloca(s_block);
	BREAKPOINT();
	STAY();
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	if (pipe(silent_pipe) || sem_init(&arrived, 0, 0))
		return 1;
	if (argc == 2 && strcmp(argv[1], "tour") == 0) {
		s_tour();
		return 0;
	}
	prctl(PR_SET_NAME, "main");
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
	for (int i = 1; i < argc; i++) {
		if (pthread_create(&thread, &attributes, s_thread, argv[i]) || sem_wait(&arrived))
			return 1;
	}
	printf("%d\n", getpid());
	fflush(stdout);
	s_block();
	return 0;
}
