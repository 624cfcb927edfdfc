/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Random profiles, written as recordings and folded files and read back, also when cut or damaged. */
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/random.h"
#include "formats/folded_reader.h"
#include "formats/format.h"
#include "formats/recording_reader.h"
#include "formats/recording_wire.h"
#include "formats/recording_writer.h"
#include "lib/fake_profile.h"
#include "output/output.h"
#include "profile/timeline.h"

enum { FLUSHES = 4 };

static const struct query_options everything = { .lines = true, .blame = true, .kernel = true };

/* A random profile and its recording. */
struct trial {
	struct profile *profile;
	span_list spans;
	char *bytes;
	size_t size;
	size_t flushed_bytes[FLUSHES], flushed_spans[FLUSHES];
};

static void keep_span(void *spans, const struct span *span)
{
	array_push((span_list *)spans, *span);
}

static void change_the_rest(struct profile *profile, uint64_t *seed)
{
	AUTO_FREE char *note = xasprintf("note %d", (int)random_below(seed, 3));
	struct deadlock_member member = { 3, profile->threads.count - 1, profile->activities.count - 1, 99,
					  (int64_t)random_below(seed, 2) * 100 };

	for (size_t i = 0; i < summary_field_count; i++)
		summary_set(&profile->summary, i, (int64_t)random_below(seed, PROFILE_MOST_US));
	profile->summary.title = profile_add_string(profile, "title");
	profile->summary.capture = profile_add_string(profile, note);
	profile->summary.labels = profile_add_string(profile, "host=web1\n");
	profile_add_note(profile, note);
	profile->statuses.items[random_below(seed, profile->threads.count)].ran = true;
	array_push(&profile->deadlocks, member);
	profile->deadlocks.count -= random_below(seed, profile->deadlocks.count + 1);
}

static void trial_init(struct trial *trial, uint64_t seed, size_t most_spans)
{
	*trial = (struct trial){ .profile = profile_create() };

	struct recording_writer *writer = recording_writer_create(trial->profile);
	FILE *out = open_memstream(&trial->bytes, &trial->size);
	span_list latest = { 0 };

	profile_listen(trial->profile,
		       (struct profile_listener){ .on_span = keep_span, .context = &trial->spans });
	for (size_t i = 0; i < FLUSHES; i++) {
		for (size_t count = random_below(&seed, most_spans / FLUSHES); count > 0; count--)
			fake_random_span(trial->profile, &seed, &latest);
		change_the_rest(trial->profile, &seed);

		size_t flushed;
		const unsigned char *bytes = recording_writer_flush(writer, i == FLUSHES - 1, &flushed);

		fwrite(bytes, 1, flushed, out);
		trial->flushed_bytes[i] = (size_t)ftell(out);
		trial->flushed_spans[i] = trial->spans.count;
	}
	assert_int_equal(fclose(out), 0);
	array_deinit(&latest);
	recording_writer_destroy(writer);
}

static void trial_deinit(struct trial *trial)
{
	profile_destroy(trial->profile);
	array_deinit(&trial->spans);
	free(trial->bytes);
}

/* NULL if the recording is refused.  `spans` may be NULL. */
static struct profile *read_recording(const void *bytes, size_t size, span_list *spans, struct error *error)
{
	struct infile *file = fake_infile(bytes, size);
	struct profile *profile = profile_create();

	if (spans)
		profile_listen(profile, (struct profile_listener){ .on_span = keep_span, .context = spans });
	if (!recording_read(file, profile, 0, INT64_MAX, error)) {
		profile_destroy(profile);
		profile = NULL;
	}
	infile_destroy(file);
	return profile;
}

static void assert_same_spans(const span_list *got, const span_list *wanted, size_t count)
{
	assert_int_equal(got->count, count);
	for (size_t i = 0; i < count; i++) {
		const struct span *a = &got->items[i], *b = &wanted->items[i];

		assert_true(a->thread == b->thread && a->activity == b->activity &&
			    a->start_us == b->start_us && a->length_us == b->length_us &&
			    a->weight_us == b->weight_us && a->samples == b->samples &&
			    a->same_wait == b->same_wait && a->wait_us == b->wait_us);
	}
}

static void assert_same_table(const struct table *a, const struct table *b)
{
	assert_int_equal(a->count, b->count);
	assert_memory_equal(a->entries, b->entries, a->count * a->entry_size);
}

static void assert_same_entries(const struct profile *a, const struct profile *b)
{
	assert_int_equal(strings_count(&a->strings), strings_count(&b->strings));
	for (string_id id = 0; id < strings_count(&a->strings); id++)
		assert_string_equal(profile_string(a, id), profile_string(b, id));
	assert_same_table(&a->modules, &b->modules);
	assert_same_table(&a->frames, &b->frames);
	assert_same_table(&a->stacks, &b->stacks);
	assert_same_table(&a->threads, &b->threads);
	assert_same_table(&a->activities, &b->activities);
}

static void assert_same_facts(const struct profile *a, const struct profile *b)
{
	assert_memory_equal(&a->summary, &b->summary, offsetof(struct summary, notes));
	assert_int_equal(a->summary.notes.count, b->summary.notes.count);
	assert_memory_equal(a->summary.notes.items, b->summary.notes.items,
			    a->summary.notes.count * sizeof(string_id));
	for (size_t i = 0; i < a->statuses.count; i++) {
		assert_int_equal(a->statuses.items[i].now, b->statuses.items[i].now);
		assert_int_equal(a->statuses.items[i].ran, b->statuses.items[i].ran);
	}
	assert_int_equal(a->deadlocks.count, b->deadlocks.count);
	for (size_t i = 0; i < a->deadlocks.count; i++) {
		assert_memory_equal(&a->deadlocks.items[i], &b->deadlocks.items[i], 3 * sizeof(uint32_t));
		assert_int_equal(a->deadlocks.items[i].since_us, b->deadlocks.items[i].since_us);
		assert_int_equal(a->deadlocks.items[i].until_us, b->deadlocks.items[i].until_us);
	}
}

static void any_profile_survives_a_recording(void **state UNUSED)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		span_list spans = { 0 };
		struct trial trial;
		struct error error;

		/* The first profile is large enough for a flush to write several blocks. */
		trial_init(&trial, seed, seed ? 1000 : 200000);

		struct profile *copy = read_recording(trial.bytes, trial.size, &spans, &error);

		assert_non_null(copy);
		assert_same_spans(&spans, &trial.spans, trial.spans.count);
		assert_same_entries(copy, trial.profile);
		assert_same_facts(copy, trial.profile);
		profile_destroy(copy);
		array_deinit(&spans);
		trial_deinit(&trial);
	}
}

static void check_cut(const struct trial *trial, size_t size)
{
	span_list spans = { 0 };
	size_t flushed = 0;
	struct error error;
	struct profile *copy = read_recording(trial->bytes, size, &spans, &error);

	for (size_t i = 0; i < FLUSHES && trial->flushed_bytes[i] <= size; i++)
		flushed = trial->flushed_spans[i];
	assert_int_equal(copy != NULL, size >= RECORDING_HEADER_SIZE);
	assert_same_spans(&spans, &trial->spans, flushed);
	if (copy)
		assert_string_equal(profile_string(copy, *array_last(&copy->summary.notes)),
				    RECORDING_CUT_NOTE);
	profile_destroy(copy);
	array_deinit(&spans);
}

static void a_recording_cut_at_any_byte_has_all_that_was_flushed(void **state UNUSED)
{
	for (uint64_t seed = 0; seed < 4; seed++) {
		struct trial trial;

		trial_init(&trial, seed, 60);
		for (size_t size = 0; size < trial.size; size++)
			check_cut(&trial, size);
		trial_deinit(&trial);
	}
}

static void damage_to_any_byte_is_noticed(void **state UNUSED)
{
	struct trial trial;
	struct error error;
	uint64_t seed = 5;

	trial_init(&trial, seed, 60);
	for (size_t i = 0; i < trial.size; i++) {
		char original = trial.bytes[i];

		trial.bytes[i] = (char)(original ^ 1 << random_below(&seed, 8));
		assert_null(read_recording(trial.bytes, trial.size, NULL, &error));
		assert_true(i < RECORDING_HEADER_SIZE || strstr(error.message, "damaged at byte"));
		trial.bytes[i] = original;
	}
	trial_deinit(&trial);
}

static void what_a_later_wprof_adds_is_skipped(void **state UNUSED)
{
	recording_bytes records = { 0 }, file = { 0 };
	uint64_t summary[RECORDING_MAX_NUMBERS] = { 1, [RECORDING_MAX_NUMBERS - 1] = 5 };
	struct error error;

	recording_put_bytes(&records, 999, "\xff\xff", 2);
	recording_put_bytes(&records, ENTRY_STRING, "title", 5);
	recording_put_numbers(&records, ENTRY_MODULE, (uint64_t[]){ 1, 0, 0, 12345 }, 4);
	recording_put_numbers(&records, RECORD_SUMMARY, summary, COUNT_OF(summary));
	recording_put_numbers(&records, RECORD_END, NULL, 0);
	recording_put_header(&file);
	recording_put_block(&file, records.items, records.count);

	struct profile *profile = read_recording(file.items, file.count, NULL, &error);

	assert_non_null(profile);
	assert_string_equal(profile_string(profile, profile->summary.title), "title");
	assert_int_equal(profile->modules.count, 2);
	profile_destroy(profile);
	array_deinit(&file);
	array_deinit(&records);
}

static void a_recording_made_from_the_timeline_has_the_same_stacks(void **state UNUSED)
{
	struct profile *profile = profile_create();
	struct timeline *timeline = timeline_create(profile);
	struct format_input input = { .query = query_create(profile, &everything), .timeline = timeline };
	span_list latest = { 0 };
	uint64_t seed = 6;
	struct error error;
	AUTO_FREE char *bytes = NULL;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	for (int i = 0; i < 2000; i++)
		fake_random_span(profile, &seed, &latest);
	assert_true(format_recording.write(out, &input, &error));
	assert_int_equal(fclose(out), 0);

	struct profile *copy = read_recording(bytes, size, NULL, &error);
	AUTO_FREE char *wanted = fake_folded(profile, &everything);

	assert_non_null(copy);
	fake_assert_folded(copy, &everything, wanted);
	profile_destroy(copy);
	array_deinit(&latest);
	query_destroy(input.query);
	timeline_destroy(timeline);
	profile_destroy(profile);
}

static void any_folded_file_reads_back_as_itself(void **state UNUSED)
{
	for (uint64_t seed = 0; seed < 100; seed++) {
		struct folded_traits traits = { 0 };
		struct profile *copy = profile_create();
		struct trial trial;
		struct error error;

		trial_init(&trial, seed, 400);

		AUTO_FREE char *text = fake_folded(trial.profile, &everything);
		struct infile *file = fake_infile(text, strlen(text));

		assert_true(folded_read(file, copy, 1, &traits, &error));
		fake_assert_folded(copy, &traits.shown, text);
		infile_destroy(file);
		profile_destroy(copy);
		trial_deinit(&trial);
	}
}

/* As when a collector thread that was left behind wakes while wprof waits for the command. */
static void a_finished_recording_takes_no_more(void **state UNUSED)
{
	AUTO_FREE char *path = xasprintf("finished-%d.wprof", getpid());
	struct output_options options = { .paths = { (const char *[]){ path }, 1 } };
	struct profile *profile = profile_create(), *copy = profile_create();
	struct error error;
	struct outputs *outputs = outputs_open(&options, profile, &error);

	assert_true(outputs_finish(outputs, (struct interrupt_source){ 0 }, &error));
	fake_time(profile, fake_thread(profile, "t", 1), fake_activity(profile, "f", NULL), 0, 1);
	profile_settle(profile, 1);
	outputs_destroy(outputs);

	struct infile *file = infile_open(path, &error);

	unlink(path);
	assert_true(recording_read(file, copy, 0, INT64_MAX, &error));
	infile_destroy(file);
	profile_destroy(copy);
	profile_destroy(profile);
}

static struct profile *read_sample(const char *name)
{
	AUTO_FREE char *path =
		xasprintf("%s/tests/golden/samples/%s.wprof", getenv("WPROF_SOURCE") ?: ".", name);
	struct profile *profile = profile_create();
	struct error error;
	struct infile *file = infile_open(path, &error);

	assert_true(file && recording_read(file, profile, 0, INT64_MAX, &error));
	infile_destroy(file);
	return profile;
}

/* tests/output/samples.sh checks the fields that an output shows. */
static void the_samples_keep_the_fields_that_no_output_shows(void **state UNUSED)
{
	struct profile *shop = read_sample("shop"), *tasks = read_sample("two-hosts");
	const struct activity *member = profile_activity(shop, shop->deadlocks.items[0].activity);
	const struct activity *other = profile_activity(shop, shop->deadlocks.items[1].activity);

	assert_int_equal(member->resource.kind, RESOURCE_MUTEX);
	assert_true(member->resource.identity && member->resource.identity != other->resource.identity);
	assert_int_equal(shop->summary.attached, true);
	assert_int_equal(shop->summary.waker_method, WAKERS_BY_WATCHPOINTS);
	assert_int_equal(profile_activity(tasks, 1)->flags, ACTIVITY_PARKED);
	profile_destroy(tasks);
	profile_destroy(shop);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_profile_survives_a_recording),
		cmocka_unit_test(a_recording_cut_at_any_byte_has_all_that_was_flushed),
		cmocka_unit_test(damage_to_any_byte_is_noticed),
		cmocka_unit_test(what_a_later_wprof_adds_is_skipped),
		cmocka_unit_test(a_recording_made_from_the_timeline_has_the_same_stacks),
		cmocka_unit_test(any_folded_file_reads_back_as_itself),
		cmocka_unit_test(a_finished_recording_takes_no_more),
		cmocka_unit_test(the_samples_keep_the_fields_that_no_output_shows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
