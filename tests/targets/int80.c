/* SPDX-License-Identifier: GPL-3.0-or-later */
/* int80 SECONDS: threads that block in system calls made without libc.
 *
 * `int 0x80` takes i386 call numbers even in a 64-bit process: 162 is
 * nanosleep (not sync), 240 futex (not mq_open), 3 read (not close).
 * Builds with and without -m32.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#define CLOBBERS "memory", "r8", "r9", "r10", "r11"
#else
#define CLOBBERS "memory"
#endif

enum { I386_READ = 3, I386_NANOSLEEP = 162, I386_FUTEX = 240 };

/* Below 4 GiB, since the arguments are 32 bits wide. */
static struct {
	int32_t seconds, nanoseconds, lock_word, byte;
} * low;
static int quiet_pipe[2];

static inline __attribute__((always_inline)) void int80(long number, long a, long b, long c)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c), "S"(0) : CLOBBERS);
}

__attribute__((noipa)) static void raw_sleep(void)
{
	int80(I386_NANOSLEEP, (long)&low->seconds, 0, 0);
}
__attribute__((noipa)) static void raw_lock(void)
{
	int80(I386_FUTEX, (long)&low->lock_word, FUTEX_WAIT, 0);
}
__attribute__((noipa)) static void raw_read(void)
{
	int80(I386_READ, quiet_pipe[0], (long)&low->byte, 1);
}

static void *worker(void *wait)
{
	for (;;)
		((void (*)(void))wait)();
	return NULL;
}

int main(int argc, char **argv)
{
	void (*waits[])(void) = { raw_sleep, raw_lock, raw_read };
	low = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	if (low == MAP_FAILED || pipe(quiet_pipe))
		return 2;
	low->seconds = 1;
	for (int i = 0; i < 3; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, worker, (void *)waits[i]);
	}
	usleep((useconds_t)(1e6 * (argc > 1 ? strtod(argv[1], NULL) : 3)));
	return 0;
}
