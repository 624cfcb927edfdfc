/* SPDX-License-Identifier: GPL-3.0-or-later */
/* many_libraries THREADS LIBRARY...: threads that sleep inside copies of this file built with -DLIBRARY. */
#include <dlfcn.h>
#include <pthread.h>

#include "target.h"

#ifdef LIBRARY
void *sleep_in_library(void *started);

void *sleep_in_library(void *started)
{
	pthread_barrier_wait(started);
	for (;;)
		pause();
}
#else
int main(int argc, char **argv)
{
	unsigned count = (unsigned)strtoul(argv[1], NULL, 10);
	pthread_barrier_t started;
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	pthread_barrier_init(&started, NULL, count + 1);
	for (unsigned i = 0; i < count; i++) {
		void *library = dlopen(argv[2 + i % (unsigned)(argc - 2)], RTLD_NOW);
		void *(*body)(void *) =
			library ? (void *(*)(void *))dlsym(library, "sleep_in_library") : NULL;

		require(body && pthread_create(&thread, &small, body, &started) == 0,
			"cannot start a thread");
	}
	pthread_barrier_wait(&started);
	run_until_line();
	return 0;
}
#endif
