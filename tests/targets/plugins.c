/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * plugins LIBRARY...: waits for a line under each library in turn, having closed the one before.
 * plugins -a LIBRARY...: waits under all at once.  It prints the innermost one's address.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int plugin_function(int (*callback)(void));

static char **next_path;
static plugin_function *current;

static int await_line(void)
{
	printf("%p\n", (void *)current);
	fflush(stdout);
	while (getchar() > '\n')
		;
	return 0;
}

static int enter(int (*callback)(void))
{
	void *library = dlopen(*next_path++, RTLD_NOW);

	if (!library)
		exit(1);
	current = *(plugin_function **)dlsym(library, "plugin");
	current(callback);
	return dlclose(library);
}

static int nest(void)
{
	return *next_path ? enter(nest) : await_line();
}

int main(int argc, char **argv)
{
	next_path = argv + 1;
	if (argc > 1 && strcmp(*next_path, "-a") == 0) {
		next_path++;
		return nest();
	}
	while (*next_path)
		enter(await_line);
	return 0;
}
