/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * How one build of the Go runtime lays out its goroutines (`g`) and threads (`m`).
 * The offsets change with most releases.  They are read from the type descriptors
 * that the runtime keeps for itself, so neither symbols nor a list of releases is
 * needed.  For 64-bit programs.
 */
#pragma once

#include "runtimes/go/go_table.h"

enum go_field {
	GO_G_STACK_LOW,
	GO_G_STACK_HIGH,
	GO_G_M,
	GO_G_SAVED_SP,
	GO_G_SAVED_PC,
	GO_G_SAVED_LR,
	GO_G_CALL_SP,
	GO_G_CALL_PC,
	GO_G_STATUS,
	GO_G_REASON,
	GO_G_LOCKED_M,
	GO_G_START_PC,
	GO_M_G0,
	GO_M_TID,
	GO_M_CURRENT_G,
	GO_M_LOCKED_G,
	GO_M_NEXT,
	GO_M_C_CALLS,
	GO_M_C_CALLS_MADE,
	GO_M_VDSO_SP,
	GO_M_VDSO_PC,
	GO_FIELD_COUNT
};

enum { GO_MAX_STRUCT_BYTES = 4096, GO_MAX_CANDIDATES = 32, GO_MAX_REASONS = 128, GO_REASON_SIZE = 48 };

/* Addresses in the image, one of which is a certain variable.  Only a running process can tell which. */
struct go_candidates {
	uint64_t addresses[GO_MAX_CANDIDATES];
	unsigned count;
};

/* Holds no pointers, so that it can be copied to any thread. */
struct go_layout {
	struct {
		uint16_t offset, size;
	} fields[GO_FIELD_COUNT];
	size_t g_bytes, m_bytes; /* enough to hold the fields; at most GO_MAX_STRUCT_BYTES */
	struct go_candidates all_m, all_g;
	char reasons[GO_MAX_REASONS][GO_REASON_SIZE]; /* why a goroutine waits; empty if unknown */
};

bool go_layout_find(struct go_layout *layout, const struct go_table *table);

/* A field, from a copy of the first g_bytes of a g, or m_bytes of an m. */
uint64_t go_layout_field(const struct go_layout *layout, const void *copy, enum go_field field);
