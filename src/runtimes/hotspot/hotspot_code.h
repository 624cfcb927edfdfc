/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What lies at an address of the JVM's code cache.  That is made of blobs: the interpreter, stubs, and
 * nmethods, which are compiled methods.  For the collector thread.
 */
#pragma once

#include "base/array.h"
#include "runtimes/hotspot/hotspot_amd64.h"
#include "runtimes/hotspot/hotspot_methods.h"

enum hotspot_blob_kind {
	HOTSPOT_INTERPRETER,
	HOTSPOT_NMETHOD,
	HOTSPOT_ADAPTER, /* moves arguments between the interpreter's places and compiled code's */
	HOTSPOT_STUB,
};

struct hotspot_blob {
	struct hotspot_stamp stamp;
	enum hotspot_blob_kind kind;
	bool is_upcall; /* a stub through which any C code may call Java, with the foreign function API */
	string_id name;
	uint64_t start, code, end;
	uint32_t frame_bytes; /* with the return address; 0 if the size is not fixed */

	/* Of an nmethod: */
	uint64_t method;
	uint64_t deopt_handlers[2];  /* a frame that returns to one of these keeps its true PC... */
	uint32_t original_pc_offset; /* ...this far above its SP */
	uint64_t pcs, pcs_end;	     /* the PcDescs, which map each safepoint to a scope */
	uint64_t scopes;
	uint64_t metadata; /* the Methods that the scopes refer to */
};

/* An address in a blob: either a PC at which a thread was found, or a return address. */
struct hotspot_site {
	uint64_t key;
	struct hotspot_blob *blob;	   /* NULL if the address is in none */
	bool is_safepoint;		   /* the JVM has a record of this very address */
	struct hotspot_amd64_site code;	   /* zeroed for a return address that is a safepoint */
	uint32_t first_scope, scope_count; /* in `scopes`, innermost first */
};

struct hotspot_code {
	struct hotspot_methods methods; /* has the reader, and the names */
	struct table sites, blobs_by_start;
	ARRAY(struct hotspot_blob *) blobs; /* also those that have been freed */
	ARRAY(struct hotspot_scope) scopes;
};

void hotspot_code_init(struct hotspot_code *code);
void hotspot_code_deinit(struct hotspot_code *code);

/* Call this before each walk.  Until the next call, blobs, scopes and names stay valid. */
void hotspot_code_begin_walk(struct hotspot_code *code, const struct hotspot_reader *reader,
			     struct hotspot_gc_range sampled);

struct hotspot_site hotspot_code_site(struct hotspot_code *code, uint64_t pc, bool pc_is_exact);

/* The blob of a site that is in the cache, or NULL.  It reads nothing, so the blob may have been freed. */
struct hotspot_blob *hotspot_code_cached_blob(const struct hotspot_code *code, uint64_t pc, bool pc_is_exact);
