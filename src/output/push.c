/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/push.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/completion.h"
#include "base/random.h"
#include "base/text.h"

/* wprof(1) documents these limits.  At 10 s each, the periods make up an hour. */
enum { MAX_QUEUED_PERIODS = 360, MAX_QUEUED_BYTES = 32 << 20 };

#define REQUEST_NS (10 * NS_PER_S)
#define FIRST_PAUSE_NS (500 * NS_PER_MS)
#define LONGEST_PAUSE_NS (30 * NS_PER_S)
#define LONGEST_RETRY_AFTER_S 300

#define FINISH_NS (5 * NS_PER_S)
#define FINISH_POLL_NS (100 * NS_PER_MS)
#define LAST_REQUEST_NS (2 * NS_PER_S) /* at the end, a request that hangs leaves time for another */
#define GIVE_UP_NS (1500 * NS_PER_MS)  /* for the thread to notice that the time is up */

struct push {
	struct pyroscope *server;
	void (*complain)(const char *text);
	pthread_t thread;
	bool has_thread;
	struct completion woken, finished;
	atomic_bool finishing, stopping;
	_Atomic int64_t maybe_twice; /* periods */

	/* The sending thread's: */
	int64_t request_began_ns;
	uint64_t random;
	bool failing;

	pthread_mutex_t lock;		 /* for the rest */
	ARRAY(struct push_period) queue; /* oldest first, without the one that is being sent */
	size_t queued_bytes;
	int64_t added, taken; /* periods */
	bool overflowing;     /* it has dropped one that is newer than the one that is being sent */
	bool overflow_was_told;
	struct error error; /* the latest */
};

struct push *push_create(const char *url, const struct run_labels *labels, void (*complain)(const char *text),
			 struct error *error)
{
	struct push push = { pyroscope_create(url, labels, error), complain,
			     .random = (uint64_t)clock_now_ns(), .lock = PTHREAD_MUTEX_INITIALIZER };

	if (!push.server)
		return NULL;
	if (pyroscope_exposes_credentials(push.server))
		complain("--push sends its credentials unencrypted: use an https URL");
	return xmemdup(&push, sizeof(push));
}

void push_destroy(struct push *push)
{
	if (!push)
		return;
	push->stopping = true;
	completion_post(&push->woken);
	if (push->has_thread)
		pthread_join(push->thread, NULL);
	array_each(period, &push->queue)
		free(period->bytes);
	array_deinit(&push->queue);
	pyroscope_destroy(push->server);
	free(push);
}

/* Called with the lock held.  The bytes are NULL if the queue is empty. */
static struct push_period take_oldest(struct push *push)
{
	if (!push->queue.count)
		return (struct push_period){ 0 };

	struct push_period oldest = push->queue.items[0];

	array_remove(&push->queue, 0, 1);
	push->queued_bytes -= oldest.size;
	return oldest;
}

static bool should_give_up(void *context)
{
	const struct push *push = context;

	return push->stopping ||
	       clock_now_ns() - push->request_began_ns > (push->finishing ? LAST_REQUEST_NS : REQUEST_NS);
}

/* Tells of the first failure in a row, and of the end of the row. */
static void note_result(struct push *push, const struct pyroscope_result *result)
{
	bool failed = result->outcome != PYROSCOPE_TAKEN;

	pthread_mutex_lock(&push->lock);
	push->taken += !failed;
	push->overflow_was_told &= failed;
	if (failed && !(push->stopping && *push->error.message))
		push->error = result->error;
	pthread_mutex_unlock(&push->lock);
	if (failed != push->failing && !push->finishing) {
		AUTO_FREE char *text =
			xasprintf("cannot push to the server: %s; %s", result->error.message,
				  result->outcome == PYROSCOPE_REFUSED ? "that period is dropped" :
									 "wprof will try again");

		push->complain(failed ? text : "the server takes periods again");
	}
	push->failing = failed;
}

/* A random part keeps many hosts from all coming back at once.  The end of the run cuts a long pause short.
 */
static void pause_for(struct push *push, int64_t pause_ns, int64_t retry_after_s)
{
	int64_t began_ns = clock_now_ns();

	pause_ns -= (int64_t)random_below(&push->random, (uint64_t)pause_ns / 2);
	pause_ns = MAX(pause_ns, CLAMP(retry_after_s, 0, LONGEST_RETRY_AFTER_S) * NS_PER_S);
	while (!push->stopping &&
	       completion_wait(&push->woken, began_ns + (push->finishing ? FIRST_PAUSE_NS : pause_ns))) {
	}
}

/* A period that the server fails on each time must not hold up the others for good. */
static bool is_overflowing(struct push *push)
{
	pthread_mutex_lock(&push->lock);

	bool overflowing = push->overflowing;

	pthread_mutex_unlock(&push->lock);
	return overflowing;
}

static void send_period(struct push *push, const struct push_period *period, int64_t *pause_ns)
{
	bool unanswered = false;

	do {
		push->request_began_ns = clock_now_ns();

		struct pyroscope_result result = pyroscope_send(push->server, period, should_give_up, push);

		note_result(push, &result);
		if (result.outcome == PYROSCOPE_TAKEN || result.outcome == PYROSCOPE_REFUSED) {
			push->maybe_twice += unanswered && result.outcome == PYROSCOPE_TAKEN;
			*pause_ns = FIRST_PAUSE_NS;
			return;
		}
		unanswered |= result.outcome == PYROSCOPE_UNANSWERED;
		pause_for(push, *pause_ns, result.retry_after_s);
		*pause_ns = MIN(2 * *pause_ns, LONGEST_PAUSE_NS);
	} while (!push->stopping && !is_overflowing(push));
}

static void *run_sender(void *argument)
{
	struct push *push = argument;
	int64_t pause_ns = FIRST_PAUSE_NS;

	pthread_setname_np(pthread_self(), "wprof-pusher");
	while (!push->stopping) {
		bool finishing = push->finishing;

		pthread_mutex_lock(&push->lock);

		struct push_period period = take_oldest(push);

		push->overflowing = false;
		pthread_mutex_unlock(&push->lock);
		if (period.bytes)
			send_period(push, &period, &pause_ns);
		else if (finishing)
			break;
		else
			completion_wait(&push->woken, COMPLETION_NO_DEADLINE);
		free(period.bytes);
	}
	completion_post(&push->finished);
	return NULL;
}

/* The thread starts only now, when the signals that wprof answers have been blocked. */
void push_add(struct push *push, struct push_period period)
{
	pthread_mutex_lock(&push->lock);
	array_push(&push->queue, period);
	push->queued_bytes += period.size;
	push->added++;
	while (push->queue.count > MAX_QUEUED_PERIODS ||
	       (push->queue.count > 1 && push->queued_bytes > MAX_QUEUED_BYTES)) {
		free(take_oldest(push).bytes);
		push->overflowing = true;
	}
	if (!push->has_thread) {
		errno = pthread_create(&push->thread, NULL, run_sender, push);
		push->has_thread = !errno || error_errno(&push->error, "cannot start a thread");
	}

	bool tell = push->overflowing && !push->overflow_was_told;

	push->overflow_was_told |= tell;
	pthread_mutex_unlock(&push->lock);
	completion_post(&push->woken);
	if (tell)
		push->complain(
			"the queue of --push is full, so its oldest periods are dropped; sampling goes on");
}

/* False if the thread is stuck, as it can be in the resolver. */
static bool stop_sender(struct push *push, struct interrupt_source interrupts)
{
	int64_t began_ns = clock_now_ns();

	push->finishing = true;
	completion_post(&push->woken);
	do {
		if (completion_wait(&push->finished, clock_now_ns() + FINISH_POLL_NS))
			return true;
	} while (clock_now_ns() - began_ns < FINISH_NS &&
		 !(interrupts.latest_ns && interrupts.latest_ns(interrupts.context) > began_ns));
	push->stopping = true;
	completion_post(&push->woken);
	return completion_wait(&push->finished, clock_now_ns() + GIVE_UP_NS);
}

enum sink_outcome push_finish(struct push *push, struct interrupt_source interrupts, struct error *error)
{
	bool stopped = !push->has_thread || stop_sender(push, interrupts);

	pthread_mutex_lock(&push->lock);

	int64_t dropped = push->added - push->taken;

	error_set(error, "--push dropped %s of %s: %s", text_count(dropped).text,
		  text_counted(push->added, "period").text,
		  *push->error.message ? push->error.message : "the server is too slow");
	pthread_mutex_unlock(&push->lock);
	if (push->maybe_twice) {
		AUTO_FREE char *text = xasprintf(
			"--push sent %s again for lack of an answer, which the server may have stored twice",
			text_counted(push->maybe_twice, "period").text);

		push->complain(text);
	}
	if (!stopped)
		return SINK_ABANDONED;
	return dropped ? SINK_FAILED : SINK_WRITTEN;
}
