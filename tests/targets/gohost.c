/* SPDX-License-Identifier: GPL-3.0-or-later */
/* gohost "MODE...": a C program that runs gowork as a shared library. */

void runModes(char *names); /* NOLINT(readability-identifier-naming): Go exports it */

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	runModes(argv[1]);
	return 0;
}
