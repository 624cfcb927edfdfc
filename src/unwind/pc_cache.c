/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/pc_cache.h"

#include <string.h>

#include "base/alloc.h"
#include "process/memory.h"
#include "symbols/plt.h"
#include "symbols/symtab.h"

enum { MAX_ENTRIES = 1 << 15, MAX_START_BYTES = 128, JIT_PAGE_BYTES = 4096, JIT_WINDOW_BYTES = 16384 };

enum { MAX_CALLER_BYTES = 64 << 10 };

struct pc_key {
	uint64_t owner; /* the image, or a generation of generated code */
	uint64_t address;
};

struct pc_slot {
	struct pc_key key;
	struct pc_info *info;
};

struct link_key {
	const struct pc_info *callee, *caller;
};

struct link_entry {
	struct link_key key;
	enum call_link link;
	uint64_t frame_bytes; /* the link is proven only for a frame of this size; 0 for any */
};

struct call_entry {
	struct link_key key;
	uint64_t return_address;
};

void pc_cache_init(struct pc_cache *cache)
{
	memset(cache->recent, 0, sizeof(cache->recent));
	table_init(&cache->by_address, sizeof(struct pc_key), sizeof(struct pc_slot));
	table_init(&cache->links, sizeof(struct link_key), sizeof(struct link_entry));
	table_init(&cache->calls, sizeof(struct link_key), sizeof(struct call_entry));
}

void pc_cache_deinit(struct pc_cache *cache)
{
	table_each(struct pc_slot, entry, &cache->by_address) {
		free(entry->info->analyzed);
		free(entry->info);
	}
	table_deinit(&cache->by_address);
	table_deinit(&cache->links);
	table_deinit(&cache->calls);
}

void pc_cache_trim(struct pc_cache *cache)
{
	cache->analysis_count = 0;
	if (cache->by_address.count + cache->links.count + cache->calls.count > MAX_ENTRIES) {
		pc_cache_deinit(cache);
		pc_cache_init(cache);
	}
}

static struct insn_analysis_function function_at(struct image *image, uint64_t address)
{
	struct image_range range = symbols_function_at(image, address);

	return (struct insn_analysis_function){ image->arch, image_code_at(image, address), range.start,
						range.end };
}

/* An address inside the frame's function.  A return address is past the end if the call comes last. */
static uint64_t inner_address(const struct pc_info *info)
{
	return info->address - (info->kind != PC_EXACT);
}

static enum pc_kind classify(struct pc_info *info, bool pc_is_exact)
{
	struct image *image = info->image;
	struct code code = image_code_at(image, info->address - !pc_is_exact);
	struct instruction call;

	if (image->arch && image->arch->returns_from_signal(code, info->address, &info->context_offset))
		return PC_SIGNAL_RETURN;
	if (pc_is_exact)
		return PC_EXACT;
	if (!image->arch)
		return PC_AFTER_INDIRECT_CALL;
	if (!code_decode_before(image->arch, code, info->address, CODE_CALLS, &call))
		return image->arch->ends_fiber(code, info->address) ? PC_FIBER_EXIT : PC_AFTER_NO_CALL;
	info->call_target = call.target;
	return call.kind == INSTRUCTION_CALL ? PC_AFTER_DIRECT_CALL : PC_AFTER_INDIRECT_CALL;
}

static struct pc_info *info_at(struct pc_cache *cache, struct code_location location, uint64_t generation,
			       uint64_t pc, bool pc_is_exact)
{
	/* Odd owners are generations, since an image's pointer is even.  No address uses its top bit. */
	struct pc_key key = { location.image->generated ? generation << 1 | 1 : (uintptr_t)location.image,
			      (pc - location.bias) << 1 | pc_is_exact };
	struct pc_slot *entry = table_put(&cache->by_address, &key, NULL);

	if (!entry->info) {
		entry->info = xcalloc(1, sizeof(*entry->info));
		entry->info->image = location.image;
		entry->info->address = pc - location.bias;
		entry->info->kind = classify(entry->info, pc_is_exact);
	}
	return entry->info;
}

const struct pc_cache_entry *pc_cache_find(struct pc_cache *cache, struct address_space *space,
					   uint64_t generation, uint64_t pc, bool pc_is_exact)
{
	uint64_t stamp = generation << 1 | pc_is_exact;
	struct pc_cache_entry *entry =
		&cache->recent[((pc ^ stamp) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % PC_CACHE_RECENT];

	if (entry->pc != pc || entry->generation != stamp) {
		struct code_location location = address_space_find_code(space, pc - !pc_is_exact);

		*entry = (struct pc_cache_entry){
			pc, stamp, location.bias,
			location.image ? info_at(cache, location, generation, pc, pc_is_exact) : NULL
		};
	}
	return entry;
}

/* The row's CFA may be CFI_UNKNOWN: see struct insn_analysis_frame. */
static bool analyze_file_code(const struct pc_info *info, struct cfi_row *row)
{
	struct insn_analysis_function function = function_at(info->image, inner_address(info));
	bool calling = info->kind != PC_EXACT;
	struct insn_analysis_frame frame;
	bool from_start = function.end && insn_analysis_from_start(&function, info->address, &frame);

	if (from_start) {
		*row = frame.row;
		if (!frame.slack || frame.keeps_fp)
			return true;
	}
	if (insn_analysis_to_return(&function, info->address, calling, row) || from_start)
		return true;
	if (pc_cache_is_start(info))
		return false;
	return (calling && !function.end && insn_analysis_from_likely_start(&function, info->address, row)) ||
	       insn_analysis_past_jump(&function, info->address, calling, row);
}

/* The code is read from one page earlier, for paths that jump back, unless that page is unmapped. */
static bool analyze_generated_code(const struct pc_info *info, const struct arch *arch, pid_t tid,
				   struct cfi_row *row)
{
	unsigned char window[JIT_WINDOW_BYTES];
	struct insn_analysis_function function = { .arch = arch, .code.bytes = window };
	uint64_t page = info->address & ~(uint64_t)(JIT_PAGE_BYTES - 1);

	for (uint64_t back = JIT_PAGE_BYTES; !function.code.size && back <= JIT_PAGE_BYTES;
	     back -= JIT_PAGE_BYTES) {
		function.code.address = page - back;
		function.code.size = memory_read_or_give_up(tid, page - back, window, sizeof(window));
	}
	return insn_analysis_to_return(&function, info->address, info->kind != PC_EXACT, row);
}

/* Assembly code often has an FDE with no rules, which would make a word of its frame the return address. */
static bool is_contradicted(const struct pc_info *info)
{
	struct cfi_row row;

	return info->cfi.blank && analyze_file_code(info, &row) && !cfi_is_entry_row(&row, info->image->arch);
}

enum frame_change { FRAME_STEADY, FRAME_GROWS, FRAME_ENDS };

/* What the latest of the few instructions that lead straight to an address did to the frame. */
static enum frame_change latest_change(const struct insn_analysis_function *function, uint64_t address)
{
	enum { WINDOW = 12 };
	const struct arch *arch = function->arch;
	struct instruction last;

	for (int i = 0; i < WINDOW && address > function->start; i++, address -= last.length) {
		if (!code_decode_before(arch, function->code, address, (1 << INSTRUCTION_CALL) - 1, &last))
			break;

		bool sets_sp = last.kind == INSTRUCTION_COPY && last.reg == arch->sp;

		if (last.base != arch->sp)
			continue;
		if (sets_sp || last.base_change)
			return (sets_sp ? last.amount : last.base_change) < 0 ? FRAME_GROWS : FRAME_ENDS;
		if (last.kind == INSTRUCTION_LOAD && last.reg == arch->fp)
			return FRAME_ENDS;
	}
	return FRAME_STEADY;
}

/* For aarch64, LLVM before 15 describes a prologue only once it is over, and an epilogue not at all. */
static void correct_between_calls(struct pc_info *info)
{
	struct insn_analysis_function function = function_at(info->image, info->address);
	enum frame_change change = latest_change(&function, info->address);
	struct insn_analysis_frame frame;
	bool found = change == FRAME_ENDS ?
			     insn_analysis_to_return(&function, info->address, false, &frame.row) :
			     change == FRAME_GROWS && cfi_is_entry_row(&info->cfi, function.arch) &&
				     insn_analysis_from_start(&function, info->address, &frame);

	if (found && frame.row.cfa.kind == CFI_SUM && frame.row.rules[0].kind != CFI_UNKNOWN)
		info->cfi = frame.row;
}

const struct cfi_row *pc_cache_cfi_row(struct pc_info *info)
{
	if (!info->cfi_looked_up) {
		info->cfi_looked_up = true;
		info->has_cfi =
			cfi_find_row(info->image, inner_address(info), &info->cfi) && !is_contradicted(info);
		if (info->has_cfi && info->kind == PC_EXACT && !info->cfi.outermost &&
		    arch_has_link_register(info->image->arch))
			correct_between_calls(info);
	}
	return info->has_cfi ? &info->cfi : NULL;
}

const struct cfi_row *pc_cache_analyzed_row(struct pc_cache *cache, struct pc_info *info,
					    const struct arch *arch, pid_t tid)
{
	struct cfi_row row;

	if (info->analysis_done)
		return info->analyzed;
	info->analysis_done = true;
	cache->analysis_count++;
	if (info->image->generated ? analyze_generated_code(info, arch, tid, &row) :
				     info->image->arch && analyze_file_code(info, &row))
		info->analyzed = xmemdup(&row, sizeof(row));
	return info->analyzed;
}

static bool is_sum(struct cfi_rule rule, unsigned base)
{
	return rule.kind == CFI_SUM && rule.base == base;
}

void pc_cache_analyze_frame(struct pc_info *info)
{
	if (info->frame_analyzed || !info->image->arch)
		return;

	struct insn_analysis_function function = function_at(info->image, inner_address(info));
	struct insn_analysis_frame frame;

	info->frame_analyzed = true;
	info->frame_reached = function.end && insn_analysis_from_start(&function, info->address, &frame);
	if (info->frame_reached && frame.has_fp) {
		info->has_fp = true;
		info->slack = frame.slack;
		info->fp_distance = frame.fp_distance;
	} else if (function.end && info->has_cfi && is_sum(info->cfi.cfa, function.arch->fp) &&
		   insn_analysis_to_return(&function, info->address, info->kind != PC_EXACT, &frame.row) &&
		   is_sum(frame.row.cfa, function.arch->sp)) {
		/* No path is seen to lead to a case of a switch, but the way from there gives the frame's
		 * size. */
		info->has_fp = true;
		info->fp_distance = frame.row.cfa.offset - info->cfi.cfa.offset;
	}
}

/* Where a row has a register saved, from the CFA; or 0. */
static int32_t saved_offset(const struct cfi_row *row, unsigned number)
{
	for (unsigned i = 0; i < row->rule_count; i++)
		if (row->rules[i].target == number && row->rules[i].kind == CFI_SAVED)
			return row->rules[i].offset;
	return 0;
}

bool pc_cache_fp_distance(struct pc_info *info, int32_t *distance)
{
	const struct arch *arch = info->image->arch;
	const struct cfi_row *row = pc_cache_cfi_row(info);

	pc_cache_analyze_frame(info);
	*distance = info->fp_distance;
	if (info->frame_reached)
		return info->has_fp;
	if (!row || row->cfa.kind != CFI_SUM || !saved_offset(row, arch->fp) ||
	    saved_offset(row, arch->pc) != saved_offset(row, arch->fp) + (int32_t)arch->word_size)
		return false;
	*distance = row->cfa.offset + saved_offset(row, arch->fp);
	return true;
}

/*
 * Whether the address is reached from the ELF entry point without a jump, and without running on into a
 * function that the entry code calls.
 */
static bool follows_entry_point(const struct pc_info *info, struct code code)
{
	const struct image *image = info->image;
	struct instruction instruction;
	uint64_t at = image->entry, called = 0;

	if (!at || info->address - at > MAX_START_BYTES)
		return false;
	while (at < info->address && code_decode(image->arch, code, at, &instruction) &&
	       instruction.kind < INSTRUCTION_JUMP_INDIRECT && instruction.kind != INSTRUCTION_JUMP) {
		at += instruction.length;
		called = instruction.kind == INSTRUCTION_CALL ? instruction.target : called;
		if (at == called && at <= inner_address(info))
			return false;
	}
	return at == info->address;
}

bool pc_cache_is_start(const struct pc_info *info)
{
	struct code code = image_code_at(info->image, inner_address(info));

	return code.size &&
	       (follows_entry_point(info, code) || info->image->arch->follows_clone(code, info->address));
}

/* Whether the call goes through the PLT or the GOT, to a function with the callee's name. */
static bool is_called_by_name(const struct pc_info *callee, struct image *image, uint64_t return_address)
{
	const struct symbol *symbol = symtab_find_function(callee->image, inner_address(callee));
	const char *name = symbol ? plt_find_callee(image, return_address) : NULL;

	return name && symtab_is_named(symbol, name);
}

static void analyze_link(struct link_entry *entry, const struct pc_info *callee, const struct pc_info *caller)
{
	bool together = callee->image == caller->image;
	uint64_t start = together ? symbols_function_at(callee->image, inner_address(callee)).start : 0;
	struct insn_analysis_function called = function_at(caller->image, caller->call_target);
	uint64_t frame_bytes = 0;
	bool direct = caller->kind == PC_AFTER_DIRECT_CALL;

	entry->link = (direct && start && start == called.start) ||
				      is_called_by_name(callee, caller->image, caller->address) ?
			      CALL_LINK_PROVEN :
			      CALL_LINK_POSSIBLE;
	if (entry->link == CALL_LINK_PROVEN || !direct)
		return;
	called.start = caller->call_target;
	switch (insn_analysis_reach(&called, together ? start ?: callee->address : 0, &frame_bytes)) {
	case INSN_ANALYSIS_REACHES:
		entry->frame_bytes = start ? 0 : frame_bytes;
		entry->link = start || frame_bytes ? CALL_LINK_PROVEN : CALL_LINK_POSSIBLE;
		break;
	case INSN_ANALYSIS_MAY_REACH:
		entry->link = CALL_LINK_POSSIBLE;
		break;
	case INSN_ANALYSIS_CANNOT_REACH:
		entry->link = CALL_LINK_IMPOSSIBLE;
		break;
	}
}

enum call_link pc_cache_link(struct pc_cache *cache, const struct pc_info *callee,
			     const struct pc_info *caller, uint64_t frame_bytes)
{
	if (!caller->call_target)
		return CALL_LINK_POSSIBLE;

	bool added;
	struct link_entry *entry = table_put(&cache->links, &(struct link_key){ callee, caller }, &added);

	cache->analysis_count += added;
	if (added)
		analyze_link(entry, callee, caller);
	return entry->frame_bytes && entry->frame_bytes != frame_bytes ? CALL_LINK_POSSIBLE : entry->link;
}

static uint64_t find_only_call(const struct pc_info *callee, const struct pc_info *entry)
{
	struct insn_analysis_function function = function_at(entry->image, entry->address);
	uint64_t start =
		callee->image == entry->image ? symbols_function_at(callee->image, callee->address).start : 0;
	uint64_t found = 0;
	struct instruction call;

	if (function.end - function.start > MAX_CALLER_BYTES)
		return 0;
	for (uint64_t at = function.start;
	     at < function.end && code_decode(function.arch, function.code, at, &call);) {
		at += call.length;
		if (call.kind != INSTRUCTION_CALL ||
		    (call.target != start && !is_called_by_name(callee, entry->image, at)))
			continue;
		if (found)
			return 0;
		found = at;
	}
	return found;
}

uint64_t pc_cache_only_call(struct pc_cache *cache, const struct pc_info *callee, const struct pc_info *entry)
{
	bool added;
	struct call_entry *call = table_put(&cache->calls, &(struct link_key){ callee, entry }, &added);

	cache->analysis_count += added;
	if (added && entry->image->arch)
		call->return_address = find_only_call(callee, entry);
	return call->return_address;
}
