/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * HTTP POST through libcurl, which is loaded on demand: linking it, and so TLS, would slow every start of
 * wprof.  Certificates are verified, and redirections are not followed.  One thread at a time uses a client.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct http_request {
	const char *url;
	bool direct;		     /* whatever proxy the environment names */
	const char *header;	     /* a further one, or NULL */
	const char *user, *password; /* for basic authentication, or NULL */
	const char *token;	     /* a bearer token, or NULL */
	const char *ca_file;	     /* or NULL for the system's certificates */
	const char *body;
	size_t size;

	/* Asked at least once a second. */
	bool (*should_give_up)(void *context);
	void *context;
};

struct http_reply {
	long status;	       /* 0 if there was no reply */
	bool sent;	       /* the whole body has left, so even without a reply the server may have it */
	int64_t retry_after_s; /* 0 unless the server named a time */
	char text[256];	       /* the start of the reply's body, or why there was no reply */
};

/* Before any thread starts.  Fails if wprof was built without libcurl, or that is not installed. */
struct http_client *http_client_create(struct error *error);

/* Accepts NULL. */
void http_client_destroy(struct http_client *client);

struct http_reply http_post(struct http_client *client, const struct http_request *request);
