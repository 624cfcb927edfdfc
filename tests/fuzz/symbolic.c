/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Every analysis of machine code, and so the decoder and the symbolic execution under them.  The input is
 * one function.  Its first byte chooses the ABI, and its second the address that is asked about.
 */
#include <assert.h>

#include "unwind/insn_analysis.h"

enum { ADDRESS = 0x10000, HEADER_BYTES = 2 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_rule(const struct cfi_rule *rule, const struct arch *arch)
{
	assert(rule->kind != CFI_EXPRESSION);
	assert(rule->base < arch->register_count && rule->target < arch->register_count);
}

static void check_row(const struct cfi_row *row, const struct arch *arch)
{
	assert(row->rule_count <= CFI_MAX_RULES);
	check_rule(&row->cfa, arch);
	for (size_t i = 0; i < row->rule_count; i++)
		check_rule(&row->rules[i], arch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size <= HEADER_BYTES)
		return 0;

	const struct arch *arch = data[0] & 1 && arch_compat() ? arch_compat() : arch_native();
	struct code code = { ADDRESS, data + HEADER_BYTES, size - HEADER_BYTES };
	struct insn_analysis_function function = { arch, code, ADDRESS, ADDRESS + code.size };
	uint64_t address = ADDRESS + data[1] % code.size, frame_bytes;
	struct insn_analysis_frame frame;
	struct cfi_row row;

	if (insn_analysis_from_start(&function, address, &frame))
		check_row(&frame.row, arch);
	if (insn_analysis_from_likely_start(&function, address, &row))
		check_row(&row, arch);
	for (int calling = 0; calling <= 1; calling++) {
		if (insn_analysis_to_return(&function, address, calling, &row))
			check_row(&row, arch);
		if (insn_analysis_past_jump(&function, address, calling, &row))
			check_row(&row, arch);
	}
	insn_analysis_reach(&function, address, &frame_bytes);
	return 0;
}
