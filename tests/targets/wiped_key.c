/* SPDX-License-Identifier: GPL-3.0-or-later */
/* wiped_key: wipes the end of getrandom's buffer, which hides that the call has returned; then computes. */
#include <string.h>
#include <sys/random.h>

#include "target.h"

static char key[8 << 20];

FRAME void compute(void)
{
	spin_ms(800);
}

int main(void)
{
	for (double end = now_ms() + 200; now_ms() < end; explicit_bzero(key + sizeof(key) - 64, 64))
		require(getrandom(key, sizeof(key), 0) == sizeof(key), "getrandom");
	compute();
	return 0;
}
