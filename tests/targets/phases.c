/* SPDX-License-Identifier: GPL-3.0-or-later */
/* phases MICROSECONDS: two threads that wake each other and work for so long.  Three callers get 1 s each. */
#include "named_threads.h"

static int there[2], back[2];
static double work_ms;

FRAME void exchange_for_a_second(void)
{
	char byte = 0;

	for (double end_ms = now_ms() + 1000; now_ms() < end_ms; spin_ms(work_ms))
		must(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

FRAME void first_phase(void)
{
	exchange_for_a_second();
	say("first");
}

FRAME void second_phase(void)
{
	exchange_for_a_second();
	say("second");
}

FRAME void third_phase(void)
{
	exchange_for_a_second();
	say("third");
}

BODY echo(void *unused)
{
	(void)unused;
	for (char byte; read(there[0], &byte, 1) == 1; spin_ms(work_ms))
		must(write(back[1], &byte, 1) == 1);
}

int main(int argc, char **argv)
{
	require(argc == 2 && pipe(there) == 0 && pipe(back) == 0, "usage");
	work_ms = strtod(argv[1], NULL) / 1000;
	spawn_thread("echo", echo, NULL);
	first_phase();
	second_phase();
	third_phase();
	return 0;
}
