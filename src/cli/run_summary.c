/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/run_summary.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/message.h"

enum { MIN_TICKS = 2 };

void run_summary_show_progress(const struct profile *profile, const char *hint)
{
	AUTO_FREE char *line = NULL;

	{
		PROFILE_READING(profile);
		const struct summary *summary = &profile->summary;

		line = xasprintf("sampling for %" PRId64 " s, %s, %s; %s", summary->duration_us / US_PER_S,
				 text_counted(summary->threads, "thread").text,
				 text_counted(summary->samples, "sample").text, hint);
	}
	message_progress(line);
}

/* Rates and shares of so short a time would only be noise. */
static bool is_brief(const struct summary *summary)
{
	return summary->duration_us * summary->rate_hz < MIN_TICKS * US_PER_S;
}

static char *describe_rate(const struct summary *summary)
{
	double rate_hz = summary_rate_hz(summary);

	if (is_brief(summary))
		return xasprintf(", too brief for %" PRId64 " Hz", summary->rate_hz);
	return xasprintf(" at %.*f Hz (%" PRId64 " asked)", rate_hz < 10, rate_hz, summary->rate_hz);
}

static void print_samples(const struct summary *summary)
{
	AUTO_FREE char *rate = describe_rate(summary);

	message(MESSAGE_NORMAL, "%s%s: %s of %s in %s, %s lost, %s truncated",
		text_duration(summary->duration_us).text, rate, text_counted(summary->samples, "sample").text,
		text_counted(summary->threads, "thread").text,
		text_counted(summary->processes, "process").text, text_count(summary->samples_lost).text,
		text_count(summary->samples_truncated).text);
}

static char *describe_disturbance(const struct summary *summary)
{
	if (!summary->interrupts)
		return xstrdup("no thread was interrupted");
	return xasprintf("%s, %s in all; %s restarted, %s cut short",
			 text_counted(summary->interrupts, "interrupt").text,
			 text_duration(summary->stopped_us).text,
			 text_counted(summary->calls_restarted, "call").text,
			 text_count(summary->calls_cut_short).text);
}

static void print_cost(const struct summary *summary)
{
	AUTO_FREE char *disturbance = describe_disturbance(summary);
	AUTO_FREE char *share =
		xasprintf(" (%s of a core)", text_percent(summary->self_cpu_us, summary->duration_us).text);

	message(MESSAGE_NORMAL, "own cost %s of CPU%s, %" PRId64 " MiB; %s",
		text_duration(summary->self_cpu_us).text, is_brief(summary) ? "" : share,
		(summary->self_peak_rss_kb + 512) / 1024, disturbance);
}

static void print_wakers(const struct summary *summary)
{
	const char *method =
		summary->waker_method == WAKERS_BY_TRACEPOINT ? "the scheduler's tracepoint" : "watchpoints";

	if (summary->waker_method != WAKERS_BY_TRACEPOINT && summary->waker_method != WAKERS_BY_WATCHPOINTS)
		return;
	if (!summary->wakers_sought_us)
		message(MESSAGE_NORMAL, "wakers, by %s: no wait without a known owner ended", method);
	else
		message(MESSAGE_NORMAL, "wakers, by %s: of %s in waits that ended, %s watched, %s named",
			method, text_duration(summary->wakers_sought_us).text,
			text_percent(summary->wakers_watched_us, summary->wakers_sought_us).text,
			text_percent(summary->wakers_found_us, summary->wakers_sought_us).text);
}

void run_summary_print(const struct profile *profile)
{
	const struct summary *summary = &profile->summary;

	print_samples(summary);
	print_cost(summary);
	print_wakers(summary);
	if (summary->kernel_cpu_us)
		message(MESSAGE_NORMAL, "the targets' CPU time: %s sampled, %s counted by the kernel",
			text_duration(summary->sampled_cpu_us).text,
			text_duration(summary->kernel_cpu_us).text);
}
