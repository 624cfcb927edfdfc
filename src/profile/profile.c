/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/profile.h"

#include "base/alloc.h"
#include "profile/stall_log.h"

static uint32_t intern(struct table *table, const void *key)
{
	return table_index(table, table_put(table, key, NULL));
}

/* Makes a table whose entry 0 is all zeroes. */
static void init_interned(struct table *table, size_t size)
{
	AUTO_FREE void *none = xcalloc(1, size);

	table_init(table, size, size);
	intern(table, none);
}

struct profile *profile_create(void)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	pthread_mutex_init(&profile->lock, NULL);
	strings_init(&profile->strings);
	init_interned(&profile->modules, sizeof(struct module));
	init_interned(&profile->frames, sizeof(struct frame));
	init_interned(&profile->stacks, sizeof(struct stack));
	init_interned(&profile->activities, sizeof(struct activity));
	init_interned(&profile->threads, sizeof(struct thread));
	array_resize(&profile->statuses, 1);
	table_init(&profile->totals, offsetof(struct total, us), sizeof(struct total));
	profile->stalls = stall_log_create();
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	array_deinit(&profile->listeners);
	stall_log_destroy(profile->stalls);
	array_deinit(&profile->summary.notes);
	array_deinit(&profile->deadlocks);
	table_deinit(&profile->totals);
	array_deinit(&profile->statuses);
	table_deinit(&profile->threads);
	table_deinit(&profile->activities);
	table_deinit(&profile->stacks);
	table_deinit(&profile->frames);
	table_deinit(&profile->modules);
	strings_deinit(&profile->strings);
	pthread_mutex_destroy(&profile->lock);
	free(profile);
}

string_id profile_add_string(struct profile *profile, const char *text)
{
	return strings_intern(&profile->strings, text);
}

module_id profile_add_module(struct profile *profile, const struct module *module)
{
	return intern(&profile->modules, module);
}

frame_id profile_add_frame(struct profile *profile, const struct frame *frame)
{
	return intern(&profile->frames, frame);
}

stack_id profile_add_stack(struct profile *profile, stack_id caller, frame_id frame)
{
	return intern(&profile->stacks, &(struct stack){ caller, frame });
}

activity_id profile_add_activity(struct profile *profile, const struct activity *activity)
{
	return intern(&profile->activities, activity);
}

thread_id profile_add_thread(struct profile *profile, const struct thread *thread)
{
	thread_id id = intern(&profile->threads, thread);

	array_resize(&profile->statuses, profile->threads.count);
	return id;
}

stack_id profile_add_marker(struct profile *profile, stack_id caller, const char *marker)
{
	struct frame frame = { .function = profile_add_string(profile, marker), .flags = FRAME_MARKER };

	return profile_add_stack(profile, caller, profile_add_frame(profile, &frame));
}

void profile_add_span(struct profile *profile, const struct span *span)
{
	struct total key = { .thread = span->thread, .activity = span->activity };
	struct total *total = table_put(&profile->totals, &key, NULL);

	total->us += span->weight_us;
	total->samples += span->samples;
	total->longest_wait_us = MAX(total->longest_wait_us, span->wait_us);
	if (profile_activity(profile, span->activity)->state == STATE_RUNNING)
		profile->statuses.items[span->thread].ran = true;
	stall_log_add(profile->stalls, profile, span);
	array_each(listener, &profile->listeners)
		listener->hear(listener->context, span);
}

void profile_listen(struct profile *profile, struct profile_listener listener)
{
	array_push(&profile->listeners, listener);
}

void profile_unlisten(struct profile *profile, const void *context)
{
	for (size_t i = profile->listeners.count; i-- > 0;)
		if (profile->listeners.items[i].context == context)
			array_swap_out(&profile->listeners, i);
}
