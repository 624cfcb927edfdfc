/* SPDX-License-Identifier: GPL-3.0-or-later */
/* crasher: dumps a core of more than 64 MiB, which takes many ticks. */
#include <string.h>

#include "target.h"

char ballast[64 << 20];

int main(void)
{
	memset(ballast, 1, sizeof(ballast));
	abort();
}
