/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/resolver.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/proc.h"

#define FILE_LOCK_LIFE_NS NS_PER_MS

void resolver_init(struct resolver *resolver, const struct roster *roster)
{
	*resolver = (struct resolver){ .roster = roster };
	holders_init(&resolver->holders, &resolver->budget, roster);
	channels_init(&resolver->channels, &resolver->holders);
	file_locks_init(&resolver->file_locks, &resolver->holders);
}

void resolver_deinit(struct resolver *resolver)
{
	file_locks_deinit(&resolver->file_locks);
	channels_deinit(&resolver->channels);
	holders_deinit(&resolver->holders);
}

static void set_label(struct finding *finding, const char *kind, const char *name)
{
	snprintf(finding->label, sizeof(finding->label), "%s%s%s", kind, name[0] ? " " : "", name);
}

static void label_by_address(struct finding *finding, const char *kind, struct address_space *symbols,
			     uint64_t address)
{
	uint64_t offset = 0;
	AUTO_FREE char *symbol = address_space_find_variable(symbols, address, &offset);

	if (!symbol)
		snprintf(finding->label, sizeof(finding->label), "%s %#" PRIx64, kind, address);
	else if (offset)
		snprintf(finding->label, sizeof(finding->label), "%s %s+%#" PRIx64, kind, symbol, offset);
	else
		set_label(finding, kind, symbol);
}

struct roster_thread *resolver_owner(const struct resolver *resolver, const struct question *question)
{
	const struct futex *futex = &question->wait->futex;
	const struct roster_process *process = question->thread->process;
	struct roster_thread *owner = roster_inner_thread(resolver->roster, process, futex->owner);

	/* After a fork, a private lock may still name a thread of the parent. */
	return owner && (owner->process == process || futex->shared) ? owner : NULL;
}

static void answer_futex(const struct resolver *resolver, const struct question *question,
			 struct finding *finding)
{
	const struct futex *futex = &question->wait->futex;
	const char *kind =
		futex_kind_name(futex->proof == FUTEX_PROOF_VACANT ? FUTEX_KIND_PLAIN : futex->kind);

	finding->behind = resolver_owner(resolver, question);
	finding->firm = !futex->timed;
	if (futex->owner && !finding->behind)
		finding->life_ns = NS_PER_S; /* the owner may be too new to have been seen */
	if (futex->kind == FUTEX_KIND_JOIN)
		set_label(finding, kind, finding->behind ? finding->behind->name : "");
	else
		label_by_address(finding, kind, question->symbols, futex->object);
}

static void blame_process(const struct resolver *resolver, const struct question *question,
			  struct roster_process *process, struct finding *finding)
{
	finding->behind =
		roster_busiest(process, question->thread, resolver->budget.now_ns) ?: question->thread;
	finding->firm = process->threads.count == 1;
}

static void answer_file_lock(struct resolver *resolver, const struct question *question,
			     struct finding *finding)
{
	pid_t holder = file_locks_holder(&resolver->file_locks, question->thread, question->wait,
					 question->since_ns);
	struct roster_process *process = roster_process(resolver->roster, holder);
	const char *path = probe_text(question->wait);

	set_label(finding, "flock", path[0] == '/' ? path : "");
	finding->life_ns = FILE_LOCK_LIFE_NS;
	if (process)
		blame_process(resolver, question, process, finding);
	else
		finding->outsider = holder;
}

/* The youngest is what a shell runs in the foreground, and the end of its pipeline. */
static struct roster_process *youngest_child(const struct roster *roster, pid_t parent, size_t *count)
{
	struct roster_process *youngest = NULL;

	table_each(struct roster_entry, entry, &roster->processes) {
		if (entry->process->parent != parent)
			continue;
		++*count;
		if (!youngest || roster_is_younger(entry->process, youngest))
			youngest = entry->process;
	}
	return youngest;
}

/* Leaves the name empty unless it is clear which child is meant. */
static void name_outside_child(const struct question *question, char name[TASK_NAME_SIZE])
{
	const struct roster_thread *thread = question->thread;
	pid_t child = thread->process->pid_namespace ? 0 : question->wait->child;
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

static void blame_child(const struct resolver *resolver, const struct question *question,
			struct roster_process *child, size_t candidates, struct finding *finding)
{
	finding->post = POST_REAPING;
	set_label(finding, "child", candidates > 1 ? "(any)" : child->name);
	blame_process(resolver, question, child, finding);
	finding->firm &= candidates <= 1 && question->wait->kind == WAIT_CHILD;
}

/* The child whose end a wait for signals is for.  A thread among others may be there for any signal. */
static struct roster_process *signalling_child(const struct resolver *resolver,
					       const struct question *question, size_t *candidates)
{
	const struct roster_process *parent = question->thread->process;

	return parent->threads.count == 1 ? youngest_child(resolver->roster, parent->pid, candidates) : NULL;
}

static void answer_sigchld(const struct resolver *resolver, const struct question *question,
			   struct finding *finding)
{
	size_t candidates = 0;
	struct roster_process *child = signalling_child(resolver, question, &candidates);

	finding->life_ns = NS_PER_S;
	if (child)
		blame_child(resolver, question, child, candidates, finding);
}

/* A process that nobody else will wake through its own pipe waits for a signal, as make does for a job. */
static void answer_descriptors(struct resolver *resolver, const struct question *question, bool fresh,
			       struct finding *finding)
{
	channels_resolve(&resolver->channels, question->thread, question->wait, question->since_ns, fresh,
			 finding);
	if (finding->behind || !finding->own_pipe)
		return;

	struct roster_process *child = signalling_child(resolver, question, &(size_t){ 0 });

	if (child)
		finding->behind = roster_busiest(child, NULL, resolver->budget.now_ns);
}

static void answer_child(struct resolver *resolver, struct question *question, struct finding *finding)
{
	const struct roster_process *parent = question->thread->process;
	const struct roster_thread *named =
		roster_inner_thread(resolver->roster, parent, question->wait->child);
	struct roster_process *child = named ? named->process : NULL;
	size_t candidates = 0;

	if (!question->wait->child)
		child = youngest_child(resolver->roster, parent->pid, &candidates);
	finding->life_ns = NS_PER_S;
	if (child) {
		blame_child(resolver, question, child, candidates, finding);
		return;
	}
	if (pace_begin(&question->child.pace, &resolver->budget, question->since_ns)) {
		name_outside_child(question, question->child.name);
		pace_end(&question->child.pace, &resolver->budget, 0);
	}
	set_label(finding, "child", question->child.name);
}

void resolver_answer(struct resolver *resolver, struct question *question, bool fresh,
		     struct finding *finding)
{
	*finding = (struct finding){ 0 };
	switch (question->wait ? question->wait->kind : WAIT_NOTHING) {
	case WAIT_NOTHING:
		break;
	case WAIT_FUTEX:
		answer_futex(resolver, question, finding);
		break;
	case WAIT_DESCRIPTORS:
	case WAIT_EPOLL:
		answer_descriptors(resolver, question, fresh, finding);
		break;
	case WAIT_FILE_LOCK:
		answer_file_lock(resolver, question, finding);
		break;
	case WAIT_CHILD:
		answer_child(resolver, question, finding);
		break;
	case WAIT_SIGCHLD:
		answer_sigchld(resolver, question, finding);
		break;
	case WAIT_NAMED:
		set_label(finding, probe_text(question->wait), "");
		break;
	}
}
