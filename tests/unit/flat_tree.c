/* SPDX-License-Identifier: GPL-3.0-or-later */
/* formats/flat_tree.h and formats/tracks.h on seeded random profiles, and formats/quote.h. */
#include "base/alloc.h"
#include "base/random.h"
#include "formats/quote.h"
#include "formats/tracks.h"
#include "lib/fake_profile.h"
#include "profile/timeline.h"

enum { SEEDS = 60, THREADS = 6, SPANS = 150, TASKS_SERIAL = 3 };

struct random_profile {
	struct profile *profile;
	struct timeline *timeline;
	struct query *query;
};

/* Threads are renamed at random and share their ids.  One stands for a runtime's tasks. */
static void add_thread(struct profile *profile, uint32_t serial, uint64_t *seed)
{
	bool tasks = serial == TASKS_SERIAL;
	struct thread thread = { .serial = serial, .pid = 1, .tid = 1 + serial % 2 };
	int64_t now_us = 0;

	thread.flags = tasks ? THREAD_TASKS : 0;
	for (int i = 0; i < SPANS; i++) {
		struct span span = { .start_us = now_us, .length_us = 1 + (int64_t)random_below(seed, 9000) };

		if (i % 50 == 0)
			thread.name = profile_add_string(profile, random_below(seed, 2) ? "a" : "b");
		span.thread = profile_add_thread(profile, &thread);
		span.activity = fake_random_activity(profile, seed);
		span.weight_us = span.length_us * (tasks ? 7 : 1);
		profile_add_span(profile, &span);
		now_us += tasks ? span.length_us / 3 : span.length_us;
	}
}

static struct random_profile random_profile_make(uint64_t seed)
{
	struct query_options options = { .group = seed % 2 ? GROUP_NAME : GROUP_NONE,
					 .off_cpu = seed % 3 == 0 };
	struct random_profile sample = { .profile = profile_create() };

	sample.timeline = timeline_create(sample.profile);
	if (seed % 5 == 0)
		timeline_set_limit(sample.timeline, THREADS * SPANS / 2);
	for (uint32_t serial = 1; serial <= THREADS; serial++)
		add_thread(sample.profile, serial, &seed);
	sample.query = query_create(sample.profile, &options);
	return sample;
}

static void random_profile_deinit(struct random_profile *sample)
{
	query_destroy(sample->query);
	timeline_destroy(sample->timeline);
	profile_destroy(sample->profile);
}

static void assert_row_has_its_path(const struct flat_tree *tree, const struct flat_tree_row *row)
{
	struct query *query = flat_tree_query_of(tree, row);
	const struct path *path = query_path(query, row->total->thread, row->total->activity);
	flat_tree_path nodes = { 0 };

	flat_tree_get_path(tree, row->node, &nodes);
	assert_int_equal(nodes.count, path->steps.count);
	for (size_t i = 0; i < nodes.count; i++)
		assert_string_equal(query_text(tree->query, tree->nodes.items[nodes.items[i]].step.label),
				    query_text(query, path->steps.items[i].label));
	array_deinit(&nodes);
}

static void assert_node_spans_its_descendants(const struct flat_tree *tree, uint32_t id)
{
	const struct flat_tree_node *nodes = tree->nodes.items;
	uint32_t end = id + nodes[id].size, child = id + 1;
	int64_t us = 0, heaviest_us = nodes[id].us;

	for (; child < end; child += nodes[child].size) {
		assert_int_equal(nodes[child].parent, id);
		assert_true(nodes[child].step.kind == PATH_GROUP || nodes[child].us <= heaviest_us);
		heaviest_us = nodes[child].us;
	}
	assert_int_equal(child, end);
	array_each(row, &tree->rows)
		us += row->node >= id && row->node < end ? row->us : 0;
	assert_int_equal(us, nodes[id].us);
}

static void a_flat_tree_holds_the_paths_of_both_profiles(void **state UNUSED)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		CLEANUP(random_profile_deinit)
		struct random_profile after = random_profile_make(seed),
				      before = random_profile_make(seed + SEEDS);
		CLEANUP(flat_tree_deinit) struct flat_tree tree;

		flat_tree_init(&tree, &(struct format_input){
					      .query = after.query, .base = before.query, .base_scale = 3 });
		assert_int_equal(tree.nodes.items[0].us,
				 query_total_us(after.query) + 3 * query_total_us(before.query));
		array_each(row, &tree.rows)
			assert_row_has_its_path(&tree, row);
		for (uint32_t id = 0; id < tree.nodes.count; id++)
			assert_node_spans_its_descendants(&tree, id);
	}
}

static void add_pieces(const struct flat_tree *tree, const struct track *track, int64_t *us_by_row)
{
	int64_t end_us = 0;

	array_each(piece, &track->pieces) {
		assert_true(piece->start_us >= end_us && piece->length_us > 0);
		end_us = piece->start_us + piece->length_us;
		us_by_row[piece->row - tree->rows.items] += piece->length_us;
	}
}

static void tracks_hold_every_total_once(void **state UNUSED)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		CLEANUP(random_profile_deinit) struct random_profile sample = random_profile_make(seed);
		CLEANUP(flat_tree_deinit) struct flat_tree tree;
		bool timed = seed % 4;

		flat_tree_init(&tree, &(struct format_input){ .query = sample.query });

		CLEANUP(tracks_deinit)
		track_list tracks = tracks_make(&tree, timed ? sample.timeline : NULL);
		AUTO_FREE int64_t *us_by_row = xcalloc(tree.rows.count, sizeof(*us_by_row));

		assert_int_equal(tracks.count, THREADS);
		array_each(track, &tracks) {
			if (!timeline_resolution_us(sample.timeline))
				assert_int_equal(track->timed,
						 timed && track->thread->serial != TASKS_SERIAL);
			add_pieces(&tree, track, us_by_row);
		}
		for (size_t i = 0; i < tree.rows.count; i++)
			assert_int_equal(us_by_row[i], tree.rows.items[i].total->us);
	}
}

static void assert_quoted(void (*quote)(FILE *, const char *), const char *text, const char *wanted)
{
	AUTO_FREE char *quoted = NULL;
	size_t size;
	FILE *out = open_memstream(&quoted, &size);

	quote(out, text);
	fclose(out);
	assert_string_equal(quoted, wanted);
}

static void quoting_leaves_nothing_special(void **state UNUSED)
{
	assert_quoted(quote_json, "</a>\"\\&\n\xff\xef\xbf\xbf\xc3\xa9",
		      "\"\\u003c/a\\u003e\\u0022\\u005c\\u0026???\xc3\xa9\"");
	assert_quoted(quote_markup, "<'\">&\x1b\xef\xbf\xbe", "&#60;&#39;&#34;&#62;&#38;??");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_flat_tree_holds_the_paths_of_both_profiles),
		cmocka_unit_test(tracks_hold_every_total_once),
		cmocka_unit_test(quoting_leaves_nothing_special),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
