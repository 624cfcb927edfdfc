/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Waits in one of two functions that a linker can merge, under a function that has an alias. */
#include "target.h"

FRAME void not_called(void)
{
	await_line();
}

FRAME void really_run(void)
{
	await_line();
}

void choose(bool never);
void select_one(bool never) __attribute__((alias("choose")));

__attribute__((noipa, optimize("no-optimize-sibling-calls"))) void choose(bool never)
{
	say("ready");
	if (never)
		not_called();
	really_run();
}

int main(int argc, char **argv)
{
	choose(argc > 1 && *argv[1]);
	return 0;
}
