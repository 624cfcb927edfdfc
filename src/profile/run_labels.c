/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/run_labels.h"

#include <stdio.h>

#include "base/glob.h"
#include "base/text.h"

#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { LINE_SIZE = RUN_LABEL_KEY_SIZE + RUN_LABEL_VALUE_SIZE };

/* Whether pprof and Pyroscope both take the key, and wprof has no other use for it there. */
static bool is_key(const char *key)
{
	static const char *const reserved[] = { "thread", "tid",      "process", "pid", "state",
						"call",	  "resource", "__*",	 NULL };

	return strspn(key, LETTERS) && !key[strspn(key, LETTERS "0123456789.")] &&
	       strlen(key) < RUN_LABEL_KEY_SIZE && !glob_any(reserved, key);
}

bool run_labels_set(struct run_labels *labels, const char *key, const char *value)
{
	size_t at = 0;

	if (!is_key(key) || strnlen(value, RUN_LABEL_VALUE_SIZE) == RUN_LABEL_VALUE_SIZE)
		return false;
	while (at < labels->count && strcmp(labels->items[at].key, key) < 0)
		at++;
	if (at < labels->count && strcmp(labels->items[at].key, key) == 0)
		array_remove(labels, at, 1);
	if (!*value || labels->count == RUN_LABELS_MOST)
		return !*value;

	struct run_label *label = &labels->items[at];

	memmove(label + 1, label, (labels->count++ - at) * sizeof(*label));
	snprintf(label->key, sizeof(label->key), "%s", key);
	snprintf(label->value, sizeof(label->value), "%s", value);
	text_make_safe(label->value);
	return true;
}

bool run_labels_parse(struct run_labels *labels, const char *text)
{
	for (int count = 0; *text && count < RUN_LABELS_MOST; count++) {
		char line[LINE_SIZE + 1], *value = line;

		snprintf(line, sizeof(line), "%.*s", LINE_SIZE, text);
		line[strcspn(line, "\n")] = '\0';
		text += strlen(line);
		text += *text == '\n';
		strsep(&value, "=");
		if (!value || !run_labels_set(labels, line, value))
			return false;
	}
	return !*text;
}

const char *run_labels_get(const struct run_labels *labels, const char *key)
{
	for (size_t i = 0; i < labels->count; i++)
		if (strcmp(labels->items[i].key, key) == 0)
			return labels->items[i].value;
	return NULL;
}

void run_labels_keep_shared(struct run_labels *labels, const struct run_labels *other)
{
	for (size_t i = labels->count; i-- > 0;)
		if (strcmp(labels->items[i].value, run_labels_get(other, labels->items[i].key) ?: "") != 0)
			array_remove(labels, i, 1);
}

void run_labels_of(struct run_labels *labels, const struct profile *profile, thread_id thread)
{
	labels->count = 0;
	run_labels_parse(labels, profile_string(profile, profile_thread(profile, thread)->labels));
	run_labels_parse(labels, profile_string(profile, profile->summary.labels));
}

const char *run_labels_own_host(struct run_labels *labels, const struct profile *profile, thread_id thread)
{
	run_labels_of(labels, profile, 0);
	if (run_labels_get(labels, RUN_LABEL_HOST))
		return NULL;
	run_labels_of(labels, profile, thread);
	return run_labels_get(labels, RUN_LABEL_HOST);
}

string_id run_labels_intern(const struct run_labels *labels, struct profile *profile)
{
	char text[RUN_LABELS_MOST * LINE_SIZE + 1] = "";

	for (size_t i = 0, used = 0; i < labels->count; i++)
		used += (size_t)snprintf(text + used, sizeof(text) - used, "%s=%s\n", labels->items[i].key,
					 labels->items[i].value);
	return profile_add_string(profile, text);
}
