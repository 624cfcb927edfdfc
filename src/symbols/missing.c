/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells the user where names or lines are missing, and how to get them. */
#include "base/alloc.h"
#include "symbols/debug_files.h"
#include "symbols/download.h"
#include "symbols/image_cache.h"
#include "symbols/symtab.h"

enum { MAX_LISTED = 3, MIN_PERCENT = 2 };

struct unnamed_image {
	struct image *image;
	uint64_t frames; /* without a name; estimated from the share of its addresses that had none */
	char *advice;
};

typedef ARRAY(struct unnamed_image) unnamed_list;

static char *advise_on_stripped(const struct image *image)
{
	if (image->debug->rejected)
		return xasprintf("stripped, and %s is from another build", image->debug->rejected);
	if (image->copied)
		return xstrdup("it was deleted or is out of reach; "
			       "run wprof as root, or give a copy with --debug-dir");
	if (!*image->build_id)
		return xstrdup("stripped, with no build id; use a build with symbols");
	if (!image->options->debuginfod)
		return xstrdup("stripped; install the debug package, or use --debug-dir or --debuginfod");
	return xasprintf("stripped, and %s; install the debug package, or use --debug-dir",
			 download_obstacle() ?: "no debuginfod server gave its symbols");
}

/* How to get the image's missing names, or NULL if nothing would help. */
static char *advise(struct image *image)
{
	if (image->generated)
		return xstrdup("have its runtime write /tmp/perf-PID.map (node --perf-basic-prof, "
			       "jcmd PID Compiler.perfmap, python -X perf)");
	if (!image->file)
		return xstrdup("it could not be read");
	if (elf_file_was_overwritten(image->file))
		return xstrdup("it was overwritten meanwhile");
	return symtab_is_full(image) ? NULL : advise_on_stripped(image);
}

static int compare_by_frames(const void *left, const void *right)
{
	const struct unnamed_image *a = left, *b = right;

	return COMPARE(b->frames, a->frames);
}

/* Lists the images with the most unnamed frames first.  Returns the number of frames in all images. */
static uint64_t list_unnamed(const struct image_cache *cache, unnamed_list *list)
{
	uint64_t all_frames = cache->freed_frame_count;

	array_each(each, &cache->images) {
		struct image *image = *each;
		char *advice = image->unnamed_count ? advise(image) : NULL;

		all_frames += image->frame_count;
		if (advice)
			array_push(list, (struct unnamed_image){ image,
								 image->frame_count * image->unnamed_count /
									 image->described_count,
								 advice });
	}
	array_sort(list, compare_by_frames);
	return all_frames;
}

static void tell_and_free(void (*tell)(void *context, const char *line), void *context, char *line)
{
	if (line)
		tell(context, line);
	free(line);
}

/* An image whose names are missing too gets only that message. */
static void list_unread(const struct image_cache *cache, size_t limit,
			void (*tell)(void *context, const char *line), void *context)
{
	size_t count = 0;

	array_each(each, &cache->images) {
		struct image *image = *each;

		if (image->debug && image->debug->unread &&
		    (!image->unnamed_count || symtab_is_full(image)) && count++ < limit)
			tell_and_free(tell, context,
				      xasprintf("inlined functions or lines are missing for %s: %s",
						image->path, image->debug->unread));
	}
	if (count > limit)
		tell_and_free(tell, context,
			      xasprintf("inlined functions or lines are missing for %zu more (-v lists them)",
					count - limit));
}

void symbols_list_missing(struct symbols *symbols, bool all, void (*tell)(void *context, const char *line),
			  void *context)
{
	const struct image_cache *cache = image_cache_of(symbols);
	unnamed_list list = { 0 };
	uint64_t min_frames = list_unnamed(cache, &list) * MIN_PERCENT / 100;
	size_t told = 0;

	array_each(image, &cache->images) {
		const struct name_table *table = (*image)->name_table;

		tell_and_free(tell, context, table ? table->note(table) : NULL);
	}
	array_each(unnamed, &list) {
		const char *what = unnamed->image->generated ? "generated code" : unnamed->image->path;
		/* The names of a script's functions say more than those of its interpreter would. */
		bool notable = unnamed->frames >= min_frames && !unnamed->image->script_runtime;

		if (all || (told < MAX_LISTED && notable)) {
			tell_and_free(tell, context,
				      xasprintf("names are missing for %s: %s", what, unnamed->advice));
			told++;
		}
		free(unnamed->advice);
	}
	if (told && told < list.count)
		tell_and_free(tell, context,
			      xasprintf("names are missing for %zu more (-v lists them)", list.count - told));
	array_deinit(&list);
	list_unread(cache, all ? SIZE_MAX : MAX_LISTED, tell, context);
}
