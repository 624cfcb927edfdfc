/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/poll_sets.h"

#include <string.h>
#include <sys/epoll.h>

#include "base/alloc.h"

enum { MAX_SETS = 4096, SMALL_SET = 4, HUGE_SET = 1024 };

struct kept_set {
	struct set_key {
		uint64_t process_serial;
		uint64_t descriptors_hash;
	} key;
	struct poll_set set;
};

void poll_sets_init(struct poll_sets *sets, struct budget *budget)
{
	sets->budget = budget;
	table_init(&sets->sets, sizeof(struct set_key), sizeof(struct kept_set));
}

static void empty_set(struct poll_set *set)
{
	array_each(member, &set->members)
		free(member->link);
	array_deinit(&set->members);
	free(set->label);
	set->label = NULL;
}

void poll_sets_deinit(struct poll_sets *sets)
{
	table_each(struct kept_set, kept, &sets->sets)
		empty_set(&kept->set);
	table_deinit(&sets->sets);
}

/* "tfd:        5 events:       19 data: ..." */
void poll_sets_parse_epoll(const char *text, descriptor_list *list)
{
	static const char fd_key[] = "\ntfd:", events_key[] = " events:";

	for (; text && *text && list->count < POLL_SET_MAX_MEMBERS; text = strchr(text + 1, '\n')) {
		if (strncmp(text, fd_key, strlen(fd_key)) != 0)
			continue;

		char *rest;
		long fd = strtol(text + strlen(fd_key), &rest, 10);

		if (fd < 0 || fd > INT_MAX || strncmp(rest, events_key, strlen(events_key)) != 0)
			continue;

		unsigned long events = strtoul(rest + strlen(events_key), NULL, 16);

		array_push(list, (struct descriptor){ (int)fd, events & EPOLLOUT && !(events & EPOLLIN) ?
								       END_WRITE :
								       END_READ });
	}
}

static void add_members(struct poll_set *set, const struct roster_thread *thread,
			const struct descriptor *descriptors, size_t count)
{
	char link[DESCRIPTOR_LINK_SIZE];

	for (size_t i = 0; i < count; i++) {
		descriptor_read_link(thread->pid, thread->tid, descriptors[i].fd, link);
		if (link[0])
			array_push(&set->members, (struct poll_member){ descriptors[i], xstrdup(link) });
	}
}

static uint64_t hash_members(const struct poll_set *set)
{
	uint64_t hash = 0;

	array_each(member, &set->members)
		hash += hash_bytes(member->link, strlen(member->link));
	return hash;
}

/* What is known of a set is kept if its thread has gone meanwhile. */
static void read_epoll(struct poll_set *set, const struct roster_thread *thread, int epoll_fd)
{
	AUTO_FREE char *text = descriptor_read_info(thread->pid, thread->tid, epoll_fd);
	descriptor_list list = { 0 };

	if (!text)
		return;
	empty_set(set);
	poll_sets_parse_epoll(text, &list);
	add_members(set, thread, list.items, list.count);
	array_deinit(&list);
}

struct poll_set *poll_sets_get(struct poll_sets *sets, const struct roster_thread *thread,
			       const struct wait *wait, int64_t since_ns)
{
	struct set_key key = { thread->process->serial,
			       hash_bytes(wait->descriptors,
					  wait->descriptor_count * sizeof(*wait->descriptors)) };

	if (sets->sets.count > MAX_SETS)
		poll_sets_deinit(sets);

	struct poll_set *set = &((struct kept_set *)table_put(&sets->sets, &key, NULL))->set;

	/* An epoll's own waiters are held up while it is listed, which for a huge one takes milliseconds. */
	if (!pace_begin(&set->pace, sets->budget, set->members.count > HUGE_SET ? 0 : since_ns))
		return set;
	if (wait->kind == WAIT_EPOLL) {
		uint64_t before = hash_members(set);

		read_epoll(set, thread, wait->descriptors[0].fd);
		/* A small set that changes may be made anew for each wait, and gone soon after. */
		if (before && before != hash_members(set) && set->members.count <= SMALL_SET)
			pace_hasten(sets->budget);
	} else {
		empty_set(set);
		add_members(set, thread, wait->descriptors, wait->descriptor_count);
	}
	pace_end(&set->pace, sets->budget, 0);
	return set;
}
