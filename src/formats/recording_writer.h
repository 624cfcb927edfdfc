/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns a profile into a recording while it grows.  What has been flushed opens, whatever happens next. */
#pragma once

#include "profile/profile.h"

/* Listens to the profile from now on, and buffers its spans until a flush. */
struct recording_writer *recording_writer_create(struct profile *profile);

/* Call it before the profile goes.  Accepts NULL. */
void recording_writer_destroy(struct recording_writer *writer);

/* Whether the writer has had any span yet. */
bool recording_writer_has_time(const struct recording_writer *writer);

/* The bytes to append for all that is new.  They last until the next span.  `last` ends the recording. */
const unsigned char *recording_writer_flush(struct recording_writer *writer, bool last, size_t *size);
