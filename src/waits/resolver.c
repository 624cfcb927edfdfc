/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/resolver.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "process/proc.h"

/* A file lock changes holders without notice, so its result expires at the next tick. */
#define FILE_LOCK_VALID_NS NS_PER_MS

void resolver_init(struct resolver *resolver)
{
	registry_init(&resolver->registry);
	lookup_budget_init(&resolver->budget);
	fd_index_init(&resolver->fds, &resolver->budget, &resolver->registry);
	fd_waits_init(&resolver->fd_waits, &resolver->fds);
	file_locks_init(&resolver->file_locks, &resolver->fds);
}

void resolver_deinit(struct resolver *resolver)
{
	file_locks_deinit(&resolver->file_locks);
	fd_waits_deinit(&resolver->fd_waits);
	fd_index_deinit(&resolver->fds);
	registry_deinit(&resolver->registry);
}

static void set_resource(struct resolved_wait *resolved, enum resource_kind kind, const char *name)
{
	resolved->kind = kind;
	snprintf(resolved->label, sizeof(resolved->label), "%s%s%s", resource_kind_name(kind),
		 name[0] ? " " : "", name);
}

/* The variable that holds the address, as "NAME" or "NAME+0x8", or else the address.  The caller frees it. */
static char *name_address(struct address_space *space, uint64_t address)
{
	uint64_t offset = 0;
	AUTO_FREE char *symbol = address_space_find_variable(space, address, &offset);

	if (!symbol)
		return xasprintf("%#" PRIx64, address);
	return offset ? xasprintf("%s+%#" PRIx64, symbol, offset) : xstrdup(symbol);
}

struct registry_thread *resolver_owner(const struct resolver *resolver, const struct thread_wait *wait)
{
	const struct futex *futex = &wait->probed->futex;
	const struct registry_process *process = wait->thread->process;
	struct registry_thread *owner = registry_inner_thread(&resolver->registry, process, futex->owner);

	/* After a fork, a private lock may still name a thread of the parent. */
	return owner && (owner->process == process || futex->shared) ? owner : NULL;
}

static void resolve_futex(const struct resolver *resolver, const struct thread_wait *wait,
			  struct resolved_wait *resolved)
{
	const struct futex *futex = &wait->probed->futex;

	resolved->blocker = resolver_owner(resolver, wait);
	resolved->exact = true;
	if (futex->owner && !resolved->blocker)
		resolved->valid_ns = WAIT_VALID_NS; /* the owner may be too new to have been sampled */
	if (futex->kind == RESOURCE_JOIN) {
		set_resource(resolved, RESOURCE_JOIN, resolved->blocker ? resolved->blocker->name : "");
		return;
	}

	AUTO_FREE char *name = name_address(wait->space, futex->object);
	uint64_t key[] = { wait->thread->process->serial, futex->object };

	set_resource(resolved, futex->proof == FUTEX_PROOF_UNOWNED ? RESOURCE_FUTEX : futex->kind, name);
	/* Other processes may map a shared futex at other addresses, so its address does not identify it. */
	resolved->identity = futex->shared ? 0 : hash_bytes(key, sizeof(key));
}

/* The kernel names only a process.  If that has several threads, the busiest is a guess at the blocker. */
static void blame_process(const struct resolver *resolver, const struct thread_wait *wait,
			  struct registry_process *process, struct resolved_wait *resolved)
{
	resolved->blocker = registry_busiest(process, wait->thread, resolver->budget.now_ns) ?: wait->thread;
	resolved->exact = process->threads.count == 1;
}

static void resolve_file_lock(struct resolver *resolver, const struct thread_wait *wait,
			      struct resolved_wait *resolved)
{
	const char *path = probe_text(wait->probed);
	const struct open_fd *file =
		fd_index_identify(&resolver->fds, wait, wait->probed->descriptors[0].fd, path);

	set_resource(resolved, RESOURCE_FILE_LOCK, path[0] == '/' ? path : "");
	resolved->valid_ns = FILE_LOCK_VALID_NS;
	if (!file)
		return;
	resolved->identity = descriptor_identity(file->endpoint);

	pid_t holder = file_locks_holder(&resolver->file_locks, *file, &wait->probed->range, wait->since_ns);
	struct registry_process *process = registry_find_process(&resolver->registry, holder);

	if (process) {
		blame_process(resolver, wait, process, resolved);
	} else {
		resolved->external_pid = holder;
		resolved->exact = true;
	}
}

/* A shell's youngest child is its foreground job, and the last process of a pipeline. */
static struct registry_process *youngest_child(const struct registry *registry, pid_t parent, size_t *count)
{
	struct registry_process *youngest = NULL;

	table_each(struct registry_pid_entry, entry, &registry->processes) {
		if (entry->process->parent != parent)
			continue;
		++*count;
		if (!youngest || registry_is_younger(entry->process, youngest))
			youngest = entry->process;
	}
	return youngest;
}

/* Leaves the name empty unless it is clear which child is meant. */
static void name_external_child(const struct thread_wait *wait, char name[TASK_NAME_SIZE])
{
	const struct registry_thread *thread = wait->thread;
	pid_t child = thread->process->pid_namespace ? 0 : wait->probed->child;
	struct task_stat stat;
	char text[64], *rest;

	if (!child && proc_read(thread->pid, thread->tid, "children", text, sizeof(text)) > 0) {
		child = (pid_t)strtol(text, &rest, 10);
		if (strtol(rest, NULL, 10))
			return;
	}
	if (child && task_read_stat(child, 0, &stat))
		memcpy(name, stat.name, TASK_NAME_SIZE);
}

static void blame_child(const struct resolver *resolver, const struct thread_wait *wait,
			struct registry_process *child, size_t candidates, struct resolved_wait *resolved)
{
	resolved->role = SERVER_ROLE_REAPING;
	set_resource(resolved, RESOURCE_CHILD, candidates > 1 ? "(any)" : child->name);
	blame_process(resolver, wait, child, resolved);
	resolved->exact &= candidates <= 1 && wait->probed->kind == PROBED_CHILD;
}

/*
 * The child that a wait for signals is presumably for.  NULL if the process has several threads, since one
 * of those may be there to take any signal.
 */
static struct registry_process *signalling_child(const struct resolver *resolver,
						 const struct thread_wait *wait, size_t *candidates)
{
	const struct registry_process *parent = wait->thread->process;

	return parent->threads.count == 1 ? youngest_child(&resolver->registry, parent->pid, candidates) :
					    NULL;
}

static void resolve_sigchld(const struct resolver *resolver, const struct thread_wait *wait,
			    struct resolved_wait *resolved)
{
	size_t candidates = 0;
	struct registry_process *child = signalling_child(resolver, wait, &candidates);

	resolved->valid_ns = WAIT_VALID_NS;
	if (child)
		blame_child(resolver, wait, child, candidates, resolved);
}

/*
 * A wait on the process's own pipe that no other thread serves is taken for the self-pipe trick: a wait for
 * SIGCHLD, which is how make waits for its jobs.
 */
static void resolve_descriptors(struct resolver *resolver, const struct thread_wait *wait,
				struct resolved_wait *resolved)
{
	fd_waits_resolve(&resolver->fd_waits, wait, resolved);
	if (resolved->blocker || !resolved->own_pipe)
		return;

	struct registry_process *child = signalling_child(resolver, wait, &(size_t){ 0 });

	if (child)
		resolved->blocker = registry_busiest(child, NULL, resolver->budget.now_ns);
}

static void resolve_child(struct resolver *resolver, struct thread_wait *wait, struct resolved_wait *resolved)
{
	const struct registry_process *parent = wait->thread->process;
	const struct registry_thread *named =
		registry_inner_thread(&resolver->registry, parent, wait->probed->child);
	struct registry_process *child = named ? named->process : NULL;
	size_t candidates = 0;

	if (!wait->probed->child)
		child = youngest_child(&resolver->registry, parent->pid, &candidates);
	resolved->valid_ns = WAIT_VALID_NS;
	if (child) {
		blame_child(resolver, wait, child, candidates, resolved);
		return;
	}
	if (rate_limit_begin(&wait->child.limit, &resolver->budget, wait->since_ns)) {
		name_external_child(wait, wait->child.name);
		rate_limit_end(&wait->child.limit, &resolver->budget, 0);
	}
	set_resource(resolved, RESOURCE_CHILD, wait->child.name);
}

void resolver_resolve(struct resolver *resolver, struct thread_wait *wait, struct resolved_wait *resolved)
{
	*resolved = (struct resolved_wait){ 0 };
	switch (wait->probed ? wait->probed->kind : PROBED_NOTHING) {
	case PROBED_NOTHING:
		break;
	case PROBED_FUTEX:
		resolve_futex(resolver, wait, resolved);
		break;
	case PROBED_DESCRIPTORS:
	case PROBED_EPOLL:
		resolve_descriptors(resolver, wait, resolved);
		break;
	case PROBED_FILE_LOCK:
		resolve_file_lock(resolver, wait, resolved);
		break;
	case PROBED_CHILD:
		resolve_child(resolver, wait, resolved);
		break;
	case PROBED_SIGCHLD:
		resolve_sigchld(resolver, wait, resolved);
		break;
	case PROBED_NAMED:
		resolved->kind = wait->probed->named_kind;
		snprintf(resolved->label, sizeof(resolved->label), "%s", probe_text(wait->probed));
		break;
	}
}
