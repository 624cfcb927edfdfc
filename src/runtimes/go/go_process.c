/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_process.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "process/stuck.h"
#include "process/task.h"

/* The pause before searching again for a runtime that has not started.  It doubles: 8 seconds in all. */
#define FIRST_SEARCH_PAUSE_NS NS_PER_MS
enum { SEARCH_DOUBLINGS = 13 };

/* After listing the ms, wait this many times its cost before listing them again. */
enum { LISTING_PAUSE_FACTOR = 20, MAX_MS = 1 << 17 };

struct go_m_entry {
	uint64_t tid;
	uint64_t address;
};

struct go_search_job {
	struct go_job job;
	bool found;
};

struct go_listing_job {
	struct go_job job;
	ARRAY(struct go_m_entry) ms;
};

void *go_process_create(struct unwind_process *unwind)
{
	struct go_process *process = xcalloc(1, sizeof(*process));

	process->pid = process->tid = unwind->pid;
	process->unwind = unwind;
	process->space = unwind->space;
	process->listing_limit.rate = 1.0 / LISTING_PAUSE_FACTOR;
	go_pc_cache_init(&process->pc_cache);
	table_init(&process->ms, sizeof(uint64_t), sizeof(struct go_m_entry));
	return process;
}

void go_process_destroy(void *self)
{
	struct go_process *process = self;

	free(process->scan_bytes);
	array_each(runtime, &process->runtimes)
		free(*runtime);
	array_deinit(&process->runtimes);
	table_deinit(&process->ms);
	table_deinit(&process->pc_cache);
	free(process);
}

const struct go_runtime *go_process_runtime(const struct go_process *process)
{
	const struct go_runtime *runtime = process->runtime;

	return runtime && go_runtime_is_mapped(runtime, address_space_maps(process->space)) ? runtime : NULL;
}

static void run_job(void *argument)
{
	struct go_job *job = argument;
	int64_t start_ns = clock_thread_cpu_ns();
	uint64_t word;

	if (!go_read_word(job->tid, job->runtime.text, &word))
		job->tid = job->spare_tid;
	job->run(job);
	job->cpu_ns = clock_thread_cpu_ns() - start_ns;
}

bool go_process_run(struct go_process *process, struct go_job *job)
{
	job->tid = process->pid;
	job->spare_tid = process->tid;
	return stuck_run(process->pid, STUCK_MEMORY, run_job, job->destroy, job);
}

static void run_search(struct go_job *job)
{
	((struct go_search_job *)job)->found = go_runtime_locate(&job->runtime, job->tid);
}

static void publish(struct go_process *process, const struct go_runtime *runtime)
{
	array_push(&process->runtimes, xmemdup(runtime, sizeof(*runtime)));
	process->runtime = *array_last(&process->runtimes);
	process->failed_searches = 0;
	process->next_search_ns = 0;
	table_clear(&process->ms);
}

/* The fault may be this process's alone, so other processes of the same binary are still searched. */
static void give_up(struct go_process *process)
{
	process->table->runtime_missed = process->gave_up = true;
	process->runtime = NULL;
}

void go_process_detect(struct go_process *process, struct code_location location)
{
	struct go_table *table = go_table_of(location.image);
	struct task_status status;

	if (!table || table->plugin || table->support_level >= GO_LACKS_RUNTIME || process->gave_up ||
	    go_process_runtime(process))
		return;
	struct go_runtime runtime = {
		.bias = location.bias,
		.text = table->module.text + location.bias,
		.text_end = table->module.text_end + location.bias,
		.nested = task_read_status(process->pid, 0, &status) && status.inner_pid != process->pid,
	};
	const struct mapping *mapping = maps_find(address_space_maps(process->space), runtime.text);

	process->table = table;
	if (!mapping || !mapping->executable) {
		give_up(process);
		return;
	}
	if (!go_layout_find(&runtime.layout, table)) {
		table->support_level = GO_LACKS_RUNTIME;
		return;
	}
	runtime.inode = mapping->inode;
	publish(process, &runtime);
}

/*
 * Looks for a runtime in a new program before the walk, which may spend long loading files.  The program is
 * the lowest executable mapping, whether or not it is position-independent.
 */
void go_process_begin_walk(struct walk *walk)
{
	struct go_process *process = walk->runtime_process;

	process->walk.begun = false;
	process->tid = walk->snapshot->tid;
	if (process->space_version == address_space_version(process->space))
		return;
	process->space_version = address_space_version(process->space);
	process->gave_up = false;
	array_each(mapping, &address_space_maps(process->space)->mappings) {
		if (mapping->executable) {
			go_process_detect(process, address_space_find_code(process->space, mapping->start));
			return;
		}
	}
}

static void note_failed_search(struct go_process *process)
{
	process->next_search_ns = clock_now_ns() + (FIRST_SEARCH_PAUSE_NS << process->failed_searches);
	if (process->failed_searches++ == SEARCH_DOUBLINGS)
		give_up(process);
}

const struct go_runtime *go_process_locate(struct go_process *process)
{
	const struct go_runtime *runtime = go_process_runtime(process);

	if (!runtime || runtime->all_g)
		return runtime;
	if (clock_now_ns() < process->next_search_ns)
		return NULL;
	struct go_search_job *search = xmalloc(sizeof(*search));

	*search =
		(struct go_search_job){ .job = { .run = run_search, .destroy = free, .runtime = *runtime } };
	if (!go_process_run(process, &search->job))
		return NULL;
	bool found = search->found;

	if (found)
		publish(process, &search->job.runtime);
	else
		note_failed_search(process);
	free(search);
	return found ? process->runtime : NULL;
}

/* Before Go 1.22, an m that a thread created by C has released still holds that thread's id. */
static bool is_in_use(const struct go_job *job, const struct go_m *m)
{
	struct go_g g;

	return !go_read_g(&job->runtime, job->tid, m->current_g, &g) || !go_g_is_foreign(&g) ||
	       !go_g_is_dead(&g);
}

static void run_listing(struct go_job *job)
{
	struct go_listing_job *listing = (struct go_listing_job *)job;
	uint64_t address = 0;
	struct go_m m;

	go_read_word(job->tid, job->runtime.all_m, &address);
	for (size_t seen = 0; seen < MAX_MS && go_read_m(&job->runtime, job->tid, address, &m); seen++) {
		if (m.tid && is_in_use(job, &m))
			array_push(&listing->ms, (struct go_m_entry){ m.tid, address });
		address = m.next;
	}
}

static void destroy_listing(void *job)
{
	struct go_listing_job *listing = job;

	array_deinit(&listing->ms);
	free(listing);
}

static void list_ms(struct go_process *process, const struct go_runtime *runtime)
{
	struct go_listing_job *listing = xmalloc(sizeof(*listing));

	*listing = (struct go_listing_job){
		.job = { .run = run_listing, .destroy = destroy_listing, .runtime = *runtime },
	};
	if (!go_process_run(process, &listing->job))
		return;
	table_clear(&process->ms);
	array_each(m, &listing->ms)
		*(struct go_m_entry *)table_put(&process->ms, &m->tid, NULL) = *m;
	token_bucket_charge(&process->listing_limit, clock_now_ns(), listing->job.cpu_ns);
	destroy_listing(listing);
}

uint64_t go_process_find_m(struct go_process *process, pid_t tid, uint64_t wrong_m)
{
	const struct go_runtime *runtime = go_process_locate(process);

	if (!runtime)
		return 0;
	uint64_t key = (uint64_t)go_runtime_tid(runtime, process->pid, tid);
	const struct go_m_entry *entry = table_find(&process->ms, &key);

	if ((!entry || entry->address == wrong_m) && clock_now_ns() >= process->listing_limit.ready_ns) {
		list_ms(process, runtime);
		entry = table_find(&process->ms, &key);
	}
	return entry ? entry->address : 0;
}
