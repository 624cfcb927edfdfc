/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/symbolizer.h"

#include "base/alloc.h"

enum {
	MAX_INLINED = 64,	  /* functions at one address */
	MAX_REMEMBERED = 1 << 19, /* entries of a table: they only save work, so they can be forgotten */
};

/* The frames at an address, outermost first, as a range of the namer's `frames`. */
struct site {
	struct unwind_frame key;
	struct unwind_frame caller; /* part of the key in the C library, where it bears on the name */
	uint32_t first, count;
};

/* A stack with the frames of one more address on top. */
struct extension {
	struct unwind_frame top;
	uint64_t caller;
	stack_id stack;
};

struct namer {
	struct symbols *symbols;
	struct profile *profile;
	struct table sites, extensions;
	ARRAY(frame_id) frames;
};

struct namer *namer_create(struct symbols *symbols, struct profile *profile)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));

	namer->symbols = symbols;
	namer->profile = profile;
	table_init(&namer->sites, offsetof(struct site, first), sizeof(struct site));
	table_init(&namer->extensions, offsetof(struct extension, stack), sizeof(struct extension));
	return namer;
}

void namer_destroy(struct namer *namer)
{
	table_deinit(&namer->sites);
	table_deinit(&namer->extensions);
	array_deinit(&namer->frames);
	free(namer);
}

static void describe(struct namer *namer, struct site *site)
{
	struct profile *profile = namer->profile;
	struct source_frame sources[MAX_INLINED];
	size_t count =
		symbols_describe(namer->symbols, site->key.image, site->key.address, sources, MAX_INLINED);
	struct image_info info = image_info(site->key.image);

	if (site->caller.image)
		sources[count - 1].function =
			symbols_called_name(namer->symbols, site->key.image, site->key.address,
					    site->caller.image, site->caller.address) ?:
				sources[count - 1].function;
	site->first = (uint32_t)namer->frames.count;
	site->count = (uint32_t)count;
	pthread_mutex_lock(&profile->lock);

	struct module module = { profile_add_string(profile, info.path),
				 profile_add_string(profile, info.build_id), info.main_program };
	struct frame frame = { .address = site->key.address, .module = profile_add_module(profile, &module) };

	while (count-- > 0) {
		frame.function = profile_add_string(profile, sources[count].function);
		frame.file = profile_add_string(profile, sources[count].file);
		frame.line = sources[count].line;
		frame.flags = (sources[count].inlined ? FRAME_INLINED : 0) | (info.jit ? FRAME_JIT : 0);
		array_push(&namer->frames, profile_add_frame(profile, &frame));
	}
	pthread_mutex_unlock(&profile->lock);
}

static stack_id add_marker(struct namer *namer, stack_id caller, const char *marker)
{
	pthread_mutex_lock(&namer->profile->lock);
	stack_id stack = profile_add_marker(namer->profile, caller, marker);
	pthread_mutex_unlock(&namer->profile->lock);
	return stack;
}

static stack_id add_site(struct namer *namer, stack_id stack, const struct unwind_frame *frame,
			 bool outermost)
{
	struct site key = { .key = *frame };
	bool added;

	if (!outermost && image_info(frame->image).c_library)
		key.caller = frame[1];

	struct site *site = table_put(&namer->sites, &key, &added);

	if (added)
		describe(namer, site);
	pthread_mutex_lock(&namer->profile->lock);
	for (uint32_t i = 0; i < site->count; i++)
		stack = profile_add_stack(namer->profile, stack, namer->frames.items[site->first + i]);
	pthread_mutex_unlock(&namer->profile->lock);
	return stack;
}

static stack_id extend(struct namer *namer, stack_id caller, const struct unwind_frame *frame, bool outermost)
{
	bool added;
	struct extension *extension =
		table_put(&namer->extensions, &(struct extension){ *frame, caller }, &added);

	if (added)
		extension->stack = frame->image ? add_site(namer, caller, frame, outermost) :
						  add_marker(namer, caller, MARKER_GAP);
	return extension->stack;
}

stack_id namer_stack(struct namer *namer, const struct unwind_result *result)
{
	stack_id stack =
		result->rooted ? 0 : add_marker(namer, 0, result->count ? MARKER_TRUNCATED : MARKER_LOST);

	if (namer->extensions.count > MAX_REMEMBERED)
		table_clear(&namer->extensions);
	if (namer->sites.count > MAX_REMEMBERED) {
		table_clear(&namer->sites);
		namer->frames.count = 0;
	}
	for (size_t i = result->count; i-- > 0;)
		stack = extend(namer, stack, &result->frames[i], i + 1 == result->count);
	return stack;
}

bool namer_may_rename(const struct unwind_result *result)
{
	for (size_t i = 0; i < result->count; i++)
		if (result->frames[i].image && image_info(result->frames[i].image).jit)
			return true;
	return false;
}
