/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/format.h"
