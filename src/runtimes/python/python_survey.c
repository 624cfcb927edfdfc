/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_survey.h"

#include <string.h>

#include "base/alloc.h"
#include "process/stuck.h"
#include "runtimes/python/python_object.h"
#include "runtimes/python/python_state.h"

#define SURVEY_SHARE 0.005
#define SURVEY_BURST_NS (20 * NS_PER_MS)
#define NAME_LIFE_NS NS_PER_S /* a thread can be renamed */
#define TASK_SEARCH_PAUSE_NS (100 * NS_PER_MS)

/* The most that one job may scan for, well within its timeout.  A longer scan is several jobs. */
#define MAX_SCAN_JOB_NS (50 * NS_PER_MS)

/* How often a thread whose name is unknown has the names read ahead of their time. */
enum { EARLY_NAME_SEARCHES = 3 };

struct thread_name {
	uint64_t inner_tid;
	char text[PYTHON_THREAD_NAME_SIZE];
};

void python_survey_destroy(void *self)
{
	struct python_survey *survey = self;

	if (!survey)
		return;
	table_deinit(&survey->names);
	python_asyncio_deinit(&survey->asyncio);
	array_deinit(&survey->task_stack);
	free(survey);
}

/* NULL unless the process runs Python, and has been answering. */
static struct python_survey *survey_of(struct python_process *process)
{
	if (process->survey || !process->runtime || stuck_lately(process->unwind->pid, STUCK_MEMORY))
		return process->survey;

	struct python_survey *survey = xcalloc(1, sizeof(*survey));

	survey->runtime = *process->runtime;
	survey->pid = process->unwind->pid;
	survey->limit = (struct token_bucket){ .rate = SURVEY_SHARE, .capacity_ns = SURVEY_BURST_NS };
	table_init(&survey->names, sizeof(uint64_t), sizeof(struct thread_name));
	python_asyncio_init(&survey->asyncio);
	return process->survey = survey;
}

/* The process's first thread may have exited. */
static void run_job(void *self)
{
	struct python_survey *survey = self;
	int64_t start_ns = clock_thread_cpu_ns();
	struct python_reader *reader = python_reader_open(&survey->runtime, survey->pid);

	if (!python_state_first(reader))
		reader = python_reader_open(&survey->runtime, survey->tid);
	survey->readable = python_state_first(reader);
	if (survey->readable)
		survey->job(survey, reader);
	survey->cpu_ns = clock_thread_cpu_ns() - start_ns;
}

/* False if the process is stuck, and the survey gone. */
static bool run(struct python_process *process, void (*job)(struct python_survey *, struct python_reader *))
{
	struct python_survey *survey = process->survey;

	survey->job = job;
	survey->tid = process->tid;
	if (!stuck_run(survey->pid, STUCK_MEMORY, run_job, python_survey_destroy, survey))
		process->survey = NULL;
	return process->survey;
}

static bool run_if_affordable(struct python_process *process,
			      void (*job)(struct python_survey *, struct python_reader *))
{
	if (token_bucket_left(&process->survey->limit, clock_now_ns()) > 0 && run(process, job))
		token_bucket_spend(&process->survey->limit, process->survey->cpu_ns);
	return process->survey;
}

/* threading._active has the Thread of each ident. */
static void read_names(struct python_survey *survey, struct python_reader *reader)
{
	uint64_t active = python_module_global(&survey->threading, reader, "threading", "_active");
	struct python_entries threads = python_dict(reader, active);

	survey->names_ns = clock_now_ns();
	table_clear(&survey->names);
	for (uint64_t i = 0; i < threads.count; i++) {
		python_reader_renew_budget(reader);

		uint64_t ident = python_integer(reader, python_key(reader, &threads, i));
		uint64_t name = python_attribute(reader, python_value(reader, &threads, i), "_name");
		struct thread_name entry = { (uint64_t)python_state_tid_of_ident(reader, ident) };

		if (entry.inner_tid && python_is_a(reader, name, "str") &&
		    python_string(reader, name, entry.text, sizeof(entry.text)))
			*(struct thread_name *)table_put(&survey->names, &entry, NULL) = entry;
		if (clock_now_ns() - survey->names_ns > STUCK_TIMEOUT_NS / 2)
			break;
	}
}

const char *python_survey_thread_name(void *self, void *own)
{
	struct python_process *process = self;
	struct python_thread *thread = own;
	struct python_survey *survey = thread->in_python ? survey_of(process) : NULL;

	if (!survey)
		return NULL;
	if (process->sampled_name[0]) {
		thread->name_searches = EARLY_NAME_SEARCHES;
		return process->sampled_name;
	}

	uint64_t key = (uint64_t)python_process_inner_tid(process, thread, process->tid);
	bool due = clock_now_ns() - survey->names_ns > NAME_LIFE_NS ||
		   (!table_find(&survey->names, &key) && thread->name_searches++ < EARLY_NAME_SEARCHES);

	if (due && !run_if_affordable(process, read_names))
		return NULL;

	const struct thread_name *name = table_find(&survey->names, &key);

	/* The kernel's name, which is the program's, says more of a process's only thread. */
	if (!name || !name->text[0] || (survey->names.count == 1 && strcmp(name->text, "MainThread") == 0))
		return NULL;
	return name->text;
}

static void list_tasks(struct python_survey *survey, struct python_reader *reader)
{
	python_asyncio_list(&survey->asyncio, reader);
}

/* A process has tasks from when it is first seen to have one. */
static bool has_tasks(void *self)
{
	struct python_process *process = self;
	struct python_survey *survey = process->has_tasks ? NULL : survey_of(process);

	if (survey && clock_now_ns() >= survey->next_task_search_ns) {
		survey->next_task_search_ns = clock_now_ns() + TASK_SEARCH_PAUSE_NS;
		process->has_tasks = run_if_affordable(process, list_tasks) && survey->asyncio.tasks.count;
	}
	return process->has_tasks;
}

/* It is asked straight after the walk. */
static bool is_on_thread(void *process, UNUSED const struct unwind_result *stack)
{
	return ((struct python_process *)process)->in_coroutine;
}

static void visit_tasks(struct python_survey *survey, struct python_reader *reader)
{
	python_asyncio_visit(&survey->asyncio, reader, survey->scan_budget_ns);
}

static void report_tasks(struct python_process *process,
			 void (*found)(void *context, const struct runtime_task *task), void *context)
{
	const struct python_asyncio *asyncio = &process->survey->asyncio;
	const struct python_task_frame *frame = asyncio->frames.items;
	frame_list *stack = &process->survey->task_stack;

	array_each(task, &asyncio->parked) {
		stack->count = 0;
		for (size_t i = 0; i < task->frame_count; i++, frame++) {
			struct source_frame source = { strings_text(&asyncio->strings, frame->function),
						       strings_text(&asyncio->strings, frame->file),
						       frame->line, .origin = SOURCE_PYTHON };

			array_push(stack, script_frame(process->unwind->unwinder, &source));
		}

		struct unwind_result result = { stack->items, stack->count, .complete = true };

		found(context,
		      &(struct runtime_task){ stack->count ? &result : NULL, task->ready ? NULL : "await" });
	}
}

static struct runtime_scan scan(void *self, int64_t budget_ns,
				void (*found)(void *context, const struct runtime_task *task), void *context)
{
	struct python_process *process = self;
	struct python_survey *survey = survey_of(process);
	struct runtime_scan result = { process->runtime ? RUNTIME_SCAN_STUCK : RUNTIME_SCAN_GONE };

	if (!survey || !run(process, list_tasks))
		return result;
	result.cpu_ns = survey->cpu_ns;
	result.population = survey->asyncio.tasks.count;
	while (survey->readable && result.visited < result.population &&
	       (!result.visited || result.cpu_ns < budget_ns)) {
		survey->scan_budget_ns = CLAMP(budget_ns - result.cpu_ns, budget_ns / 2, budget_ns);
		survey->scan_budget_ns = MIN(survey->scan_budget_ns, MAX_SCAN_JOB_NS);
		if (!run(process, visit_tasks))
			return result;
		if (survey->readable)
			report_tasks(process, found, context);
		result.cpu_ns += survey->cpu_ns;
		result.visited = survey->asyncio.visited;
	}
	result.outcome = survey->readable || result.visited ? RUNTIME_SCAN_DONE : RUNTIME_SCAN_GONE;
	return result;
}

const struct runtime_task_ops python_survey_tasks = { "task", has_tasks, is_on_thread, scan };
