/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/schema.h"

#include <string.h>

const struct schema schemas[ENTRY_KINDS] = {
	[ENTRY_STRING] = { .name = "string" },
	[ENTRY_MODULE] = { "module",
			   3,
			   {
				   { offsetof(struct module, path), ENTRY_STRING },
				   { offsetof(struct module, build_id), ENTRY_STRING },
				   { offsetof(struct module, main_program), MEMBER_NUMBER },
			   } },
	[ENTRY_FRAME] = { "frame",
			  6,
			  {
				  { offsetof(struct frame, function), ENTRY_STRING },
				  { offsetof(struct frame, module), ENTRY_MODULE },
				  { offsetof(struct frame, address), MEMBER_WIDE_NUMBER },
				  { offsetof(struct frame, file), ENTRY_STRING },
				  { offsetof(struct frame, line), MEMBER_NUMBER },
				  { offsetof(struct frame, flags), MEMBER_NUMBER },
			  } },
	[ENTRY_STACK] = { "stack",
			  2,
			  {
				  { offsetof(struct stack, caller), ENTRY_STACK },
				  { offsetof(struct stack, frame), ENTRY_FRAME },
			  } },
	[ENTRY_THREAD] = { "thread",
			   11,
			   {
				   { offsetof(struct thread, serial), MEMBER_NUMBER },
				   { offsetof(struct thread, process_serial), MEMBER_NUMBER },
				   { offsetof(struct thread, pid), MEMBER_NUMBER },
				   { offsetof(struct thread, tid), MEMBER_NUMBER },
				   { offsetof(struct thread, name), ENTRY_STRING },
				   { offsetof(struct thread, process_name), ENTRY_STRING },
				   { offsetof(struct thread, cmdline), ENTRY_STRING },
				   { offsetof(struct thread, ancestors), ENTRY_STACK },
				   { offsetof(struct thread, flags), MEMBER_NUMBER },
				   { offsetof(struct thread, runtime_name), ENTRY_STRING },
				   { offsetof(struct thread, labels), ENTRY_STRING },
			   } },
	[ENTRY_ACTIVITY] = { "activity",
			     14,
			     {
				     { offsetof(struct activity, stack), ENTRY_STACK },
				     { offsetof(struct activity, state), MEMBER_NUMBER },
				     { offsetof(struct activity, reason), ENTRY_STRING },
				     { offsetof(struct activity, resource.label), ENTRY_STRING },
				     { offsetof(struct activity, blocker), ENTRY_THREAD },
				     { offsetof(struct activity, cause), ENTRY_ACTIVITY },
				     { offsetof(struct activity, kernel_stack), ENTRY_STACK },
				     { offsetof(struct activity, resource.kind), MEMBER_NUMBER },
				     { offsetof(struct activity, resource.identity), MEMBER_WIDE_NUMBER },
				     { offsetof(struct activity, link), MEMBER_NUMBER },
				     { offsetof(struct activity, flags), MEMBER_NUMBER },
				     { offsetof(struct activity, resource.sockets), MEMBER_NUMBER },
				     { offsetof(struct activity, resource.pending), ENTRY_STRING },
				     { offsetof(struct activity, wake), ENTRY_ACTIVITY },
			     } },
};

union schema_entry {
	struct module module;
	struct frame frame;
	struct stack stack;
	struct thread thread;
	struct activity activity;
};

static const struct table *table_of(const struct profile *profile, enum entry_kind kind)
{
	const struct table *const tables[ENTRY_KINDS] = {
		&profile->strings.table, &profile->modules, &profile->frames,
		&profile->stacks,	 &profile->threads, &profile->activities,
	};

	return tables[kind];
}

uint32_t schema_count(const struct profile *profile, enum entry_kind kind)
{
	return table_of(profile, kind)->count;
}

void schema_get(const struct profile *profile, enum entry_kind kind, uint32_t id, uint64_t *values)
{
	const char *entry = table_at(table_of(profile, kind), id);

	for (size_t i = 0; i < schemas[kind].member_count; i++) {
		const void *member = entry + schemas[kind].members[i].offset;

		if (schemas[kind].members[i].holds == MEMBER_WIDE_NUMBER)
			values[i] = *(const uint64_t *)member;
		else
			values[i] = *(const uint32_t *)member;
	}
}

uint32_t schema_add(struct profile *profile, enum entry_kind kind, const uint64_t *values)
{
	union schema_entry entry;

	memset(&entry, 0, sizeof(entry));
	for (size_t i = 0; i < schemas[kind].member_count; i++) {
		void *member = (char *)&entry + schemas[kind].members[i].offset;

		if (schemas[kind].members[i].holds == MEMBER_WIDE_NUMBER)
			*(uint64_t *)member = values[i];
		else
			*(uint32_t *)member = (uint32_t)values[i];
	}
	switch (kind) {
	case ENTRY_MODULE:
		return profile_add_module(profile, &entry.module);
	case ENTRY_FRAME:
		return profile_add_frame(profile, &entry.frame);
	case ENTRY_STACK:
		return profile_add_stack(profile, entry.stack.caller, entry.stack.frame);
	case ENTRY_THREAD:
		return profile_add_thread(profile, &entry.thread);
	default:
		return profile_add_activity(profile, &entry.activity);
	}
}
