/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/site.h"

#include <string.h>

#include "base/alloc.h"
#include "process/memory.h"
#include "symbols/plt.h"
#include "symbols/symtab.h"

enum { MAX_SITES = 1 << 15, MAX_START_BYTES = 128, JIT_PAGE_BYTES = 4096, JIT_WINDOW_BYTES = 16384 };

struct site_key {
	uint64_t owner; /* the image, or a generation of generated code */
	uint64_t address;
};

struct site_entry {
	struct site_key key;
	struct site *site;
};

struct link_key {
	const struct site *callee, *caller;
};

struct link_entry {
	struct link_key key;
	enum site_link link;
	uint64_t frame_bytes; /* what the proof depends on, or 0 */
};

void sites_init(struct sites *sites)
{
	memset(sites->recent, 0, sizeof(sites->recent));
	table_init(&sites->by_address, sizeof(struct site_key), sizeof(struct site_entry));
	table_init(&sites->links, sizeof(struct link_key), sizeof(struct link_entry));
}

void sites_deinit(struct sites *sites)
{
	table_each(struct site_entry, entry, &sites->by_address) {
		free(entry->site->traced);
		free(entry->site);
	}
	table_deinit(&sites->by_address);
	table_deinit(&sites->links);
}

void sites_trim(struct sites *sites)
{
	sites->trace_count = 0;
	if (sites->by_address.count + sites->links.count > MAX_SITES) {
		sites_deinit(sites);
		sites_init(sites);
	}
}

static struct insn_analysis_function function_at(struct image *image, uint64_t address)
{
	struct image_range range = image_function_at(image, address);

	return (struct insn_analysis_function){ image->arch, image_code_at(image, address), range.start,
						range.end };
}

/* A call may be its function's last instruction. */
static uint64_t inner_address(const struct site *site)
{
	return site->address - (site->kind != SITE_INTERRUPTED);
}

static enum site_kind classify(struct site *site, bool interrupted)
{
	struct image *image = site->image;
	struct code code = image_code_at(image, site->address - !interrupted);
	struct instruction call;

	if (image->arch && code_returns_from_signal(image->arch, code, site->address, &site->context_offset))
		return SITE_SIGNAL_RETURN;
	if (interrupted)
		return SITE_INTERRUPTED;
	if (!image->arch)
		return SITE_INDIRECT_CALL;
	if (!code_decode_before(image->arch, code, site->address, CODE_CALLS, &call))
		return code_ends_fiber(image->arch, code, site->address) ? SITE_FIBER_EXIT : SITE_NO_CALL;
	site->call_target = call.target;
	return call.kind == INSTRUCTION_CALL ? SITE_DIRECT_CALL : SITE_INDIRECT_CALL;
}

static struct site *site_at(struct sites *sites, struct code_location location, uint64_t generation,
			    uint64_t pc, bool interrupted)
{
	/* An image's pointer is even, and no address needs its top bit. */
	struct site_key key = { location.image->jit ? generation << 1 | 1 : (uintptr_t)location.image,
				(pc - location.bias) << 1 | interrupted };
	struct site_entry *entry = table_put(&sites->by_address, &key, NULL);

	if (!entry->site) {
		entry->site = xcalloc(1, sizeof(*entry->site));
		entry->site->image = location.image;
		entry->site->address = pc - location.bias;
		entry->site->kind = classify(entry->site, interrupted);
	}
	return entry->site;
}

const struct sighting *sites_find(struct sites *sites, struct address_space *space, uint64_t generation,
				  uint64_t pc, bool interrupted)
{
	uint64_t stamp = generation << 1 | interrupted;
	struct sighting *sighting =
		&sites->recent[((pc ^ stamp) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % SITES_RECENT];

	if (sighting->pc != pc || sighting->generation != stamp) {
		struct code_location location = address_space_find_code(space, pc - !interrupted);

		*sighting = (struct sighting){ pc, stamp, location.bias,
					       location.image ?
						       site_at(sites, location, generation, pc, interrupted) :
						       NULL };
	}
	return sighting;
}

static bool trace_file(const struct site *site, struct cfi_row *row)
{
	struct insn_analysis_function function = function_at(site->image, inner_address(site));
	bool calling = site->kind != SITE_INTERRUPTED;
	struct insn_analysis_frame frame;
	bool from_start = function.end && insn_analysis_from_start(&function, site->address, &frame);

	if (from_start) {
		*row = frame.row;
		if (frame.fixed || frame.row.cfa.base == function.arch->fp)
			return true;
	}
	if (insn_analysis_to_return(&function, site->address, calling, row) || from_start)
		return true;
	return calling && !function.end && !site_is_start(site) &&
	       insn_analysis_from_likely_start(&function, site->address, row);
}

/* The window starts a little early, for slow paths that jump back, unless nothing is mapped there. */
static bool trace_generated(const struct site *site, const struct arch *arch, pid_t tid, struct cfi_row *row)
{
	unsigned char window[JIT_WINDOW_BYTES];
	struct insn_analysis_function function = { .arch = arch, .code.bytes = window };
	uint64_t page = site->address & ~(uint64_t)(JIT_PAGE_BYTES - 1);

	for (uint64_t back = JIT_PAGE_BYTES; !function.code.size && back <= JIT_PAGE_BYTES;
	     back -= JIT_PAGE_BYTES) {
		function.code.address = page - back;
		function.code.size = memory_read_or_give_up(tid, page - back, window, sizeof(window));
	}
	return insn_analysis_to_return(&function, site->address, site->kind != SITE_INTERRUPTED, row);
}

const struct cfi_row *site_cfi_row(struct site *site)
{
	if (!site->cfi_sought) {
		site->cfi_sought = true;
		site->has_cfi = cfi_find_row(site->image, inner_address(site), &site->cfi);
	}
	return site->has_cfi ? &site->cfi : NULL;
}

const struct cfi_row *site_traced_row(struct sites *sites, struct site *site, const struct arch *arch,
				      pid_t tid)
{
	struct cfi_row row;

	if (site->trace_sought)
		return site->traced;
	site->trace_sought = true;
	sites->trace_count++;
	if (site->image->jit ? trace_generated(site, arch, tid, &row) :
			       site->image->arch && trace_file(site, &row))
		site->traced = xmemdup(&row, sizeof(row));
	return site->traced;
}

void site_seek_frame(struct site *site)
{
	if (site->frame_sought || !site->image->arch)
		return;

	struct insn_analysis_function function = function_at(site->image, inner_address(site));
	struct insn_analysis_frame frame;

	site->frame_sought = true;
	if (function.end && insn_analysis_from_start(&function, site->address, &frame) && frame.has_fp) {
		site->has_fp = true;
		site->fixed = frame.fixed;
		site->fp_distance = frame.fp_distance;
	}
}

/* In a straight line, but not on into a function that the entry code calls. */
static bool follows_entry_point(const struct site *site, struct code code)
{
	const struct image *image = site->image;
	struct instruction instruction;
	uint64_t at = image->entry, called = 0;

	if (!at || site->address - at > MAX_START_BYTES)
		return false;
	while (at < site->address && code_decode(image->arch, code, at, &instruction) &&
	       instruction.kind < INSTRUCTION_JUMP_INDIRECT && instruction.kind != INSTRUCTION_JUMP) {
		at += instruction.length;
		called = instruction.kind == INSTRUCTION_CALL ? instruction.target : called;
		if (at == called && at <= inner_address(site))
			return false;
	}
	return at == site->address;
}

bool site_is_start(const struct site *site)
{
	struct code code = image_code_at(site->image, inner_address(site));

	return code.size && (follows_entry_point(site, code) || code_follows_clone(code, site->address));
}

static bool is_called_through_stub(const struct site *callee, const struct site *caller)
{
	const struct symbol *symbol = symtab_find_function(callee->image, inner_address(callee));
	const char *name = symbol ? plt_find_name(caller->image, caller->call_target) : NULL;

	return name && symtab_is_named(symbol, name);
}

static void judge_link(struct link_entry *entry, const struct site *callee, const struct site *caller)
{
	bool together = callee->image == caller->image;
	uint64_t start = together ? image_function_at(callee->image, inner_address(callee)).start : 0;
	struct insn_analysis_function called = function_at(caller->image, caller->call_target);
	uint64_t frame_bytes = 0;

	entry->link = SITE_LINK_PROVEN;
	if ((start && start == called.start) || is_called_through_stub(callee, caller))
		return;
	called.start = caller->call_target;
	switch (insn_analysis_reach(&called, together ? start ?: callee->address : 0, &frame_bytes)) {
	case INSN_ANALYSIS_REACHES:
		entry->frame_bytes = start ? 0 : frame_bytes;
		entry->link = start || frame_bytes ? SITE_LINK_PROVEN : SITE_LINK_POSSIBLE;
		break;
	case INSN_ANALYSIS_MAY_REACH:
		entry->link = SITE_LINK_POSSIBLE;
		break;
	case INSN_ANALYSIS_CANNOT_REACH:
		entry->link = SITE_LINK_IMPOSSIBLE;
		break;
	}
}

enum site_link sites_link(struct sites *sites, const struct site *callee, const struct site *caller,
			  uint64_t frame_bytes)
{
	if (caller->kind != SITE_DIRECT_CALL)
		return SITE_LINK_POSSIBLE;

	bool added;
	struct link_entry *entry = table_put(&sites->links, &(struct link_key){ callee, caller }, &added);

	sites->trace_count += added;
	if (added)
		judge_link(entry, callee, caller);
	return entry->frame_bytes && entry->frame_bytes != frame_bytes ? SITE_LINK_POSSIBLE : entry->link;
}
