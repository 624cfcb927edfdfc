/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_walk.h"

#include "runtimes/hotspot/hotspot_state.h"
#include "runtimes/hotspot/hotspot_thread.h"
#include "unwind/step.h"

static struct hotspot_jvm *jvm_of(const struct walk *walk)
{
	return ((struct hotspot_process *)walk->runtime_process)->jvm;
}

static bool is_c_call(const void *context, uint64_t pc, bool anywhere)
{
	struct walk caller = *(const struct walk *)context;
	const struct hotspot_process *process = caller.runtime_process;
	const struct image *image = address_space_find_code(caller.space, pc).image;

	walk_move(&caller, pc, walk_sp(&caller));
	return image && image->file && (anywhere || image == process->library.image) &&
	       walk_enter(&caller, &caller.registers, false);
}

static struct hotspot_frames begin_step(struct hotspot_jvm *jvm, const struct walk *walk)
{
	struct hotspot_frames frames = { &jvm->code, walk->snapshot, &walk->registers, is_c_call, walk };

	if (!jvm->walk.begun) {
		jvm->walk.begun = true;
		jvm->walk.anchor = hotspot_state_of(walk->snapshot).anchor;
		jvm->walk.next = (struct hotspot_frame){ 0 };
		hotspot_frames_prefetch(&frames,
					&((struct hotspot_thread *)walk->runtime_thread)->name_stamp);
	}
	return frames;
}

static enum step move_to(struct walk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
	walk_move(walk, pc, sp);
	registers_set(&walk->registers, walk->arch->fp, fp);
	return STEP_MOVED;
}

static enum step move_to_java(struct hotspot_jvm *jvm, struct walk *walk, const struct hotspot_frame *frame)
{
	jvm->walk.next = *frame;
	return move_to(walk, frame->pc, frame->sp, frame->fp);
}

/* The wrapper lies in the C caller's frame, and keeps the JavaThread and its earlier anchor. */
static enum step leave_java(struct hotspot_jvm *jvm, struct walk *walk, uint64_t fp)
{
	uint64_t wrapper, pc, caller_fp;

	if (!walk_word(walk, fp - HOTSPOT_AMD64_CALL_WRAPPER, &wrapper) || !walk_word(walk, fp, &caller_fp) ||
	    !walk_word(walk, fp + HOTSPOT_AMD64_RETURN_ADDRESS, &pc) || fp < walk_sp(walk))
		return STEP_LOST;

	const void *anchor =
		snapshot_peek(walk->snapshot, wrapper + jvm->vm.members[HS_WRAPPER_ANCHOR].offset,
			      sizeof(jvm->walk.anchor));

	snapshot_word(walk->snapshot, wrapper, &jvm->walk.thread);
	if (anchor)
		memcpy(&jvm->walk.anchor, anchor, sizeof(jvm->walk.anchor));
	return move_to(walk, pc, fp + HOTSPOT_AMD64_LINK_BYTES, caller_fp);
}

static struct hotspot_frame anchored_frame(const struct walk *walk, struct hotspot_anchor anchor)
{
	if (!anchor.pc && !snapshot_word(walk->snapshot, anchor.sp - HOTSPOT_WORD, &anchor.pc))
		anchor.pc = 0;
	return (struct hotspot_frame){ anchor.pc, anchor.sp, anchor.fp };
}

/* Enters the frame that the walk is at.  Where it has come from C code, an anchor knows the frame best. */
static bool enter_current(struct hotspot_jvm *jvm, struct hotspot_frames *frames, const struct walk *walk,
			  struct hotspot_frame *frame)
{
	struct hotspot_frame anchored = anchored_frame(walk, jvm->walk.anchor);

	*frame = jvm->walk.next;
	jvm->walk.next.pc = 0;
	jvm->walk.anchor = (struct hotspot_anchor){ 0 };
	if (frame->pc == walk_pc(walk) && frame->sp == walk_sp(walk))
		return true;
	*frame = (struct hotspot_frame){ walk_pc(walk), walk_sp(walk),
					 registers_has(&walk->registers, walk->arch->fp) ?
						 walk->registers.value[walk->arch->fp] :
						 0,
					 walk->pc_is_exact };
	if (!hotspot_frames_enter(frames, frame))
		return false;
	anchored.fp = anchored.fp ?: frame->fp;
	if (anchored.sp >= frame->sp && hotspot_frames_enter(frames, &anchored) &&
	    anchored.site.blob == frame->site.blob)
		*frame = anchored;
	return true;
}

static void record_step(struct hotspot_jvm *jvm, const struct hotspot_frames *frames, struct walk *walk,
			const struct hotspot_frame *frame)
{
	static const char note[] =
		"In a running Java method, the line and the inlined calls are those of the next safepoint.  "
		"For exact ones, start the JVM with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.";
	const struct hotspot_site *site = &frame->site;
	struct hotspot_step step = {
		.place = { walk_sp(walk), walk_pc(walk) },
		.blob_name = site->blob->name,
		.first_scope = site->first_scope,
		.scope_count = site->scope_count,
		.is_doubtful = frame->is_doubtful,
	};

	if (frame->is_interpreted)
		step.interpreted = frame->interpreted;
	if (hotspot_frames_is_entry(frames, frame))
		step.blob_name = strings_intern(&jvm->code.methods.names, "call_stub");
	array_push(&jvm->walk.steps, step);
	if (frame->pc_is_exact && site->scope_count && !jvm->vm.flags[HS_DEBUG_NON_SAFEPOINTS])
		unwinder_note(walk->unwinder, "%s", note);
}

enum step hotspot_walk_step(struct walk *walk)
{
	struct hotspot_jvm *jvm = jvm_of(walk);

	if (!jvm || !hotspot_vm_code_heap(&jvm->vm, walk_pc(walk)))
		return STEP_DECLINED;

	struct hotspot_frames frames = begin_step(jvm, walk);
	struct hotspot_frame frame, caller;

	if (!enter_current(jvm, &frames, walk, &frame))
		return step_by_scan(walk);
	record_step(jvm, &frames, walk, &frame);
	if (hotspot_frames_is_entry(&frames, &frame))
		return leave_java(jvm, walk, frame.fp);
	if (!hotspot_frames_find_caller(&frames, &frame, &caller)) {
		if (frames.missed && maps_find(walk->snapshot->maps, frames.missed) ==
					     maps_find(walk->snapshot->maps, frame.sp)) {
			walk->missed = frames.missed;
			return STEP_LOST;
		}
		/* Compiled code that does not fit the stack has most likely replaced the code that did. */
		array_last(&jvm->walk.steps)->is_doubtful |= frame.site.scope_count > 0;
		return step_by_scan(walk);
	}
	if (hotspot_frames_is_barrier(&frames, &frame))
		walk_add_gap(walk);
	return move_to_java(jvm, walk, &caller);
}

/*
 * For C code that cannot be unwound.  A running thread's anchor is read late, so it counts only if the
 * snapshot has that call: a thread that is still in it has the same anchor.
 */
enum step hotspot_walk_resume(struct walk *walk)
{
	struct hotspot_jvm *jvm = jvm_of(walk);

	if (!jvm)
		return STEP_DECLINED;

	const struct hotspot_thread *thread = walk->runtime_thread;
	struct hotspot_frames frames = begin_step(jvm, walk);
	struct hotspot_anchor anchor = jvm->walk.anchor;

	if (!jvm->walk.steps.count && walk->snapshot->origin != SNAPSHOT_BLOCKED && thread->address &&
	    !hotspot_read(&jvm->heap.reader, thread->address + jvm->vm.members[HS_THREAD_ANCHOR].offset,
			  &anchor, sizeof(anchor)))
		return STEP_DECLINED;

	struct hotspot_frame frame = anchored_frame(walk, anchor);

	if (frame.sp <= walk_sp(walk) || !hotspot_frames_is_sound(&frames, &frame))
		return STEP_DECLINED;
	walk_add_gap(walk);
	return move_to_java(jvm, walk, &frame);
}

static struct unwind_frame frame_of_scope(const struct hotspot_jvm *jvm, struct unwinder *unwinder,
					  const struct hotspot_scope *scope, bool inlined)
{
	const struct strings *names = &jvm->code.methods.names;

	if (!scope->function)
		return (struct unwind_frame){ 0 };
	return script_frame(unwinder,
			    &(struct source_frame){ strings_text(names, scope->function),
						    scope->file ? strings_text(names, scope->file) : NULL,
						    scope->line, inlined, SOURCE_JIT });
}

/* A name from a perf map stays: that of a compiled method in its place, and the interpreter's above it. */
static void add_named(const struct hotspot_jvm *jvm, struct unwinder *unwinder, frame_list *named,
		      const struct unwind_frame *frame, const struct hotspot_step *step)
{
	bool is_mapped = frame->runtime;
	struct source_frame stub = { strings_text(&jvm->code.methods.names, step->blob_name),
				     .origin = SOURCE_RUNTIME };

	if (step->is_doubtful) {
		array_push(named, is_mapped ? *frame : (struct unwind_frame){ 0 });
		return;
	}
	if (step->interpreted.function)
		array_push(named, frame_of_scope(jvm, unwinder, &step->interpreted, false));
	for (uint32_t i = 0; i + is_mapped < step->scope_count; i++)
		array_push(named,
			   frame_of_scope(jvm, unwinder, &jvm->code.scopes.items[step->first_scope + i],
					  i + 1 < step->scope_count));
	if (is_mapped)
		array_push(named, *frame);
	else if (!step->interpreted.function && !step->scope_count)
		array_push(named, script_frame(unwinder, &stub));
}

/* The steps are in the frames' order, but another runtime may have added frames since. */
void hotspot_walk_name_frames(UNUSED const struct runtime *runtime, struct walk *walk)
{
	struct hotspot_jvm *jvm = jvm_of(walk);

	if (!jvm)
		return;
	hotspot_thread_identify(jvm, walk);

	struct unwinder *unwinder = walk->unwinder;
	frame_list *named = &jvm->walk.named;
	size_t index = 0;

	named->count = 0;
	for (size_t next = 0; next < jvm->walk.steps.count && index < unwinder->frames.count &&
			      named->count <= UNWIND_MAX_FRAMES;
	     index++) {
		const struct hotspot_step *step = &jvm->walk.steps.items[next];

		if (unwinder->places[index].sp != step->place.sp ||
		    unwinder->places[index].pc != step->place.pc) {
			array_push(named, unwinder->frames.items[index]);
			continue;
		}
		add_named(jvm, unwinder, named, &unwinder->frames.items[index], step);
		next++;
	}
	if (index)
		walk_splice(walk, 0, index, named->items, named->count);
}
