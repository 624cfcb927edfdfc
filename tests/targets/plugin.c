/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A library whose one function is called NAME, and calls back. */
#ifndef NAME
#define NAME s_plugin
#endif

int NAME(int (*callback)(void));

int NAME(int (*callback)(void))
{
	return callback() + 1;
}

int (*const plugin)(int (*callback)(void)) = NAME;
