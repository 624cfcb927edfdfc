/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_names.h"

#include "base/alloc.h"
#include "runtimes/v8/v8_copy.h"
#include "runtimes/v8/v8_step.h"

static const struct source_frame wasm = { "[WebAssembly]", .origin = SOURCE_JIT };
static const struct source_frame regexp = { "[RegExp]", .origin = SOURCE_JIT };
static const struct source_frame stub = { "[V8 stub]", .origin = SOURCE_RUNTIME };

/* What takes the place of one frame, or goes inside it.  One with no function is a gap. */
struct naming {
	struct source_frame frames[V8_MAX_INLINED];
	size_t count;
	bool replaces;
};

struct new_list {
	frame_list frames;
	ARRAY(struct frame_place) places;
	size_t taken; /* how many of the walk's frames it has kept or replaced */
};

/* A sample that has waited long, as the first do while symbols are loaded, is worth taking again. */
static const struct v8_code *find_code(struct walk *walk, const struct v8_site *site)
{
	struct v8_cache *cache = &v8_process_engine(walk)->cache;
	const struct v8_code *code = v8_cache_find(cache, site);

	if (!code && cache->now_ns - cache->sample_ns > V8_LAG_NS)
		walk_set_retry(walk, RETRY_MEMORY);
	return code;
}

static struct v8_site site_of(const struct walk *walk, const struct v8_frame *frame)
{
	const struct v8_layout *layout = &v8_process_engine(walk)->layout;
	struct v8_site site = { frame->is_builtin ? 0 : frame->pc - !frame->pc_is_exact };

	site.clues.is_regexp = v8_step_has_type(walk, frame, layout->frame_type.regexp);
	site.clues.regexp = v8_process_slot(walk, frame, V8_AMD64_REGEXP_SLOT);
	if (!frame->fp && !frame->is_builtin) {
		site.clues.closure = walk->snapshot->registers.value[V8_AMD64_CLOSURE_REGISTER];
	} else if (v8_is_pointer(v8_process_slot(walk, frame, V8_AMD64_TYPE_SLOT))) {
		site.clues.closure = v8_process_slot(walk, frame, V8_AMD64_CLOSURE_SLOT);
		site.clues.bytecode = v8_process_slot(walk, frame, V8_AMD64_BYTECODE_SLOT);
		site.clues.feedback = v8_process_slot(
			walk, frame, layout->major >= 12 ? V8_AMD64_FEEDBACK_SLOT : V8_AMD64_OFFSET_SLOT);
	}
	if (!v8_is_pointer(site.clues.bytecode))
		site.clues.bytecode = 0;
	v8_copy_add_clues(walk->snapshot, layout, &site.clues);
	return site;
}

/*
 * The interpreter counts from the pointer to the BytecodeArray.  It saves the offset only before a call, so
 * the register is better while a handler of this frame's bytecode is running.  Below -1 for none.
 */
static int64_t bytecode_offset(const struct walk *walk, const struct v8_frame *frame,
			       const struct v8_code *code)
{
	const struct v8_engine *engine = v8_process_engine(walk);
	const struct registers *registers = &walk->snapshot->registers;
	uint64_t first = (uint64_t)engine->layout.bytecode_data - 1;
	uint64_t saved = v8_process_slot(walk, frame, V8_AMD64_OFFSET_SLOT);

	if (frame->index == 1 && engine->frames.items[0].is_builtin && !engine->frames.items[0].fp &&
	    registers->value[V8_AMD64_BYTECODE_REGISTER] == code->start &&
	    registers->value[V8_AMD64_OFFSET_REGISTER] - first < code->size)
		return (int64_t)(registers->value[V8_AMD64_OFFSET_REGISTER] - first);

	int64_t offset = v8_smi(saved) - (int64_t)first;

	return v8_is_smi(saved) && offset < code->size ? offset : INT32_MIN;
}

/*
 * Other builtins than the interpreter may have stale pointers to bytecode in their frames.  So a frame that
 * is not running a handler counts only if its closure proves it, and is examined only if it is the innermost,
 * has yet to run its first instruction, or has just been made by the deoptimizer.
 */
static void name_interpreted(struct walk *walk, const struct v8_frame *frame, struct v8_site site,
			     struct naming *naming)
{
	struct v8_engine *engine = v8_process_engine(walk);
	struct v8_amd64_reader reader = v8_step_reader(walk);
	bool dispatches = !frame->pc_is_exact && v8_amd64_follows_dispatch(&reader, frame->pc);
	bool starts = v8_smi(v8_process_slot(walk, frame, V8_AMD64_OFFSET_SLOT)) ==
		      engine->layout.bytecode_data - 2;
	const struct v8_code *code = NULL;

	site.pc = 0;
	if (site.clues.bytecode &&
	    (dispatches || ((starts || frame->pc_is_exact || !frame->is_listed) &&
			    v8_code_matches_closure(&engine->cache.heap, &site.clues))))
		code = find_code(walk, &site);
	if (code)
		naming->count = v8_code_describe(code, &engine->cache.functions,
						 bytecode_offset(walk, frame, code), false, naming->frames);
	else if (dispatches)
		naming->frames[naming->count++] = (struct source_frame){ 0 };
}

/* Code that has no frame yet is WebAssembly if its caller is: any other call goes through a wrapper. */
static bool is_wasm(const struct walk *walk, const struct v8_frame *frame)
{
	const struct v8_engine *engine = v8_process_engine(walk);
	bool has_type = v8_process_slot(walk, frame, V8_AMD64_TYPE_SLOT);

	return v8_step_has_type(walk, frame + (!has_type && frame != array_last(&engine->frames)),
				engine->layout.frame_type.wasm);
}

/* A frame with a type is no JavaScript function's.  Unnamed code is shown like any generated code. */
static void name_generated(struct walk *walk, const struct v8_frame *frame, const struct v8_site *site,
			   struct naming *naming)
{
	struct v8_cache *cache = &v8_process_engine(walk)->cache;
	uint64_t type = v8_process_slot(walk, frame, V8_AMD64_TYPE_SLOT);
	const struct source_frame *mark = NULL;
	const struct v8_code *code = NULL;

	if (is_wasm(walk, frame))
		mark = &wasm;
	else if (type && type < UINT8_MAX && type % 2 == 0 && !site->clues.is_regexp)
		mark = &stub;
	else if (!(code = find_code(walk, site)) && site->clues.is_regexp)
		mark = &regexp;

	if (code && code->kind == V8_STUB) {
		/* --interpreted-frames-native-stack copies the interpreter's entry for each function. */
		name_interpreted(walk, frame, *site, naming);
		mark = naming->count ? NULL : &stub;
	} else if (code) {
		naming->count = v8_code_describe(code, &cache->functions, (int64_t)(frame->pc - code->start),
						 !frame->pc_is_exact, naming->frames);
	}
	if (mark)
		naming->frames[naming->count++] = *mark;
	naming->replaces = naming->count && frame->is_listed;
	if (!naming->count && !frame->is_listed)
		naming->frames[naming->count++] = (struct source_frame){ 0 };
}

static void name_frame(struct walk *walk, const struct v8_frame *frame, const struct v8_site *site,
		       struct naming *naming)
{
	naming->count = 0;
	naming->replaces = false;
	if (frame->is_builtin)
		name_interpreted(walk, frame, *site, naming);
	else if (!frame->is_listed || !walk->unwinder->frames.items[frame->index].runtime)
		name_generated(walk, frame, site, naming);
}

static void keep_frames(struct new_list *list, const struct unwinder *unwinder, size_t end)
{
	for (; list->taken < end; list->taken++) {
		array_push(&list->frames, unwinder->frames.items[list->taken]);
		array_push(&list->places, unwinder->places[list->taken]);
	}
}

static void add_frames(struct new_list *list, struct unwinder *unwinder, const struct v8_frame *frame,
		       const struct naming *naming)
{
	keep_frames(list, unwinder, frame->index);
	for (const struct source_frame *source = naming->frames; source < naming->frames + naming->count;
	     source++) {
		array_push(&list->frames,
			   source->function ? script_frame(unwinder, source) : (struct unwind_frame){ 0 });
		array_push(&list->places, source->function ? (struct frame_place){ frame->sp, frame->pc } :
							     (struct frame_place){ 0 });
	}
	list->taken += naming->replaces;
}

/* It makes a new list, since a splice for each frame of a deep recursion would take quadratic time. */
void v8_names_add(UNUSED const struct runtime *runtime, struct walk *walk)
{
	struct v8_engine *engine = v8_process_engine(walk);
	struct unwinder *unwinder = walk->unwinder;
	struct new_list list = { .taken = 0 };
	struct naming naming;

	if (!engine || !engine->frames.count)
		return;

	AUTO_FREE struct v8_site *sites = xcalloc(engine->frames.count, sizeof(*sites));

	for (size_t i = 0; i < engine->frames.count; i++)
		sites[i] = site_of(walk, &engine->frames.items[i]);
	v8_cache_begin(&engine->cache, v8_copy_time_ns(walk->snapshot), sites, engine->frames.count);
	for (size_t i = 0; i < engine->frames.count && list.frames.count <= UNWIND_MAX_FRAMES; i++) {
		name_frame(walk, &engine->frames.items[i], &sites[i], &naming);
		add_frames(&list, unwinder, &engine->frames.items[i], &naming);
	}
	keep_frames(&list, unwinder, unwinder->frames.count);
	walk_splice(walk, 0, unwinder->frames.count, list.frames.items, list.frames.count);
	for (size_t i = 0; i < MIN(list.places.count, unwinder->frames.count); i++)
		unwinder->places[i] = list.places.items[i];
	array_deinit(&list.frames);
	array_deinit(&list.places);
}
