/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/conversation.h"

#include "base/clock.h"

/* A client that sends again this long after an unanswered message is taken not to expect answers. */
#define ONE_WAY_NS (500 * NS_PER_MS)

/* Data that follows an older request than this may be a subscription's, and no reply. */
enum { RECENT_REQUEST_MS = 1000 };

/* Heartbeats commonly come each second, and until the next one each looks like a request. */
enum { HEARTBEAT_MS = 1500 };

static enum next_sender sender_by_times(const struct exchange *exchange)
{
	const struct traffic *requests = &exchange->requests, *replies = &exchange->replies;

	if (!requests->any)
		return replies->any ? SENDER_CLIENT : SENDER_UNKNOWN;
	if (!replies->any || requests->age_ms < replies->age_ms)
		return SENDER_SERVER;
	if (requests->age_ms > replies->age_ms)
		return SENDER_CLIENT;
	return exchange->request_unanswered ? SENDER_SERVER : SENDER_UNKNOWN;
}

enum next_sender conversation_update(struct conversation *conversation, const struct exchange *exchange,
				     int64_t now_ns, int64_t lag_ns)
{
	const struct conversation before = *conversation;
	bool asked = !before.seen || exchange->requests.bytes != before.request_bytes;
	bool answered = !before.seen || exchange->replies.bytes != before.reply_bytes;
	enum next_sender next = sender_by_times(exchange);

	if (asked != answered)
		next = asked ? SENDER_SERVER : SENDER_CLIENT;
	else if (!asked && before.next)
		next = before.next;
	if (answered || before.next != SENDER_SERVER)
		conversation->unanswered_ns = now_ns;
	conversation->one_way |=
		asked &&
		now_ns - exchange->requests.age_ms * NS_PER_MS - conversation->unanswered_ns > ONE_WAY_NS;
	conversation->proven |= !exchange->replies.any ||
				(before.seen && answered && (asked || before.next == SENDER_SERVER)) ||
				(next == SENDER_SERVER && exchange->requests.age_ms > HEARTBEAT_MS);
	conversation->request_bytes = exchange->requests.bytes;
	conversation->reply_bytes = exchange->replies.bytes;
	conversation->next = next;
	conversation->seen = true;

	bool just_answered = answered && exchange->replies.age_ms * NS_PER_MS < lag_ns &&
			     exchange->requests.age_ms * NS_PER_MS >= lag_ns;
	bool was_due = asked ? exchange->requests.any && exchange->requests.age_ms < RECENT_REQUEST_MS :
			       before.next == SENDER_SERVER;

	if (just_answered && was_due)
		next = SENDER_SERVER;
	return conversation->one_way && next == SENDER_SERVER ? SENDER_UNKNOWN : next;
}
