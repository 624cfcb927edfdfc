/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The decoder of A64 instructions, on any CPU.  scripts/guest tests the rest of that port. */
#include "arch/arm64/arm64.h"

#include "lib/unit.h"

enum { ADDRESS = 0x10000, FP = ARM64_FP, LR = ARM64_LR, SP = ARM64_SP };

/* Decodes the last of some instructions. */
static struct instruction decode_last(const uint32_t *words, size_t count)
{
	struct code code = { ADDRESS, (const unsigned char *)words, count * sizeof(*words) };
	struct instruction instruction;

	assert_true(arm64_decode(NULL, code, ADDRESS + code.size - sizeof(*words), &instruction));
	return instruction;
}

static void each_instruction_has_its_meaning(void **state UNUSED)
{
	static const struct {
		const char *text;
		uint32_t word;
		struct instruction meaning;
	} cases[] = {
		{ "stp x29, x30, [sp, #-48]!",
		  0xa9bd7bfd,
		  { INSTRUCTION_STORE, 4, FP, SP, -48, 0, true, LR, -48 } },
		{ "ldp x29, x30, [sp], #48",
		  0xa8c37bfd,
		  { INSTRUCTION_LOAD, 4, FP, SP, 0, 0, true, LR, 48 } },
		{ "stp x19, x20, [sp, #16]", 0xa90153f3, { INSTRUCTION_STORE, 4, 19, SP, 16, 0, true, 20 } },
		{ "str x30, [sp, #-16]!",
		  0xf81f0ffe,
		  { INSTRUCTION_STORE, 4, LR, SP, -16, .base_change = -16 } },
		{ "ldur x29, [sp, #-8]", 0xf85f83fd, { INSTRUCTION_LOAD, 4, FP, SP, -8 } },
		{ "ldr x19, [sp, #32]", 0xf94013f3, { INSTRUCTION_LOAD, 4, 19, SP, 32 } },
		{ "stp d8, d9, [sp, #-32]!", 0x6dbe27e8, { INSTRUCTION_COPY, 4, SP, SP, -32 } },
		{ "str q0, [sp, #-16]!", 0x3c9f0fe0, { INSTRUCTION_COPY, 4, SP, SP, -16 } },
		{ "ldr w19, [x0]", 0xb9400013, { INSTRUCTION_CLOBBER, 4, 19 } },
		{ "mov x29, sp", 0x910003fd, { INSTRUCTION_COPY, 4, FP, SP } },
		{ "sub sp, sp, #8192", 0xd1400bff, { INSTRUCTION_COPY, 4, SP, SP, -8192 } },
		{ "mov x19, x30", 0xaa1e03f3, { INSTRUCTION_COPY, 4, 19, LR } },
		{ "and sp, x9, #-64", 0x927ae53f, { INSTRUCTION_ALIGN, 4, SP, 9, 64 } },
		{ "sub sp, sp, x9", 0xcb2963ff, { INSTRUCTION_CLOBBER, 4, SP } },
		{ "cmp x19, #1", 0xf100067f, { INSTRUCTION_OTHER, 4 } },
		{ "paciasp", 0xd503233f, { INSTRUCTION_OTHER, 4 } },
		{ "retaa", 0xd65f0bff, { INSTRUCTION_RETURN, 4 } },
		{ "blr x3", 0xd63f0060, { INSTRUCTION_CALL_INDIRECT, 4 } },
		{ "br x3", 0xd61f0060, { INSTRUCTION_JUMP_INDIRECT, 4 } },
		{ "bl .-8", 0x97fffffe, { INSTRUCTION_CALL, 4, .target = ADDRESS - 8 } },
		{ "tbz w0, #3, .+16", 0x36180080, { INSTRUCTION_BRANCH, 4, .target = ADDRESS + 16 } },
		{ "cbnz x0, .-4", 0xb5ffffe0, { INSTRUCTION_BRANCH, 4, .target = ADDRESS - 4 } },
		{ "b.ne .+8", 0x54000041, { INSTRUCTION_BRANCH, 4, .target = ADDRESS + 8 } },
		{ "brk #1000", 0xd4207d00, { INSTRUCTION_TRAP, 4 } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct instruction *wanted = &cases[i].meaning, got = decode_last(&cases[i].word, 1);

		if (got.kind != wanted->kind || got.length != wanted->length || got.reg != wanted->reg ||
		    got.base != wanted->base || got.amount != wanted->amount ||
		    got.target != wanted->target || got.paired != wanted->paired ||
		    (got.paired && got.second != wanted->second) || got.base_change != wanted->base_change)
			fail_msg("%s is misread", cases[i].text);
	}
}

static void a_large_frame_has_its_size(void **state UNUSED)
{
	/* mov x12, #0x1010; movk x12, #1, lsl #16; sub sp, sp, x12 */
	static const uint32_t words[] = { 0xd282020c, 0xf2a0002c, 0xcb2c63ff };
	struct instruction instruction = decode_last(words, COUNT_OF(words));

	assert_int_equal(instruction.kind, INSTRUCTION_COPY);
	assert_true(instruction.amount == -0x11010);
}

static void a_stub_names_its_slot(void **state UNUSED)
{
	/* stp x16, x30, [sp, #-16]!; adrp x16, .+0x2000; ldr x17, [x16, #24]; add x16, x16, #24; br x17 */
	static const uint32_t words[] = { 0xa9bf7bf0, 0xd0000010, 0xf9400e11, 0x91006210, 0xd61f0220 };
	struct instruction first = decode_last(words, 5), other = decode_last(words + 1, 4);

	assert_int_equal(other.kind, INSTRUCTION_JUMP_SLOT);
	assert_int_equal(other.target, ADDRESS + 0x2000 + 24);
	assert_int_equal(other.base_change, 0);
	assert_int_equal(first.base_change, 16);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_instruction_has_its_meaning),
		cmocka_unit_test(a_large_frame_has_its_size),
		cmocka_unit_test(a_stub_names_its_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
