/* SPDX-License-Identifier: GPL-3.0-or-later */
/* odd_names: threads with awkward names.  At the first line of input, one is renamed while asleep. */
#include <pthread.h>

#include "target.h"

FRAME void *sleep_forever(void *unused)
{
	while (!finishing)
		pause();
	return unused;
}

int main(void)
{
	static const char *const names[] = { "a) R 1 (b",   "semi;colon",  "new\nline",
					     "\033[31mred", "bad\xff\xc3", "before" };
	pthread_t thread;

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		pthread_create(&thread, NULL, sleep_forever, NULL);
		pthread_setname_np(thread, names[i]);
	}
	say("ready");
	await_line();
	pthread_setname_np(thread, "after");
	await_line();
	return 0;
}
