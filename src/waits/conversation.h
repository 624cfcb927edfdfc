/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Which end of a TCP connection should send next.  The model is that a client sends requests and a server
 * answers each, so a reply is due if the client sent last.  The kernel keeps the times of the last data each
 * way, in steps of 1 to 10 ms.  Where they are equal, an earlier look at the connection may still tell.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The data that has gone one way. */
struct traffic {
	uint64_t bytes; /* only its changes mean anything */
	bool any;
	int64_t age_ms; /* of the last */
};

struct exchange {
	struct traffic requests, replies;
	bool request_unanswered; /* the acknowledgements show that no reply came with them */
};

enum next_sender { SENDER_UNKNOWN, SENDER_CLIENT, SENDER_SERVER };

/* A zeroed one has not been looked at. */
struct conversation {
	uint64_t request_bytes, reply_bytes;
	enum next_sender next;
	int64_t unanswered_ns; /* since when a reply has been seen to be due */
	bool seen;
	bool proven;  /* it is known to follow the model, or its last request is too old for a heartbeat */
	bool one_way; /* the client does not wait for answers, as when it sends logs or heartbeats */
};

/* Takes a look made at `now_ns`, and returns which end was to send next `lag_ns` before. */
enum next_sender conversation_update(struct conversation *conversation, const struct exchange *exchange,
				     int64_t now_ns, int64_t lag_ns);
