/* SPDX-License-Identifier: GPL-3.0-or-later */
#pragma once
#include "process/memory.h"
#define scatter_read(...) memory_read_scattered(__VA_ARGS__)
