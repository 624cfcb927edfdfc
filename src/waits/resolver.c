/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/resolver.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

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

void resolver_advance(struct resolver *resolver, int64_t now_ns, int64_t lag_ns)
{
	lookup_budget_advance(&resolver->budget, now_ns, lag_ns);
	connections_close_unused(&resolver->fd_waits.sockets.connections);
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
		const char *name = resolved->blocker ? resolved->blocker->name : "";

		set_resource(resolved, RESOURCE_JOIN, futex->runtime.name[0] ? futex->runtime.name : name);
		return;
	}

	AUTO_FREE char *name = futex->proof == FUTEX_PROOF_RUNTIME ? xstrdup(futex->runtime.name) :
								     name_address(wait->space, futex->object);
	uint64_t key[] = { wait->thread->process->serial, futex->object };

	set_resource(resolved, futex->proof == FUTEX_PROOF_UNOWNED ? RESOURCE_FUTEX : futex->kind, name);
	/* Other processes may map a shared futex at other addresses, so its address does not identify it. */
	resolved->identity = futex->shared ? 0 : hash_bytes(key, sizeof(key));
}

/* Whether the thread is still in the wait that its last sample found. */
static bool is_still_asleep(const struct registry_thread *thread)
{
	struct task_times times;

	return task_read_times(thread->pid, thread->tid, &times) && times.timeslices == thread->timeslices;
}

/*
 * A file lock is read some time after its holder's sample.  A hold is trusted to go on for as long again as
 * it has been seen to last, and to cover a sleep that outlasts the reading.  A dump has one reading, so
 * the first also covers a holder that runs.
 */
static struct time_range times_held(const struct lock_holder *holder, const struct registry_thread *thread)
{
	struct time_range range = { holder->first_ns, 2 * holder->read_ns - holder->first_ns };

	if (thread->sampled_ns < range.from_ns &&
	    (thread->running ? !holder->took_over : is_still_asleep(thread)))
		range.from_ns = thread->sampled_ns;
	return range;
}

/* The kernel names only a process.  Among several threads the main one stands for it, without its stack. */
static void blame_holder(const struct resolver *resolver, const struct thread_wait *wait,
			 const struct lock_holder *holder, struct resolved_wait *resolved)
{
	const struct registry_process *process = registry_find_process(&resolver->registry, holder->pid);

	resolved->exact = !process || process->threads.count == 1;
	if (!process) {
		resolved->external_pid = holder->pid;
		return;
	}
	resolved->blocker =
		resolved->exact ? process->threads.items[0] : registry_sole_worker(process, wait->thread);
	if (resolved->blocker) {
		resolved->cause_times = times_held(holder, resolved->blocker);
	} else if (process != wait->thread->process) {
		resolved->blocker = registry_find_thread(&resolver->registry, process->pid);
		resolved->cause_times.until_ns = -1;
	}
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

	struct lock_holder holder =
		file_locks_holder(&resolver->file_locks, *file, &wait->probed->range, wait->since_ns);

	blame_holder(resolver, wait, &holder, resolved);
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

/* The wait is for the whole process, so its busiest thread is a fair guess at what takes the time. */
static void blame_child(const struct resolver *resolver, struct registry_process *child, bool several,
			struct resolved_wait *resolved)
{
	resolved->role = SERVER_ROLE_REAPING;
	set_resource(resolved, RESOURCE_CHILD, several ? "(any)" : child->name);
	resolved->blocker = registry_busiest(child, resolver->budget.now_ns);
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
		blame_child(resolver, child, candidates > 1, resolved);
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
		resolved->blocker = registry_busiest(child, resolver->budget.now_ns);
}

static void name_external_child(struct resolver *resolver, struct thread_wait *wait, pid_t pid)
{
	struct task_stat stat;

	if (!pid || !rate_limit_begin(&wait->child.limit, &resolver->budget, wait->since_ns))
		return;
	if (task_read_stat(pid, 0, &stat))
		memcpy(wait->child.name, stat.name, TASK_NAME_SIZE);
	rate_limit_end(&wait->child.limit, &resolver->budget, 0);
}

static void resolve_child(struct resolver *resolver, struct thread_wait *wait, struct resolved_wait *resolved)
{
	const struct registry *registry = &resolver->registry;
	const struct registry_process *parent = wait->thread->process;
	struct awaited_child awaited = wait->probed->child;
	const struct registry_thread *named = registry_inner_thread(registry, parent, awaited.named);
	struct registry_process *child =
		named ? named->process : registry_find_process(registry, awaited.youngest);
	bool several = awaited.several && !awaited.vforked;
	/* A wait for any child is also for those of the process's other threads. */
	bool certain = named || (child && !several && (awaited.vforked || parent->threads.count == 1));
	size_t candidates = 0;

	if (!awaited.named && !awaited.youngest)
		child = youngest_child(registry, parent->pid, &candidates);
	resolved->valid_ns = WAIT_VALID_NS;
	if (child) {
		blame_child(resolver, child, several || candidates > 1, resolved);
		resolved->exact = certain && child->threads.count == 1;
		return;
	}
	if (!several)
		name_external_child(resolver, wait,
				    awaited.named && !parent->pid_namespace ? awaited.named :
									      awaited.youngest);
	set_resource(resolved, RESOURCE_CHILD, wait->child.name);
}

void resolver_resolve(struct resolver *resolver, struct thread_wait *wait, struct resolved_wait *resolved)
{
	*resolved = (struct resolved_wait){ .cause_times.until_ns = INT64_MAX };
	if (wait->probed && wait->probed->truncated)
		omissions_add(&resolver->budget.omissions, OMITTED_SET_MEMBERS);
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
		resolved->sockets = wait->probed->connecting ? SOCKET_CONNECTING : 0;
		snprintf(resolved->label, sizeof(resolved->label), "%s", probe_text(wait->probed));
		break;
	}
}
