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

/*
 * Returns the bytes encoded since the previous flush, with the end record if `last`.  The writer owns them,
 * and they are valid until the next flush or until the profile gets another span.
 */
const unsigned char *recording_writer_flush(struct recording_writer *writer, bool last, size_t *size);
