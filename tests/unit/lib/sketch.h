/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The old names of fake_profile.h, until their last users have switched. */
#pragma once

#include "fake_profile.h"

#define sketch_activity fake_activity
#define sketch_thread fake_thread
#define sketch_time fake_time
#define sketch_random_span fake_random_span
#define sketch_folded fake_folded
#define sketch_assert_folded fake_assert_folded
#define sketch_infile fake_infile
#define sketch_total_us profile_total_us
