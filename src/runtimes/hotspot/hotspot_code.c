/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_code.h"

#include <string.h>

#include "base/alloc.h"

enum {
	MAX_CACHE_BYTES = 32 << 20,
	MAX_READS_PER_WALK = 4096,
	FREE_SEGMENT = 0xff,
	MAX_SEGMENT_HOPS = 4096,
	MAX_BLOB_NAME_BYTES = 96,
	MAX_FRAME_WORDS = 1 << 17,
	MAX_INLINING = 256,
	MAX_SCOPE_BYTES = 15, /* of the three numbers with which a scope starts */
};

struct pc_desc {
	int32_t pc_offset; /* from the start of the code */
	uint32_t scope;	   /* its offset, or 0 */
	uint32_t objects, flags;
};

struct blob_entry {
	uint64_t start;
	struct hotspot_blob *blob;
};

void hotspot_code_init(struct hotspot_code *code)
{
	*code = (struct hotspot_code){ 0 };
	hotspot_methods_init(&code->methods);
	table_init(&code->sites, sizeof(uint64_t), sizeof(struct hotspot_site));
	table_init(&code->blobs_by_start, sizeof(uint64_t), sizeof(struct blob_entry));
}

void hotspot_code_deinit(struct hotspot_code *code)
{
	hotspot_methods_deinit(&code->methods);
	table_deinit(&code->sites);
	table_deinit(&code->blobs_by_start);
	array_each(blob, &code->blobs)
		free(*blob);
	array_deinit(&code->blobs);
	array_deinit(&code->scopes);
}

void hotspot_code_begin_walk(struct hotspot_code *code, const struct hotspot_reader *reader,
			     struct hotspot_gc_range sampled)
{
	size_t bytes = code->methods.bytes + code->sites.count * sizeof(struct hotspot_site) +
		       code->blobs.count * sizeof(struct hotspot_blob) +
		       code->scopes.count * sizeof(struct hotspot_scope);

	if (bytes > MAX_CACHE_BYTES) {
		hotspot_code_deinit(code);
		hotspot_code_init(code);
	}
	code->methods.checker = (struct hotspot_checker){ *reader, code->methods.checker.walk + 1, sampled };
	code->methods.budget = MAX_READS_PER_WALK;
}

/* A heap's map has a byte for each segment, which says how far back to look for the start of its block. */
static uint64_t find_block(const struct hotspot_reader *reader, uint64_t address)
{
	const struct hotspot_code_heap *heap = hotspot_vm_code_heap(reader->vm, address);
	uint64_t segment = heap ? (address - heap->start) >> heap->segment_shift : 0;
	uint8_t distance;

	for (int hops = 0; heap && hops < MAX_SEGMENT_HOPS; hops++, segment -= distance) {
		if (!hotspot_read(reader, heap->segment_map + segment, &distance, 1) ||
		    distance == FREE_SEGMENT || distance > segment)
			break;
		if (!distance)
			return heap->start + (segment << heap->segment_shift);
	}
	return 0;
}

/* Some versions keep a pointer to a part of a blob, and the others its offset from `base`. */
static uint64_t find_part(const struct hotspot_reader *reader, uint64_t blob, enum hotspot_field pointer,
			  uint64_t base, enum hotspot_field offset)
{
	return hotspot_vm_has(reader->vm, pointer) ? hotspot_get(reader, blob, pointer) :
						     base + hotspot_get(reader, blob, offset);
}

/* JDK 23 moved the PcDescs and the scopes out of the code cache, and JDK 25 the metadata too. */
static void read_nmethod(const struct hotspot_reader *reader, struct hotspot_blob *blob)
{
	uint64_t start = blob->start;
	bool apart = hotspot_vm_has(reader->vm, HS_NMETHOD_IMMUTABLE_DATA);
	uint64_t data = apart ? hotspot_get(reader, start, HS_NMETHOD_IMMUTABLE_DATA) : start;

	blob->method = hotspot_get(reader, start, HS_NMETHOD_METHOD);
	blob->deopt_handlers[0] = find_part(reader, start, HS_NMETHOD_DEOPT, start, HS_NMETHOD_DEOPT_OFFSET);
	blob->deopt_handlers[1] =
		find_part(reader, start, HS_NMETHOD_HANDLE_DEOPT, start, HS_NMETHOD_HANDLE_DEOPT_OFFSET);
	blob->original_pc_offset = (uint32_t)hotspot_get(reader, start, HS_NMETHOD_ORIGINAL_PC);
	blob->pcs = data + hotspot_get(reader, start, HS_NMETHOD_PCS_OFFSET);
	blob->scopes = find_part(reader, start, HS_NMETHOD_SCOPES, data, HS_NMETHOD_SCOPES_OFFSET);
	blob->pcs_end =
		apart ? blob->scopes : start + hotspot_get(reader, start, HS_NMETHOD_DEPENDENCIES_OFFSET);
	if (hotspot_vm_has(reader->vm, HS_BLOB_MUTABLE_DATA))
		blob->metadata = hotspot_get(reader, start, HS_BLOB_MUTABLE_DATA) +
				 hotspot_get(reader, start, HS_BLOB_RELOCATION_SIZE);
	else
		blob->metadata = start + (apart ? hotspot_get(reader, start, HS_BLOB_DATA_OFFSET) : 0) +
				 hotspot_get(reader, start, HS_NMETHOD_METADATA_OFFSET);
}

static enum hotspot_blob_kind kind_of_blob(const char *name)
{
	if (strcmp(name, "nmethod") == 0 || strcmp(name, "native nmethod") == 0)
		return HOTSPOT_NMETHOD;
	if (strcmp(name, "Interpreter") == 0)
		return HOTSPOT_INTERPRETER;
	return strstr(name, "adapters") ? HOTSPOT_ADAPTER : HOTSPOT_STUB;
}

static bool read_blob(struct hotspot_methods *methods, uint64_t block, struct hotspot_blob *blob,
		      bool replaces)
{
	const struct hotspot_reader *reader = &methods->checker.reader;
	struct hotspot_reader stamping = hotspot_stamp_begin(&blob->stamp, &methods->checker);
	uint64_t start = block + reader->vm->sizes[HS_TYPE_BLOCK];
	uint64_t frame_words = hotspot_get(reader, start, HS_BLOB_FRAME_WORDS);
	char name[MAX_BLOB_NAME_BYTES];

	if (!hotspot_get(&stamping, block, HS_BLOCK_USED) ||
	    !hotspot_read_text(reader, hotspot_get(&stamping, start, HS_BLOB_NAME), name, sizeof(name)))
		return false;
	blob->kind = kind_of_blob(name);
	blob->is_upcall = strstr(name, "upcall_stub");
	blob->name = strings_intern(&methods->names, name);
	blob->start = start;
	blob->code = find_part(reader, start, HS_BLOB_CODE, start, HS_BLOB_CODE_OFFSET);
	blob->end = start + hotspot_get(reader, start, HS_BLOB_SIZE);
	blob->frame_bytes = frame_words < MAX_FRAME_WORDS ? (uint32_t)(frame_words * sizeof(uint64_t)) : 0;
	if (blob->kind == HOTSPOT_NMETHOD) {
		hotspot_get(&stamping, start, HS_NMETHOD_COMPILE_ID);
		read_nmethod(reader, blob);
	}
	return hotspot_stamp_end(&blob->stamp, &methods->checker, replaces);
}

static bool is_current(struct hotspot_code *code, struct hotspot_blob *blob)
{
	return hotspot_stamp_holds(&blob->stamp, &code->methods.checker);
}

static struct hotspot_blob *find_blob(struct hotspot_code *code, uint64_t address, bool replaces)
{
	uint64_t block = find_block(&code->methods.checker.reader, address);
	struct blob_entry *entry = table_find(&code->blobs_by_start, &block);
	struct hotspot_blob fresh = { 0 };

	if (!entry || !is_current(code, entry->blob)) {
		if (!block || !read_blob(&code->methods, block, &fresh, entry || replaces))
			return NULL;
		entry = table_put(&code->blobs_by_start, &block, NULL);
		entry->blob = xmemdup(&fresh, sizeof(fresh));
		array_push(&code->blobs, entry->blob);
	}
	return address >= entry->blob->code && address < entry->blob->end ? entry->blob : NULL;
}

/* The first PcDesc at or after an address, or zeros.  They are sorted, and the last has no scope. */
static struct pc_desc find_pc_desc(const struct hotspot_reader *reader, const struct hotspot_blob *blob,
				   uint64_t address)
{
	struct pc_desc found = { 0 }, desc;
	uint64_t low = 0, high = blob->pcs_end > blob->pcs ? (blob->pcs_end - blob->pcs) / sizeof(desc) : 0;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (!hotspot_read(reader, blob->pcs + middle * sizeof(desc), &desc, sizeof(desc)))
			return (struct pc_desc){ 0 };
		if (desc.pc_offset < (int64_t)(address - blob->code)) {
			low = middle + 1;
		} else {
			high = middle;
			found = desc;
		}
	}
	return found;
}

/* Adds a scope and those that it is inlined into.  False unless they end in the nmethod's own method. */
static bool add_scopes(struct hotspot_code *code, const struct hotspot_blob *blob, uint32_t offset)
{
	const struct hotspot_reader *reader = &code->methods.checker.reader;
	uint64_t address = 0;

	for (int depth = 0; offset && depth < MAX_INLINING; depth++) {
		unsigned char bytes[MAX_SCOPE_BYTES];
		struct hotspot_stream stream = { bytes, bytes + sizeof(bytes), reader->vm->version };

		if (!hotspot_read(reader, blob->scopes + offset, bytes, sizeof(bytes)))
			return false;
		offset = hotspot_stream_number(&stream);

		/* Both of these count from 1.  Position 0 is the method's entry. */
		uint64_t index = hotspot_stream_number(&stream);
		uint32_t position = hotspot_stream_number(&stream);

		address = hotspot_read_word(reader, blob->metadata + (index - 1) * sizeof(uint64_t));

		const struct hotspot_method *method = hotspot_methods_find(&code->methods, address);

		if (!method)
			return false;
		array_push(&code->scopes,
			   hotspot_methods_scope(&code->methods, method, position ? position - 1 : 0));
	}
	return !offset && address == blob->method;
}

/* A PcDesc describes the instruction that ends at its address.  Other code counts towards the next. */
static void describe_compiled(struct hotspot_code *code, struct hotspot_site *site, uint64_t pc,
			      bool pc_is_exact)
{
	struct hotspot_blob *blob = site->blob;
	struct pc_desc desc = find_pc_desc(&code->methods.checker.reader, blob, pc + pc_is_exact);
	const struct hotspot_method *method = hotspot_methods_find(&code->methods, blob->method);
	struct hotspot_scope own = { 0 };

	if (method) {
		own = hotspot_methods_scope(&code->methods, method, UINT32_MAX);
		blob->stamp.replaced = MAX(blob->stamp.replaced, method->stamp.replaced);
	}
	site->is_safepoint = !pc_is_exact && desc.scope && blob->code + (uint64_t)desc.pc_offset == pc;
	site->first_scope = (uint32_t)code->scopes.count;
	if (!desc.scope || !add_scopes(code, blob, desc.scope)) {
		code->scopes.count = site->first_scope;
		if (desc.scope)
			array_push(&code->scopes, (struct hotspot_scope){ 0 });
		array_push(&code->scopes, own);
	}
	site->scope_count = (uint32_t)code->scopes.count - site->first_scope;
}

static struct hotspot_amd64_site examine_code(const struct hotspot_reader *reader,
					      const struct hotspot_blob *blob, uint64_t pc)
{
	unsigned char bytes[HOTSPOT_AMD64_BYTES_BEFORE + HOTSPOT_AMD64_BYTES_AFTER];
	uint64_t start = pc - MIN(pc - blob->code, HOTSPOT_AMD64_BYTES_BEFORE);
	size_t size = MIN(blob->end - start, sizeof(bytes));

	if (!hotspot_read(reader, start, bytes, size))
		size = 0;
	return hotspot_amd64_examine((struct code){ start, bytes, size }, pc, blob->frame_bytes);
}

static uint64_t site_key(uint64_t pc, bool pc_is_exact)
{
	return pc << 1 | pc_is_exact;
}

static bool has_gap(const struct hotspot_code *code, const struct hotspot_site *site)
{
	return !code->scopes.items[site->first_scope].function;
}

static void read_site(struct hotspot_code *code, struct hotspot_site *site, uint64_t pc, bool pc_is_exact,
		      bool replaces)
{
	site->blob = --code->methods.budget < 0 ? NULL : find_blob(code, pc - !pc_is_exact, replaces);
	if (!site->blob)
		return;
	if (site->blob->kind == HOTSPOT_NMETHOD)
		describe_compiled(code, site, pc, pc_is_exact);
	if (site->blob->kind != HOTSPOT_INTERPRETER && !site->is_safepoint)
		site->code = examine_code(&code->methods.checker.reader, site->blob, pc);
	/* What could not be read may be readable for the next walk. */
	if (!site->scope_count || !has_gap(code, site))
		*(struct hotspot_site *)table_put(&code->sites, &site->key, NULL) = *site;
}

struct hotspot_site hotspot_code_site(struct hotspot_code *code, uint64_t pc, bool pc_is_exact)
{
	struct hotspot_checker *checker = &code->methods.checker;
	struct hotspot_gc_range sampled = checker->sampled;
	struct hotspot_site site = { .key = site_key(pc, pc_is_exact) };

	if (!hotspot_vm_code_heap(checker->reader.vm, pc))
		return site;

	const struct hotspot_site *cached = table_find(&code->sites, &site.key);

	if (cached && is_current(code, cached->blob))
		return *cached;
	/* A new entry is of what is there now, so it must not be made from entries of what was. */
	checker->sampled = HOTSPOT_UNKNOWN_GC_RANGE;
	read_site(code, &site, pc, pc_is_exact, cached);
	checker->sampled = sampled;
	return site;
}

struct hotspot_blob *hotspot_code_cached_blob(const struct hotspot_code *code, uint64_t pc, bool pc_is_exact)
{
	uint64_t key = site_key(pc, pc_is_exact);
	const struct hotspot_site *site = table_find(&code->sites, &key);

	return site ? site->blob : NULL;
}
