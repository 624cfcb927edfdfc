/* SPDX-License-Identifier: GPL-3.0-or-later */
/* cmocka, after the standard headers that it needs but does not include. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/macros.h"
