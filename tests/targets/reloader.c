/* SPDX-License-Identifier: GPL-3.0-or-later */
/* reloader LIBRARY...: loads, runs and unloads -DPLUGIN=name builds of itself until it reads a line. */
#include <dlfcn.h>
#include <pthread.h>

#include "target.h"

#ifdef PLUGIN
void run_plugin(void);

FRAME void PLUGIN(void)
{
	spin_ms(1);
	usleep(500);
}

void run_plugin(void)
{
	PLUGIN();
}
#else
FRAME void *reload(void *paths)
{
	for (char **path = paths; !finishing; path = path[1] ? path + 1 : paths) {
		void *library = dlopen(*path, RTLD_NOW);

		require(library, *path);
		((void (*)(void))dlsym(library, "run_plugin"))();
		dlclose(library);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	require(argc > 1, "usage");
	pthread_create(&thread, NULL, reload, argv + 1);
	run_until_line();
	return pthread_join(thread, NULL);
}
#endif
