/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The graph of a profile's wake events.  Each thread's time is cut into pieces at its context switches and
 * at the wakes that it makes.  A piece depends on the thread's piece before it, and a wait that another
 * thread ended also depends on that thread's piece up to the wake.
 *
 * Few pieces have a sample.  So pieces that begin and end in the same way in the same thread are taken to be
 * of one kind, and to do what the samples of that kind show.
 */
#pragma once

#include "profile/profile.h"

enum piece_type {
	PIECE_RUNNING,
	PIECE_CPU_WAIT,
	PIECE_SLEEP, /* a wait that no traced thread ended, but a timer, a device or another process */
	PIECE_WOKEN, /* a wait that a traced thread ended */
};

/* Pieces and kinds are known by their indexes, where 0 stands for none. */
struct graph_piece {
	int64_t start_ns, end_ns;
	enum piece_type type;
	uint32_t thread; /* an index among the graph's threads */
	uint32_t before, waker;
	uint32_t kind; /* of PIECE_RUNNING and PIECE_SLEEP */
	uint32_t cpu;  /* of PIECE_RUNNING and PIECE_CPU_WAIT */
};

struct piece_kind {
	uint32_t thread, type, beginning, ending; /* the key */
	double ns;
};

struct graph_sample {
	uint32_t kind;
	activity_id activity;
	double weight; /* 1 for a tick */
};

/*
 * A thread's last piece in one traced stretch.  For a thread that waits often, it is the last before its last
 * wait, since that may have been ended by the exit of its process.
 */
struct graph_tail {
	uint32_t piece;
	int64_t stretch_start_ns;
};

struct graph_thread {
	uint32_t serial; /* the key */
	thread_id id;	 /* its latest entry */
	double running_ns, cpu_wait_ns;
	size_t wakeups, woken; /* its waits, and those of them that are PIECE_WOKEN */
};

struct wake_graph {
	const struct profile *profile;
	struct table threads, kinds;
	ARRAY(struct graph_piece) pieces; /* each after those that it depends on */
	ARRAY(struct graph_tail) tails;
	ARRAY(struct graph_sample) samples;
	double traced_ns;
};

void wake_graph_init(struct wake_graph *graph, const struct profile *profile);
void wake_graph_deinit(struct wake_graph *graph);

static inline struct graph_thread *wake_graph_thread(const struct wake_graph *graph, uint32_t index)
{
	return table_at(&graph->threads, index);
}

static inline const struct piece_kind *wake_graph_kind(const struct wake_graph *graph, uint32_t index)
{
	return table_at(&graph->kinds, index);
}

static inline double piece_ns(const struct graph_piece *piece)
{
	return (double)(piece->end_ns - piece->start_ns);
}
