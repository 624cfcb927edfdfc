/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Quick, seeded random numbers (SplitMix64), for sampling and for tests.  Any state is a good seed. */
#pragma once

#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return (uint64_t)((__uint128_t)random_next(state) * limit >> 64);
}
