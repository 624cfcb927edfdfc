/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/gain/critical_path.h"

#include "base/alloc.h"
#include "base/clock.h"

enum { MAX_CHARGED_RUNS = 64 }; /* running pieces that one wait for CPU is charged to */

/* A slice of a path has at least this much time and this many waits of its own thread. */
#define SLICE_NS (200 * NS_PER_MS)
enum { SLICE_WAITS = 20 };

typedef ARRAY(const struct graph_piece *) piece_list;

struct replayed_thread {
	double recorded_ns, replayed_ns;
};

static int compare_runs(const void *left, const void *right)
{
	const struct graph_piece *a = *(const struct graph_piece *const *)left,
				 *b = *(const struct graph_piece *const *)right;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->end_ns, b->end_ns);
}

/* The running pieces, by CPU and then by time. */
static piece_list list_runs(const struct wake_graph *graph)
{
	piece_list runs = { 0 };

	array_each(piece, &graph->pieces)
		if (piece->kind && piece->type == PIECE_RUNNING)
			array_push(&runs, piece);
	array_sort(&runs, compare_runs);
	return runs;
}

/* Charges a wait for CPU to the pieces that ran on that CPU meanwhile. */
static void charge_cpu_wait(struct critical_path *path, const piece_list *runs,
			    const struct graph_piece *wait)
{
	const struct graph_piece *start = &(struct graph_piece){ .end_ns = wait->start_ns, .cpu = wait->cpu };
	size_t first = BISECT(at, runs->count, compare_runs(&runs->items[at], &start) <= 0);

	for (size_t i = first; i < MIN(runs->count, first + MAX_CHARGED_RUNS); i++) {
		const struct graph_piece *run = runs->items[i];

		if (run->cpu != wait->cpu || run->start_ns >= wait->end_ns)
			break;
		path->kind_ns[run->kind] +=
			(double)(MIN(run->end_ns, wait->end_ns) - MAX(run->start_ns, wait->start_ns));
	}
}

static void walk_back(struct critical_path *path, const struct wake_graph *graph, const piece_list *runs,
		      uint32_t index, int64_t until_ns)
{
	while (index && graph->pieces.items[index].end_ns > until_ns) {
		struct graph_piece piece = graph->pieces.items[index];

		index = piece.waker ?: piece.before;
		if (piece.waker)
			continue;
		piece.start_ns = MAX(piece.start_ns, until_ns);
		path->ns += piece_ns(&piece);
		path->thread_ns[piece.thread] += piece_ns(&piece);
		if (piece.type == PIECE_CPU_WAIT) {
			path->cpu_wait_ns += piece_ns(&piece);
			charge_cpu_wait(path, runs, &piece);
		} else {
			path->kind_ns[piece.kind] += piece_ns(&piece);
		}
	}
}

/*
 * One brief wait for a thread that itself waits for nobody would keep the path on that thread for good.  So
 * the time is cut into slices, and in each the path starts again from its own thread.  Another thread then
 * has much of the path only if the dependence on it recurs.
 */
static void walk_in_slices(struct critical_path *path, const struct wake_graph *graph, const piece_list *runs,
			   uint32_t last)
{
	size_t waits = 0;

	for (uint32_t index = last; index; index = graph->pieces.items[index].before) {
		const struct graph_piece *piece = &graph->pieces.items[index];
		bool is_long = graph->pieces.items[last].end_ns - piece->start_ns >= SLICE_NS;

		waits += piece->type >= PIECE_SLEEP;
		if (!piece->before || (is_long && waits >= SLICE_WAITS)) {
			walk_back(path, graph, runs, last, piece->start_ns);
			last = piece->before;
			waits = 0;
		}
	}
}

void critical_path_init(struct critical_path *path, const struct wake_graph *graph, const bool *ends)
{
	piece_list runs = list_runs(graph);
	double count = 0;

	*path = (struct critical_path){ .kind_ns = xcalloc(graph->kinds.count, sizeof(double)),
					.thread_ns = xcalloc(graph->threads.count, sizeof(double)) };
	array_each(tail, &graph->tails)
		if (ends[graph->pieces.items[tail->piece].thread])
			walk_in_slices(path, graph, &runs, tail->piece);
	array_deinit(&runs);
	for (uint32_t i = 0; i < graph->threads.count; i++)
		count += ends[i];
	count = MAX(count, 1);
	path->ns /= count;
	path->cpu_wait_ns /= count;
	for (uint32_t i = 0; i < graph->threads.count; i++)
		path->thread_ns[i] /= count;
	for (uint32_t i = 0; i < graph->kinds.count; i++)
		path->kind_ns[i] /= count;
}

void critical_path_deinit(struct critical_path *path)
{
	free(path->kind_ns);
	free(path->thread_ns);
}

double critical_path_saving(const struct critical_path *path, const struct wake_graph *graph,
			    const double *cuts)
{
	double saved_ns = 0;

	for (uint32_t kind = 1; kind < graph->kinds.count; kind++)
		saved_ns += path->kind_ns[kind] * cuts[kind];
	return path->ns > 0 ? MIN(saved_ns / path->ns, 1) : 0;
}

double critical_path_replay(const struct wake_graph *graph, const bool *linked, const double *cuts)
{
	AUTO_FREE double *ends_ns = xcalloc(graph->pieces.count, sizeof(*ends_ns));
	AUTO_FREE struct replayed_thread *threads = xcalloc(graph->threads.count, sizeof(*threads));
	double saving = 1;

	for (size_t i = 1; i < graph->pieces.count; i++) {
		const struct graph_piece *piece = &graph->pieces.items[i];
		double start_ns = piece->before ? ends_ns[piece->before] : (double)piece->start_ns;

		ends_ns[i] = piece->waker ? MAX(start_ns, ends_ns[piece->waker]) :
					    start_ns + piece_ns(piece) * (1 - cuts[piece->kind]);
	}
	array_each(tail, &graph->tails) {
		const struct graph_piece *piece = &graph->pieces.items[tail->piece];

		threads[piece->thread].recorded_ns += (double)(piece->end_ns - tail->stretch_start_ns);
		threads[piece->thread].replayed_ns += ends_ns[tail->piece] - (double)tail->stretch_start_ns;
	}
	for (uint32_t i = 0; i < graph->threads.count; i++)
		if (linked[i] && threads[i].recorded_ns > 0)
			saving = MIN(saving, 1 - threads[i].replayed_ns / threads[i].recorded_ns);
	return MAX(saving, 0);
}
