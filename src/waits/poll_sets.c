/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/poll_sets.h"

#include <string.h>
#include <sys/epoll.h>

#include "base/alloc.h"
#include "base/text.h"

enum { MAX_SETS = 4096, SMALL_SET_MEMBERS = 4, HUGE_SET_MEMBERS = 1024 };

struct cached_poll_set {
	struct poll_set_key {
		uint64_t process_serial;
		uint64_t descriptors_hash;
	} key;
	struct poll_set set;
};

void poll_sets_init(struct poll_sets *sets, struct lookup_budget *budget)
{
	sets->budget = budget;
	table_init(&sets->sets, sizeof(struct poll_set_key), sizeof(struct cached_poll_set));
}

static void free_members(poll_member_list *members)
{
	array_each(member, members)
		free(member->symlink);
	array_deinit(members);
}

static void empty_set(struct poll_set *set)
{
	free_members(&set->members);
	free(set->label);
	free(set->pending);
	set->label = set->pending = NULL;
}

void poll_sets_deinit(struct poll_sets *sets)
{
	table_each(struct cached_poll_set, cached, &sets->sets)
		empty_set(&cached->set);
	table_deinit(&sets->sets);
}

/* A member's line is "tfd:        5 events:       19 data: ... pos:0 ino:61af sdev:7". */
void poll_sets_parse_epoll(const char *text, poll_member_list *list)
{
	static const char fd_key[] = "\ntfd:", events_key[] = " events:", inode_key[] = " ino:";

	for (; text && *text && list->count < POLL_SET_MAX_MEMBERS; text = strchr(text + 1, '\n')) {
		if (!text_starts_with(text, fd_key))
			continue;

		char *rest;
		long fd = strtol(text + strlen(fd_key), &rest, 10);

		if (fd < 0 || fd > INT_MAX || !text_starts_with(rest, events_key))
			continue;

		unsigned long events = strtoul(rest + strlen(events_key), NULL, 16);
		bool only_writes = events & EPOLLOUT && !(events & EPOLLIN);
		struct descriptor descriptor = { (int)fd, only_writes ? ENDPOINT_WRITE : ENDPOINT_READ };
		const char *inode = memmem(rest, strcspn(rest, "\n"), inode_key, strlen(inode_key));

		array_push(list,
			   (struct poll_member){ descriptor,
						 inode ? strtoull(inode + strlen(inode_key), NULL, 16) : 0 });
	}
}

/* NULL if the descriptor has been closed. */
static char *read_symlink(const struct registry_thread *thread, int fd)
{
	char symlink[DESCRIPTOR_SYMLINK_SIZE];

	descriptor_read_symlink(thread->pid, thread->tid, fd, symlink);
	return symlink[0] ? xstrdup(symlink) : NULL;
}

/* Takes over `symlink`.  A member without one is left out. */
static void add_member(struct poll_set *set, struct poll_member member, char *symlink)
{
	member.symlink = symlink;
	if (symlink)
		array_push(&set->members, member);
}

static int compare_members(const void *a, const void *b)
{
	return ((const struct poll_member *)a)->descriptor.fd -
	       ((const struct poll_member *)b)->descriptor.fd;
}

/* Takes a socket's or a pipe's symlink from the last reading, which is sorted, if the inode is the same. */
static char *take_known_symlink(poll_member_list *known, const struct poll_member *member)
{
	if (!known->count)
		return NULL;

	struct poll_member *same =
		bsearch(member, known->items, known->count, sizeof(*member), compare_members);
	char *symlink = same ? same->symlink : NULL;

	if (!symlink || !member->inode || descriptor_parse_symlink(symlink).inode != member->inode)
		return NULL;
	same->symlink = NULL;
	return symlink;
}

static uint64_t hash_members(const struct poll_set *set)
{
	uint64_t hash = 0;

	array_each(member, &set->members)
		hash += hash_bytes(member->symlink, strlen(member->symlink));
	return hash;
}

/* If the thread has exited meanwhile, the set keeps its old members. */
static void read_epoll(struct poll_set *set, const struct registry_thread *thread, int epoll_fd,
		       struct omissions *omissions)
{
	AUTO_FREE char *text = descriptor_read_info(thread->pid, thread->tid, epoll_fd);
	poll_member_list known = set->members, list = { 0 };

	if (!text)
		return;
	set->members = list;
	empty_set(set);
	array_sort(&known, compare_members);
	poll_sets_parse_epoll(text, &list);
	if (list.count == POLL_SET_MAX_MEMBERS)
		omissions_add(omissions, OMITTED_SET_MEMBERS);
	array_each(member, &list)
		add_member(set, *member,
			   take_known_symlink(&known, member) ?: read_symlink(thread, member->descriptor.fd));
	array_deinit(&list);
	free_members(&known);
}

struct poll_set *poll_sets_get(struct poll_sets *sets, const struct thread_wait *wait)
{
	const struct registry_thread *thread = wait->thread;
	const struct probed_wait *probed = wait->probed;
	struct poll_set_key key = { thread->process->serial,
				    hash_bytes(probed->descriptors,
					       probed->descriptor_count * sizeof(*probed->descriptors)) };

	if (sets->sets.count > MAX_SETS)
		poll_sets_deinit(sets);

	struct poll_set *set = &((struct cached_poll_set *)table_put(&sets->sets, &key, NULL))->set;

	/* Listing a huge epoll blocks its waiters for milliseconds, so it is not read for each new wait. */
	if (!rate_limit_begin(&set->limit, sets->budget,
			      set->members.count > HUGE_SET_MEMBERS ? 0 : wait->since_ns))
		return set;
	if (probed->kind == PROBED_EPOLL) {
		uint64_t before = hash_members(set);

		read_epoll(set, thread, probed->descriptors[0].fd, &sets->budget->omissions);
		/* A small set that changes may be rebuilt for each wait: read it soon after each tick. */
		if (before && before != hash_members(set) && set->members.count <= SMALL_SET_MEMBERS)
			lookup_budget_set_urgent(sets->budget);
	} else {
		empty_set(set);
		for (size_t i = 0; i < probed->descriptor_count; i++)
			add_member(set, (struct poll_member){ probed->descriptors[i] },
				   read_symlink(thread, probed->descriptors[i].fd));
	}
	rate_limit_end(&set->limit, sets->budget, 0);
	return set;
}
