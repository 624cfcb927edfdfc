/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "unwind/libunwind.h"

#include <libunwind-ptrace.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "symbols/fde_index.h"

/* libunwind exports this for programs that find the tables themselves, as perf does, but in no header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table, unw_proc_info_t *info,
			int need_unwind_info, void *argument);

/* The made-up address at which libunwind is shown the index of FDEs, which the target may not have. */
#define INDEX_ADDRESS (UINT64_C(0xffff) << 48)

/* The limit on reads in one step.  It also ends a DWARF expression that loops. */
enum { MAX_READS = 1 << 20 };

struct libunwind {
	unw_addr_space_t space;	 /* made at the first use */
	uint64_t cached_version; /* of the address space whose rules libunwind has cached */
};

struct libunwind_request {
	const struct walk *walk;
	const struct registers *registers;
	const struct fde_index *index;
	size_t reads;
	struct cfi_result failure;
};

static int refuse(struct libunwind_request *request, enum cfi_outcome outcome, uint64_t lacking)
{
	request->failure = (struct cfi_result){ outcome, lacking };
	return -UNW_EINVAL;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need_unwind_info,
			  void *argument)
{
	struct libunwind_request *request = argument;
	unw_dyn_info_t table = {
		.end_ip = UINT64_MAX,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = request->index->base + request->walk->location.bias,
			   .table_data = INDEX_ADDRESS,
			   .table_len = request->index->count * sizeof(*request->index->entries) /
					sizeof(unw_word_t) },
	};

	/* This never returns -UNW_ENOINFO, at which libunwind would guess the caller. */
	return search_unwind_table(space, ip, &table, info, need_unwind_info, request) < 0 ? -UNW_EINVAL : 0;
}

static int get_dyn_info_list_addr(UNUSED unw_addr_space_t space, UNUSED unw_word_t *address,
				  UNUSED void *argument)
{
	return -UNW_ENOINFO;
}

/* libunwind reads whole words, also where a segment ends within one. */
static bool read_tables(const struct libunwind_request *request, uint64_t address, unw_word_t *value)
{
	const struct code_location *location = &request->walk->location;
	struct image_span span = image_span_at(location->image, address - location->bias);
	size_t index_size = request->index->count * sizeof(*request->index->entries);
	uint64_t skip = address - INDEX_ADDRESS;

	if (skip < index_size)
		span = (struct image_span){ address, (const unsigned char *)request->index->entries + skip,
					    index_size - skip };
	*value = 0;
	if (span.size)
		memcpy(value, span.bytes, MIN(span.size, sizeof(*value)));
	return span.size;
}

static int access_mem(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
		      void *argument)
{
	struct libunwind_request *request = argument;

	if (write || ++request->reads > MAX_READS)
		return refuse(request, CFI_UNSUPPORTED, 0);
	if (snapshot_word(request->walk->snapshot, address, value) || read_tables(request, address, value))
		return 0;
	return refuse(request, CFI_LACKS_MEMORY, address);
}

/* libunwind numbers the registers as DWARF does.  It takes its first frame for an interrupted one. */
static int access_reg(UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
		      void *argument)
{
	struct libunwind_request *request = argument;

	if (write || number < 0 || number >= ARCH_MAX_REGISTERS)
		return refuse(request, CFI_UNSUPPORTED, 0);
	if (!registers_has(request->registers, (unsigned)number))
		return refuse(request, CFI_LACKS_REGISTER, (uint64_t)number);
	*value = request->registers->value[number] - (number == UNW_REG_IP && !request->walk->pc_is_exact);
	return 0;
}

/*
 * libunwind-ptrace's accessors need a thread that is still stopped, and open the paths in its maps with
 * wprof's rights.  So all that touch the target are replaced by ones that read the snapshot.
 */
static unw_addr_space_t create_space(void)
{
	unw_accessors_t accessors = _UPT_accessors;

	accessors.find_proc_info = find_proc_info;
	accessors.get_dyn_info_list_addr = get_dyn_info_list_addr;
	accessors.access_mem = access_mem;
	accessors.access_reg = access_reg;

	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);

	if (space)
		unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
	return space;
}

struct libunwind *libunwind_create(void)
{
	return xcalloc(1, sizeof(struct libunwind));
}

void libunwind_destroy(struct libunwind *engine)
{
	if (engine->space)
		unw_destroy_addr_space(engine->space);
	free(engine);
}

/* libunwind steps to a false address from a frame whose return address is signed. */
bool libunwind_covers(const struct walk *walk, const struct cfi_row *row)
{
	return !walk->arch->pointer_auth_bits && walk->arch->word_size == sizeof(unw_word_t) &&
	       row->in_eh_frame && fde_index_of(walk->location.image)->count;
}

static void read_caller(unw_cursor_t *cursor, const struct arch *arch, struct registers *caller)
{
	uint64_t wanted = arch->preserved | REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->pc);

	for (unsigned number = 0; number < arch->register_count; number++) {
		unw_word_t value;

		if ((wanted >> number & 1) && unw_get_reg(cursor, (unw_regnum_t)number, &value) == 0)
			registers_set(caller, number, value);
	}
}

struct cfi_result libunwind_apply(struct libunwind *engine, const struct walk *walk,
				  struct registers *registers)
{
	struct libunwind_request request = { walk, registers, fde_index_of(walk->location.image),
					     .failure.outcome = CFI_UNSUPPORTED };
	struct registers caller = { 0 };
	unw_cursor_t cursor;

	if (!engine->space && !(engine->space = create_space()))
		return request.failure;
	if (engine->cached_version != address_space_version(walk->space))
		unw_flush_cache(engine->space, 0, 0);
	engine->cached_version = address_space_version(walk->space);

	int status = unw_init_remote(&cursor, engine->space, &request) ?: unw_step(&cursor);

	if (status < 0)
		return request.failure;
	read_caller(&cursor, walk->arch, &caller);
	if (!status)
		registers_set(&caller, walk->arch->pc, 0);
	if (status > 0 && !(registers_has(&caller, walk->arch->sp) && registers_has(&caller, walk->arch->pc)))
		return request.failure;
	*registers = caller;
	return (struct cfi_result){ .outcome = CFI_APPLIED };
}
