/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The library of calls.py. */

void left(long rounds);
void right(long rounds);

static volatile long sink;

__attribute__((noinline)) static void add(void)
{
	for (int i = 0; i < 100; i++)
		sink += i;
}

__attribute__((noinline)) static void subtract(void)
{
	for (int i = 0; i < 100; i++)
		sink -= i;
}

void left(long rounds)
{
	while (rounds--) {
		add();
		subtract();
	}
}

void right(long rounds)
{
	while (rounds--) {
		subtract();
		add();
	}
}
