/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Pyroscope's ingest API: a POST to /ingest, with a pprof file as the body, and the service's name, the
 * labels and the times as parameters.  The credentials come from the environment, and no message has any of
 * them.
 */
#pragma once

#include "output/http.h"
#include "profile/run_labels.h"

#define PYROSCOPE_SERVICE_LABEL "service_name"

/* The pprof file of one period. */
struct push_period {
	char *bytes;
	size_t size;
	int64_t start_unix_us, length_us;
};

enum pyroscope_outcome {
	PYROSCOPE_TAKEN,
	PYROSCOPE_REFUSED,    /* and would be again */
	PYROSCOPE_NOT_NOW,    /* worth another try */
	PYROSCOPE_UNANSWERED, /* the same, though the server may have taken it */
};

struct pyroscope_result {
	enum pyroscope_outcome outcome;
	int64_t retry_after_s; /* 0 unless the server named a time */
	struct error error;
};

/* Checks the address, the labels, which must name the service, and the credentials.  Sends nothing. */
struct pyroscope *pyroscope_create(const char *url, const struct run_labels *labels, struct error *error);

/* Accepts NULL. */
void pyroscope_destroy(struct pyroscope *server);

/* Whether credentials would cross a network unencrypted. */
bool pyroscope_exposes_credentials(const struct pyroscope *server);

/* Turns any name into one that Pyroscope takes for a service. */
void pyroscope_make_service_name(char *name);

struct pyroscope_result pyroscope_send(struct pyroscope *server, const struct push_period *period,
				       bool (*should_give_up)(void *context), void *context);
